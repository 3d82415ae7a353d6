#include "sim/python/launcher.h"

#include <pthread.h>
#include <tbb/task_arena.h>

#include "sim/check/undefined_memory.h"
#include "sim/report/debug_report.h"

namespace gfxsim::python {
namespace {

constexpr std::size_t kMostPrinted = 1 << 20;

/// By their numbers of threads. They are never destroyed, since Python may launch as it exits.
std::map<int, runtime::Device>& devices() {
  static auto& all = *[] {
    const auto stop = [] { std::ranges::for_each(devices(), [](auto& each) { each.second.before_fork(); }); };
    const auto resume = []<bool IsChild>(std::bool_constant<IsChild>) {
      return +[] { std::ranges::for_each(devices(), [](auto& each) { each.second.after_fork(IsChild); }); };
    };
    pthread_atfork(stop, resume(std::false_type()), resume(std::true_type()));
    return new std::map<int, runtime::Device>;
  }();
  return all;
}

/// One launch, from borrowing its memory to giving that back.
class Attempt {
 public:
  Attempt(Kernel& kernel, const cli::Job& job, Order& order)
      : threads_(job.threads.value_or(tbb::this_task_arena::max_concurrency())),
        device(devices().try_emplace(threads_, runtime::DeviceOptions{.threads = threads_}).first->second),
        memory(std::make_unique<BorrowedMemory>(device.memory())),
        launch{function_of(kernel, job.request.exact_numerics),
               std::move(order.request),
               {},
               order.is_cooperative},
        result{.target = kernel.loaded.device.text(), .kernel = kernel.loaded.kernel->name} {
    for (Storage& storage : order.storages) {
      const bool is_undefined = storage.is_fresh && order.checks;
      const isa::Region& region = memory->borrow(std::move(storage));
      if (!is_undefined) continue;
      undefined_memory_.add(region, false);
      launch.options.undefined_memory = &undefined_memory_;
    }
    if (const auto most = job.request.max_instructions) {
      launch.options.max_instructions = *most;
      launch.options.max_instructions_per_workgroup = ~u64{0};
    }
    if (order.look_up) device.memory().on_miss = std::bind_front(&Attempt::on_miss, this, order.look_up);
  }
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt() { device.memory().on_miss = nullptr; }

  void run() {
    const LoadedKernel kernel = launch.function.loaded();
    result.add(kernel, device.run(std::move(launch)));
  }

 private:
  runtime::Function function_of(Kernel& kernel, bool exact_numerics) {
    runtime::Function& function = kernel.functions[{threads_, exact_numerics}];
    if (!function.program) {
      function = std::make_shared<runtime::Module>(device.memory(), kernel.loaded.object)
                     ->function(kernel.loaded, {.exact_numerics = exact_numerics});
    }
    return function;
  }

  void on_miss(const std::function<std::optional<Storage>(u64)>& look_up, u64 address) {
    const std::scoped_lock lock(looking_up_);
    if (device.memory().find(address) != nullptr || missed_.contains(address)) return;
    if (auto storage = look_up(address)) {
      memory->borrow(std::move(*storage));
    } else {
      missed_.insert(address);
    }
  }

  int threads_;
  check::UndefinedMemory undefined_memory_;
  std::mutex looking_up_;
  std::set<u64> missed_;

 public:
  runtime::Device& device;
  std::unique_ptr<BorrowedMemory> memory;
  runtime::Launch launch;
  RunResult result;
};

bool can_print(const LoadedKernel& kernel) {
  return std::ranges::count(kernel.kernel->metadata.arguments, "hidden_hostcall_buffer",
                            &KernelArgument::kind) != 0;
}

/// The files hold the findings of all launches so far.
void write_findings(Settings& settings, const RunResult& result) {
  const OutputFiles& files = settings.job.files;
  if (!files.sarif && !files.suppressions) return;
  std::ranges::move(all_findings(result), std::back_inserter(settings.findings));
  settings.findings = judge(std::move(settings.findings), *settings.job.run.check, false);
  write_files({.kernel = result.kernel, .findings = settings.findings}, files, "");
}

}  // namespace

Outcome execute(Kernel& kernel, Settings& settings, Order order) {
  const cli::Job& job = settings.job;
  Outcome outcome;
  Attempt attempt(kernel, job, order);
  runtime::LaunchOptions& options = attempt.launch.options;
  CheckOptions checks = *job.run.check;
  checks.has_partial_views = attempt.memory->has_partial_views();
  if (order.checks) options.check = &checks;

  debug::Options debugging = order.debugs ? job.run.debug : debug::Options{.is_late = job.run.debug.is_late};
  debug::Debugger debugger(debugging);
  std::erase_if(debugging.explain,
                [&](const std::string& each) { return !attempt.memory->explain(each, debugger); });
  if (debugging.asks_for_any()) options.debugger = &debugger;
  if (job.run.capture)
    options.capturer = settings.capturer ? &*settings.capturer : &settings.capturer.emplace(*job.run.capture);
  if (can_print(kernel.loaded)) {
    attempt.device.memory().host_services().print_with([&](HostServices::Message message) {
      if (outcome.printed.size() == kMostPrinted) {
        ++outcome.unprinted;
      } else {
        outcome.printed.push_back(std::move(message));
      }
    });
  }

  try {
    attempt.run();
    debug::Results seen = debugger.take_results();
    for (debug::Explanation& each : seen.explanations) each.verdict = attempt.memory->value_of(each.element);
    if (order.checks) attempt.result.judge_findings(checks);
    outcome.report = report_run(attempt.result);
    // The usual words are about a launch file.
    if (outcome.report.status == Status::pass)
      outcome.report.message =
          order.checks ? "the kernel ran, and the checks found no errors" : "the kernel ran";
    outcome.report.text.clear();
    add_debugging(seen, outcome.report);
    if (order.checks) write_findings(settings, attempt.result);
  } catch (...) {
    attempt.memory->undo();
    throw;
  }
  if (outcome.report.status != Status::pass) attempt.memory->undo();
  attempt.memory->give_back();
  outcome.memory = std::move(attempt.memory);
  return outcome;
}

Outcome predict(Kernel& kernel, const Settings& settings, Order order, const timing::Device& product,
                const timing::Conditions& conditions) {
  const cli::Job& job = settings.job;
  Attempt attempt(kernel, job, order);
  runtime::TimingOptions timing{
      product, {.whole = conditions.replay.whole, .finds_steering = true}, conditions};
  timing.record.instruction_limit = job.request.max_instructions.value_or(timing.record.instruction_limit);
  attempt.launch.options.executes = false;
  attempt.launch.options.timing = &timing;
  attempt.run();
  Outcome outcome{report_time(attempt.result)};
  if (!attempt.result.prediction) return outcome;
  write_files(attempt.result, {.trace = job.files.trace, .html = job.files.html}, "");
  for (const timing::BufferUse& buffer : attempt.result.prediction->work.launches.front().buffers) {
    if (buffer.steers && !buffer.is_arguments) outcome.steering.push_back(buffer.name);
  }
  return outcome;
}

}  // namespace gfxsim::python
