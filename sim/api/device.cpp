// The part of the API that launches a kernel on the caller's own buffers.
#include <fmt/format.h>

#include "isa_models/matrix/arithmetic.h"
#include "sim/report/run_report.h"
#include "sim/runtime/capture.h"
#include "sim/runtime/device.h"
#include "sim/support/host_limits.h"

// Last, as it says.
#include "sim/api/reports.h"

namespace gfxsim::api {
namespace {

void or_throw(const std::function<void()>& work) {
  const Report report = report_of([&](gfxsim::Report& /*report*/) { work(); });
  if (!report.passed()) throw Error(report.status, report.message);
}

gfxsim::Dim3 inner(const Dim3& size) { return {size.x, size.y, size.z}; }

CheckOptions check_options(const Options& options) {
  CheckOptions checks;
  for (const std::string& kind : options.kinds) checks.kinds.insert(parse_finding_kind(kind));
  for (const std::string& what : options.suppress) checks.suppressions.emplace_back(what);
  return checks;
}

debug::Options debug_options(const Options& options) {
  return {options.late_schedule,  options.log_wave,   options.dump_at, options.dump_dir,
          options.dump_workgroup, options.dump_visit, options.explain};
}

std::optional<fs::path> if_given(const fs::path& path) {
  return path.empty() ? std::nullopt : std::optional(path);
}

}  // namespace

struct Device::State {
  State(TargetId id, const DeviceOptions& given)
      : target(std::move(id)), options(given), device({.threads = given.threads}) {}

  enum class Action : u8 { run, check, time };
  Report launch(Action action, const Kernel& kernel, const Launch& launch, const Options& asked);
  runtime::Launch prepare(const Kernel& kernel, const Launch& launch) const;
  std::vector<std::byte> pack(const gfxsim::Kernel& kernel, const std::vector<Argument>& arguments) const;

  TargetId target;
  DeviceOptions options;
  runtime::Device device;
  u64 allocated_bytes = 0;
};

struct Buffer::State {
  ~State() {
    device->allocated_bytes -= allocation.bytes().size();
    device->device.memory().release(allocation);
  }

  std::span<std::byte> part(std::size_t bytes, std::size_t offset) const {
    const std::span<std::byte> whole = allocation.bytes();
    if (offset > whole.size() || bytes > whole.size() - offset) {
      throw Error(Status::error, fmt::format("{} has {} bytes, so it has no {} from byte {} on", name,
                                             whole.size(), bytes, offset));
    }
    return whole.subspan(offset, bytes);
  }

  std::shared_ptr<Device::State> device;
  std::string name;
  Allocation& allocation;
};

struct Kernel::State {
  std::shared_ptr<Device::State> device;
  runtime::Function function;
};

std::uint64_t Buffer::address() const { return state_->allocation.address(); }

std::size_t Buffer::size() const { return state_->allocation.bytes().size(); }

void Buffer::write(const void* from, std::size_t bytes, std::size_t offset) const {
  std::copy_n(static_cast<const std::byte*>(from), bytes, state_->part(bytes, offset).data());
}

void Buffer::read(void* to, std::size_t bytes, std::size_t offset) const {
  std::copy_n(state_->part(bytes, offset).data(), bytes, static_cast<std::byte*>(to));
}

const std::string& Kernel::name() const { return state_->function.kernel().name; }

/// Offsets come from the metadata. Where that lists no arguments, they are those of a C struct.
std::vector<std::byte> Device::State::pack(const gfxsim::Kernel& kernel,
                                           const std::vector<Argument>& arguments) const {
  const std::vector<KernelArgument> declared = kernel.explicit_arguments();
  if (!kernel.metadata.arguments.empty() && declared.size() != arguments.size()) {
    throw InputError("{} takes {} arguments, and is given {}", kernel.name, declared.size(),
                     arguments.size());
  }
  std::vector<std::byte> packed;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Argument& argument = arguments[index];
    const std::size_t size = argument.bytes_.size();
    if (argument.buffer_ && argument.buffer_->state_->device.get() != this)
      throw InputError("argument {} of {} is a buffer of another device", index + 1, kernel.name);
    if (!declared.empty() && declared[index].size != size) {
      throw InputError("argument {} of {} takes {} bytes, and is given {}", index + 1, kernel.name,
                       declared[index].size, size);
    }
    const std::size_t padding = -packed.size() % argument.alignment_;
    const std::size_t offset = declared.empty() ? packed.size() + padding : declared[index].offset;
    packed.resize(std::max(packed.size(), offset + size));
    std::ranges::copy(argument.bytes_, packed.data() + offset);
  }
  return packed;
}

