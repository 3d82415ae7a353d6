// The part of the API that launches a kernel on the caller's own buffers.
#include <fmt/format.h>
#include <tbb/task_arena.h>

#include <chrono>

#include "isa_models/matrix/arithmetic.h"
#include "sim/check/checker.h"
#include "sim/code/host_limits.h"
#include "sim/code/source_lines.h"
#include "sim/engine/scheduler.h"
#include "sim/report/run_report.h"
#include "sim/report/timing_report.h"

// Last, as it says.
#include "sim/api/reports.h"

namespace gfxsim::api {
namespace {

void or_throw(const std::function<void()>& work) {
  const Report report = report_of([&](gfxsim::Report& /*report*/) { work(); });
  if (!report.passed()) throw Error(report.status, report.message);
}

gfxsim::Dim3 inner(const Dim3& size) { return {size.x, size.y, size.z}; }

void add_stop(const LoadedKernel& kernel, const KernelStop& stop, RunResult& result) {
  result.stop = stop;
  if (stop.position) result.stop_source = source_line(*kernel.object, stop.position->pc);
}

}  // namespace

struct Device::State {
  /// Fills the report, from a dispatch and a result that names its kernel.
  using Work = std::function<void(const Dispatch&, RunResult&, gfxsim::Report&)>;

  Report with_dispatch(const Kernel& kernel, const Launch& launch, const Work& work);
  Report run(const Kernel& kernel, const Launch& launch, bool with_checks);
  std::vector<std::byte> pack(const gfxsim::Kernel& kernel, const std::vector<Argument>& arguments) const;

