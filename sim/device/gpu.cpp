#include "sim/device/gpu.h"

#include <fmt/format.h>
#include <unistd.h>

#include "sim/device/added_metadata.h"
#include "sim/launch/setup.h"
#include "sim/support/errors.h"
#include "sim/support/hip_abi.h"
#include "sim/support/installation.h"

namespace gfxsim::device {
namespace {

/// A runtime may take long to start, however short the kernel's limit is.
constexpr f64 kLeastSecondsToPrepare = 30;

std::vector<std::string> libraries_to_try(const std::string& chosen) {
  if (chosen == "stand-in") return {installation().stand_in};
  if (!chosen.empty()) return {fs::exists(chosen) ? fs::absolute(chosen).string() : chosen};
  const char* rocm = std::getenv("ROCM_PATH");
  return {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so",
          fs::path(rocm != nullptr ? rocm : "/opt/rocm") / "lib/libamdhip64.so"};
}

/// HIP's version is ten million times its major number, and a hundred thousand times its minor.
u32 code_object_version_for(int runtime_version) {
  return runtime_version >= 60'300'000 ? 6 : runtime_version >= 50'600'000 ? 5 : 4;
}

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

void Gpu::fail(const std::string& why) const {
  if (stage_ != Stage::running && newest_loaded_ > description_.code_object_version) {
    throw InputError(
        "the device cannot take the launch: {0}\n  the code object is of version {1}, and this "
        "HIP runtime is known to load "
        "only up to {2}; build it with -mcode-object-version={2}, or use a later ROCm",
        why, newest_loaded_, description_.code_object_version);
  }
  if (stage_ == Stage::opening) throw NotApplicable(why);
  if (stage_ == Stage::preparing) throw InputError("the device cannot take the launch: " + why);
  throw DeviceFault(why);
}

template <class Action>
auto Gpu::exchange(Action action) {
  const f64 seconds =
      std::max(options_.timeout_seconds, stage_ == Stage::running ? 0 : kLeastSecondsToPrepare);
  try {
    return action(Channel(worker_->socket(), static_cast<int>(seconds * 1000)));
  } catch (const Channel::Closed&) {
    fail("the process with the HIP runtime " + worker_->wait().words);
  } catch (const Channel::Silent&) {
    worker_.reset();
    fail(fmt::format("hang: the device gave no answer for {} s; --timeout sets another limit", seconds));
  }
}

Message Gpu::receive() {
  Message reply = exchange([](const Channel& channel) { return channel.receive(); });
  if (!reply.fields.contains("failure")) return reply;
  const hip::Error error = reply.fields.at("error");
  if (error == hip::Error::no_binary_for_gpu) stage_ = Stage::opening;
  if (error == hip::Error::out_of_memory) {
    stage_ = std::min(stage_, Stage::preparing);
    newest_loaded_ = 0;
  }
  fail(reply.fields.at("failure"));
}

Message Gpu::ask(const Json& fields, std::string_view bytes) {
  exchange([&](const Channel& channel) { channel.send(fields, bytes); });
  return receive();
}

Gpu::Gpu(GpuOptions options, const Selection& selection) : options_(std::move(options)) {
  Process::Options start{{}, {{STDOUT_FILENO, STDERR_FILENO}, {kWorkerDescriptor, Process::kSocket}}};
  // Only the stand-in reads these, and becomes the device that the kernel needs.
  if (const char* chosen = std::getenv("GFXSIM_TARGET"); chosen == nullptr || *chosen == '\0')
    start.environment["GFXSIM_TARGET"] = main_kernel(selection).device.text();
  for (const SelectedLaunch& launch : selection.launches) {
    const auto lockstep = launch.file.find("lockstep");
    if (lockstep && selection.scope.value(*lockstep) != 0) start.environment["GFXSIM_EXEC_LOCKSTEP"] = "1";
  }
  worker_.emplace(std::vector<std::string>{installation().hip_folder / "gfxsim-device"}, start);
  const Json opened =
      ask({{"task", "open"}, {"libraries", libraries_to_try(options_.runtime)}, {"gpu", options_.gpu}})
          .fields;
  description_.device = opened.at("device");
  description_.driver = opened.at("driver");
  description_.stand_in = description_.device.at("name").get<std::string>().ends_with(hip::kStandInSuffix);
  description_.code_object_version = code_object_version_for(description_.driver.at("runtime_version"));
  check_architecture(selection);
  stage_ = Stage::preparing;
}

void Gpu::check_architecture(const Selection& selection) const {
  const std::string architecture = description_.device.at("architecture");
  const TargetId device = TargetId::parse(architecture);
  for (const SelectedLaunch& launch : selection.launches) {
    for (const TargetId& wanted : {launch.kernel.device, launch.kernel.object->target()}) {
      if (wanted.runs_on(device)) continue;
      fail(fmt::format("the kernel is for {}, and device {} is a {} ({})", wanted.text(), options_.gpu,
                       architecture, description_.device.at("name").get<std::string>()));
    }
  }
}

void Gpu::upload(Setup& setup) {
  for (const Buffer& buffer : setup.problem().buffers().all()) {
    Allocation& allocation = *buffer.allocation;
    allocation.touch(0, allocation.bytes().size());
    ask({{"task", "write"}, {"address", allocation.address()}, {"restore", !buffer.read_only}},
        as_text(allocation.bytes()));
  }
  u64 most_argument_bytes = 0;
  for (const Launch& launch : setup.launches())
    most_argument_bytes = std::max<u64>(most_argument_bytes, launch.request.arguments.size());
  std::map<const CodeObject*, std::size_t> modules;
  for (const Launch& launch : setup.launches()) {
    const LoadedKernel& kernel = launch.selected->kernel;
    const DispatchRequest& request = launch.request;
    if (request.cluster && request.cluster != kernel.kernel->metadata.cluster)
      throw NotApplicable("HIP's module launch cannot give a kernel clusters that it was not built with");
    if (launch.is_cooperative) throw NotApplicable("gfxsim makes no cooperative launch on a real device");
    if (volume(request.grid) == 0) continue;
    const auto [module, is_new] = modules.try_emplace(kernel.object.get(), modules.size());
    newest_loaded_ = std::max(newest_loaded_, kernel.object->version());
    const bool is_described = std::ranges::any_of(kernel.object->kernels(),
                                                  [](const Kernel& each) { return each.metadata.is_given; });
    if (is_described && !kernel.kernel->metadata.is_given)
      throw InputError("{}: its metadata leaves out the kernel {}, so HIP cannot launch that",
                       kernel.object->name(), kernel.kernel->name);
    if (is_new)
      ask({{"task", "load"}},
          is_described ? kernel.object->bytes() : with_metadata(kernel, most_argument_bytes));
    // The runtime copies each argument that the metadata lists, whatever size it is told.
    std::string arguments(as_text(request.arguments));
    arguments.resize(std::max<u64>(
        arguments.size(), is_described ? kernel.kernel->metadata.kernarg_bytes : most_argument_bytes));
    ask({{"task", "add"},
         {"module", module->second},
         {"kernel", kernel.kernel->name},
         {"grid", request.grid},
         {"block", request.block},
         {"lds", request.dynamic_lds_bytes}},
        arguments);
  }
}

Record Gpu::measure(const Request& request, const Selection& selection, u64 cache_bytes) {
  // The buffers get the device's own addresses, so that arguments and tables of pointers need no change.
  Setup setup(request, selection, [&](u64 size) {
    // As in the simulator, a load may go on to the end of the page.
    return ask({{"task", "allocate"}, {"size", round_up(size, kPageBytes)}}).fields.at("address").get<u64>();
  });
  setup.problem().buffers().fill(false);
  upload(setup);

  stage_ = Stage::running;
  Record record = description_;
  ask({{"task", "run"}});
  for (const Buffer* buffer : outputs_of(setup)) {
    const std::string_view before = as_text(buffer->allocation->bytes());
    if (before.empty()) continue;
    std::string after =
        ask({{"task", "read"}, {"address", buffer->allocation->address()}, {"size", before.size()}}).bytes;
    if (after != before) record.outputs[buffer->tensor.name] = std::move(after);
  }
  record.warm_up = options_.warm_up;
  record.cold = options_.cold;
  Message reply = ask({{"task", "time"},
                       {"runs", options_.warm_up + options_.repeats},
                       {"flush", options_.cold ? 2 * cache_bytes : 0}});
  for (u32 run = 0; reply.fields.contains("us"); ++run, reply = receive()) {
    record.events_flush = reply.fields.at("events_flush");
    if (run >= options_.warm_up) record.times_us.push_back(std::max(reply.fields.at("us").get<f64>(), 0.0));
  }
  return record;
}

}  // namespace gfxsim::device