runtime::Launch Device::State::prepare(const Kernel& kernel, const Launch& launch) const {
  if (kernel.state_->device.get() != this) throw InputError(kernel.name() + " is loaded on another device");
  const runtime::Function& function = kernel.state_->function;
  DispatchRequest request{.grid = inner(launch.grid),
                          .block = inner(launch.block),
                          .dynamic_lds_bytes = launch.lds,
                          .arguments = pack(function.kernel(), launch.args)};
  if (launch.cluster) request.cluster = inner(*launch.cluster);
  return {function, std::move(request), {.max_instructions_per_workgroup = options.max_instructions}};
}

Report Device::State::launch(Action action, const Kernel& kernel, const Launch& launch,
                             const Options& asked) {
  return report_of([&](gfxsim::Report& report) {
    const LoadedKernel& loaded = kernel.state_->function.loaded();
    RunResult result{.target = loaded.device.text(), .kernel = kernel.name()};
    name_subject(result, report);
    runtime::Launch command = prepare(kernel, launch);
    const CheckOptions checks = check_options(asked);
    const debug::Options debugging = debug_options(asked);
    debug::Debugger debugger(debugging);
    for (const std::string& element : asked.explain) debugger.explain(debug::raw_element(element));
    runtime::Capturer capturer(asked.capture);
    std::optional<runtime::TimingOptions> timing;
    if (action == Action::time) {
      if (asked.copies == 0) throw InputError("copies is 0, and must be at least 1");
      timing = {timing::choose_device(options.product, loaded.target()),
                {.whole = asked.full_replay},
                timing::Conditions{.copies = asked.copies,
                                   .replay = {.detailed = true, .whole = asked.full_replay}}};
    }
    command.options.executes = !timing;
    if (timing) command.options.timing = &*timing;
    if (action == Action::check) command.options.check = &checks;
    if (debugging.asks_for_any()) command.options.debugger = &debugger;
    if (!asked.capture.empty()) command.options.capturer = &capturer;

    result.add(loaded, device.run(std::move(command)));
    if (!timing) result.debug = debugger.take_results();
    if (action == Action::check) result.judge_findings(checks);
    report = timing ? report_time(result) : report_run(result);
    // The usual words are about a launch file.
    if (!timing && report.status == gfxsim::Status::pass)
      report.message =
          action == Action::check ? "the kernel ran, and the checks found no errors" : "the kernel ran";
    write_files(result, {if_given(asked.sarif), if_given(asked.trace), if_given(asked.html)}, "");
  });
}

Device::Device(const std::string& target, const DeviceOptions& options) {
  or_throw([&] {
    if (options.threads < 0 || options.threads > kMostThreads)
      throw InputError("threads is {}, and must be from 0 to {}", options.threads, kMostThreads);
    state_ = std::make_shared<State>(parse_modelled_target(target), options);
    const isa::Target& model = *state_->target.model();
    if (options.exact_numerics) isa::require_arithmetic(model);
    if (!options.product.empty()) timing::choose_device(options.product, model);
  });
}

Kernel Device::load(const std::filesystem::path& file, const std::string& name, const Params& macros) {
  runtime::Function function;
  or_throw([&] {
    const LoadedKernel kernel = choose_kernel(load_kernels(file, state_->target, {.macros = macros}), name);
    function = std::make_shared<runtime::Module>(state_->device.memory(), kernel.object)
                   ->function(kernel, {.lockstep = state_->options.lockstep,
                                       .exact_numerics = state_->options.exact_numerics});
  });
  return Kernel(std::make_shared<Kernel::State>(state_, std::move(function)));
}

Buffer Device::allocate(std::size_t bytes, const std::string& name) {
  Allocation* allocation = nullptr;
  or_throw([&] {
    const u64 left = memory_limit() - state_->allocated_bytes;
    if (bytes > left) throw InputError("{} needs {} bytes, and the device has {} left", name, bytes, left);
    allocation = &state_->device.memory().allocate(name, bytes);
  });
  state_->allocated_bytes += bytes;
  return Buffer(std::shared_ptr<Buffer::State>(new Buffer::State{state_, name, *allocation}));
}

Report Device::run(const Kernel& kernel, const Launch& launch) { return run(kernel, launch, {}); }
Report Device::check(const Kernel& kernel, const Launch& launch) { return check(kernel, launch, {}); }
Report Device::time(const Kernel& kernel, const Launch& launch) { return time(kernel, launch, {}); }

Report Device::run(const Kernel& kernel, const Launch& launch, const Options& options) {
  return state_->launch(State::Action::run, kernel, launch, options);
}

Report Device::check(const Kernel& kernel, const Launch& launch, const Options& options) {
  return state_->launch(State::Action::check, kernel, launch, options);
}

Report Device::time(const Kernel& kernel, const Launch& launch, const Options& options) {
  return state_->launch(State::Action::time, kernel, launch, options);
}

}  // namespace gfxsim::api