  TargetId target;
  DeviceOptions options;
  DeviceMemory memory;
  u64 allocated_bytes = 0;
};

struct Buffer::State {
  ~State() {
    device->allocated_bytes -= allocation.bytes().size();
    device->memory.release(allocation);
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
  ~State() { device->memory.release(*device->memory.find(program->base())); }

  std::shared_ptr<Device::State> device;
  std::unique_ptr<Program> program;
};

std::uint64_t Buffer::address() const { return state_->allocation.address(); }

std::size_t Buffer::size() const { return state_->allocation.bytes().size(); }

void Buffer::write(const void* from, std::size_t bytes, std::size_t offset) const {
  std::copy_n(static_cast<const std::byte*>(from), bytes, state_->part(bytes, offset).data());
}

void Buffer::read(void* to, std::size_t bytes, std::size_t offset) const {
  std::copy_n(state_->part(bytes, offset).data(), bytes, static_cast<std::byte*>(to));
}

const std::string& Kernel::name() const { return state_->program->kernel().kernel->name; }

/// Offsets come from the metadata. Where that lists no arguments, they are those of a C struct.
std::vector<std::byte> Device::State::pack(const gfxsim::Kernel& kernel,
                                           const std::vector<Argument>& arguments) const {
  std::vector<KernelArgument> declared = kernel.metadata.arguments;
  std::erase_if(declared, std::mem_fn(&KernelArgument::is_hidden));
  if (!kernel.metadata.arguments.empty() && declared.size() != arguments.size()) {
    throw InputError(fmt::format("{} takes {} arguments, and is given {}", kernel.name, declared.size(),
                                 arguments.size()));
  }
  std::vector<std::byte> packed;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Argument& argument = arguments[index];
    const std::size_t size = argument.bytes_.size();
    if (argument.buffer_ && argument.buffer_->state_->device.get() != this)
      throw InputError(
          fmt::format("argument {} of {} is a buffer of another device", index + 1, kernel.name));
    if (!declared.empty() && declared[index].size != size) {
      throw InputError(fmt::format("argument {} of {} takes {} bytes, and is given {}", index + 1,
                                   kernel.name, declared[index].size, size));
    }
    const std::size_t padding = -packed.size() % argument.alignment_;
    const std::size_t offset = declared.empty() ? packed.size() + padding : declared[index].offset;
    packed.resize(std::max(packed.size(), offset + size));
    std::ranges::copy(argument.bytes_, packed.data() + offset);
  }
  return packed;
}

Report Device::State::with_dispatch(const Kernel& kernel, const Launch& launch, const Work& work) {
  return report_of([&](gfxsim::Report& report) {
    Program& program = *kernel.state_->program;
    RunResult result{.target = program.kernel().device.text(), .kernel = kernel.name()};
    report.details = {{"target", result.target}, {"kernel", result.kernel}};
    if (kernel.state_->device.get() != this) throw InputError(kernel.name() + " is loaded on another device");
    DispatchRequest request{.grid = inner(launch.grid),
                            .block = inner(launch.block),
                            .dynamic_lds_bytes = launch.lds,
                            .arguments = pack(*program.kernel().kernel, launch.args)};
    if (launch.cluster) request.cluster = inner(*launch.cluster);
    const Dispatch dispatch(program, memory, std::move(request));
    const int threads = options.threads == 0 ? tbb::this_task_arena::max_concurrency() : options.threads;
    tbb::task_arena(usable_threads(threads)).execute([&] { work(dispatch, result, report); });
  });
}

Report Device::State::run(const Kernel& kernel, const Launch& launch, bool with_checks) {
  return with_dispatch(
      kernel, launch, [&](const Dispatch& dispatch, RunResult& result, gfxsim::Report& report) {
        // Memory with a pager is the simulator's own, such as the mailbox of printf.
        Checker checker({.role_of = [](const isa::Region& region) {
          return region.pager != nullptr ? BufferRole::unchecked : BufferRole::output;
        }});
        const ExecutionOptions execution{.max_instructions_per_workgroup = options.max_instructions,
                                         .observer = with_checks ? &checker : nullptr};
        ExecutionStats stats;
        const auto start = std::chrono::steady_clock::now();
        try {
          execute(dispatch, execution, stats);
        } catch (const KernelStop& stop) {
          add_stop(dispatch.program().kernel(), stop, result);
        }
        result.sim_seconds = std::chrono::duration<f64>(std::chrono::steady_clock::now() - start).count();
        result.wave_instructions = stats.wave_instructions;
        result.workgroups = stats.workgroups;
        result.checked = with_checks;
        result.findings = checker.findings(result.stop && result.stop->kind != KernelStop::Kind::unsupported);
        report = report_run(result);
        // The usual words are about a launch file.
        if (report.status == gfxsim::Status::pass)
          report.message = with_checks ? "the kernel ran, and the checks found no errors" : "the kernel ran";
      });
}

Device::Device(const std::string& target, const DeviceOptions& options) {
  or_throw([&] {
    state_ = std::make_shared<State>(State{parse_modelled_target(target), options});
    const isa::Target& model = *state_->target.model();
    if (options.threads < 0 || options.threads > kMostThreads)
      throw InputError(fmt::format("threads is {}, and must be from 0 to {}", options.threads, kMostThreads));
    if (options.exact_numerics) isa::require_arithmetic(model);
    if (!options.product.empty()) timing::choose_device(options.product, model);
  });
}

Kernel Device::load(const std::filesystem::path& file, const std::string& name, const Params& macros) {
  std::unique_ptr<Program> program;
  or_throw([&] {
    const LoadedKernel kernel = choose_kernel(load_kernels(file, state_->target, {.macros = macros}), name);
    const ProgramOptions options{.lockstep = state_->options.lockstep,
                                 .exact_numerics = state_->options.exact_numerics};
    program = std::make_unique<Program>(kernel, load_code(kernel, state_->memory), options);
  });
  return Kernel(std::shared_ptr<Kernel::State>(new Kernel::State{state_, std::move(program)}));
}

Buffer Device::allocate(std::size_t bytes, const std::string& name) {
  Allocation* allocation = nullptr;
  or_throw([&] {
    const u64 left = memory_limit() - state_->allocated_bytes;
    if (bytes > left)
      throw InputError(fmt::format("{} needs {} bytes, and the device has {} left", name, bytes, left));
    allocation = &state_->memory.allocate(name, bytes);
  });
  state_->allocated_bytes += bytes;
  return Buffer(std::shared_ptr<Buffer::State>(new Buffer::State{state_, name, *allocation}));
}

Report Device::run(const Kernel& kernel, const Launch& launch) { return state_->run(kernel, launch, false); }

Report Device::check(const Kernel& kernel, const Launch& launch) { return state_->run(kernel, launch, true); }

Report Device::time(const Kernel& kernel, const Launch& launch) {
  const timing::Conditions conditions{.copies = 1, .replay = {.detailed = true}};
  return state_->with_dispatch(kernel, launch,
                               [&](const Dispatch& dispatch, RunResult& result, gfxsim::Report& report) {
                                 const timing::Device product =
                                     timing::choose_device(state_->options.product, *state_->target.model());
                                 try {
                                   report = report_prediction(timing::predict(dispatch, product, conditions));
                                 } catch (const KernelStop& stop) {
                                   add_stop(dispatch.program().kernel(), stop, result);
                                   report = report_run(result);
                                 }
                               });
}

}  // namespace gfxsim::api
