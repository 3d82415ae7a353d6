#include "sim/launch/run.h"

#include <fmt/format.h>

#include "sim/check/undefined_memory.h"
#include "sim/launch/explained_element.h"
#include "sim/launch/partial_grid.h"
#include "sim/launch/setup.h"
#include "sim/launch/tile_map.h"
#include "sim/runtime/capture.h"

namespace gfxsim {
namespace {

const check::Rule kRefusedLaunch("refused-launch", FindingKind::launch);
const check::Rule kArgumentLayout("argument-layout", FindingKind::launch, Severity::suspicion);

/// The buffers that nothing is expected of, where something is expected of others.
std::set<u64> workspaces(Problem& problem) {
  std::set<u64> addresses;
  bool has_output = false;
  for (const Buffer& buffer : problem.buffers().all()) {
    const bool is_output = buffer.is_expected() || (problem.gemm() && problem.gemm()->d == &buffer.tensor);
    has_output |= is_output;
    if (!is_output) addresses.insert(buffer.allocation->address());
  }
  return has_output ? addresses : std::set<u64>{};
}

void check_launch_file(const Launch& launch, std::vector<Finding>& findings) {
  const LoadedKernel& kernel = launch.selected->kernel;
  const auto add = [&](check::Rule rule, std::string message, std::string fix) {
    findings.emplace_back(rule.finding(std::move(message), std::move(fix))).kernel = kernel.kernel->name;
  };
  if (!launch.argument_mismatch.empty())
    add(kArgumentLayout, launch.argument_mismatch,
        "pass the arguments that the metadata lists, in its sizes");
  const u32 lanes = kernel.shape().lanes;
  std::set<std::string> needs;
  for (const Node& need : launch.selected->file.all("needs")) needs.insert(need.word());
  if (needs.contains(lanes == 32 ? "wave64" : "wave32") && !needs.contains(fmt::format("wave{}", lanes))) {
    add(check::kWaveSize,
        fmt::format("the launch needs waves of {} lanes, and the kernel was built for {}", 96 - lanes, lanes),
        "build the kernel for the wave size that it was written for");
  }
}

class Runner {
 public:
  Runner(Setup& setup, const RunOptions& options, RunResult& result)
      : setup_(setup),
        request_(setup.request()),
        problem_(setup.problem()),
        options_(options),
        result_(result),
        check_(options.check),
        debugger_(options.debug) {
    if (check_) check_->workspaces = workspaces(problem_);
    for (const u64 address : check_ ? check_->workspaces : std::set<u64>{})
      undefined_memory_.add(setup.device().memory().find(address)->region(), true);
    if (options.capture) capturer_.emplace(*options.capture);
    for (const std::string& text : options.debug.explain) explain_element(text, problem_, debugger_);
  }

  void run() {
    result_.problem = setup_.description();
    result_.flops = setup_.flops();
    if (problem_.gemm()) result_.data = problem_.data();
    result_.has_loaded_data = !request_.loads.empty();
    problem_.buffers().fill(!request_.workgroups.empty());
    for (const Launch& launch : setup_.launches()) {
      if (check_) check_launch_file(launch, result_.findings);
    }
    if (options_.on_progress) options_.on_progress("simulating", 0, 1);
    for (const Launch& launch : setup_.launches()) {
      if (!result_.stop)
        result_.add(launch.selected->kernel,
                    setup_.device().run(
                        {launch.function, launch.request, options_for(launch), launch.is_cooperative}));
    }
    result_.debug = debugger_.take_results();
    if (!result_.stop) validate();
    if (check_) result_.judge_findings(*check_);
  }

 private:
  runtime::LaunchOptions options_for(const Launch& launch) {
    runtime::LaunchOptions options{
        .max_instructions = request_.max_instructions.value_or(~u64{0}),
        .max_instructions_per_workgroup =
            request_.max_instructions ? ~u64{0} : setup_.instruction_allowance(launch),
        .check = check_ ? &*check_ : nullptr,
        .undefined_memory = check_ ? &undefined_memory_ : nullptr,
        .debugger = options_.debug.asks_for_any() ? &debugger_ : nullptr,
        .capturer = capturer_ ? &*capturer_ : nullptr};
    if (options_.on_progress) options.on_progress = std::bind_front(options_.on_progress, "simulating");
    if (!request_.workgroups.empty())
      options.choose_workgroups = std::bind_front(&Runner::choose, this, std::cref(*launch.selected));
    return options;
  }

  /// In a sequence, a launch without a tile map runs whole.
  std::optional<std::vector<u64>> choose(const SelectedLaunch& launch, const Dispatch& dispatch) {
    const Selection& selection = setup_.selection();
    const std::optional<ref::Gemm>& gemm = problem_.gemm();
    if (!gemm || std::ranges::none_of(selection.launches, [](const SelectedLaunch& each) {
          return each.file.find("tile").has_value();
        })) {
      throw InputError(
          selection.file.root().file().string() +
          ": --workgroups needs a gemm with a `tile` map, which says what each workgroup computes");
    }
    const auto tile = tile_of(selection, launch);
    if (!tile) return std::nullopt;
    PartialGrid part = choose_workgroups(request_.workgroups, dispatch, *tile, selection.scope, *gemm);
    owed_ = std::move(part.owed);
    return part.workgroups;
  }

  void validate() {
    if (options_.on_progress) options_.on_progress("validating", 0, 1);
    result_.verdicts = problem_.validate(owed_);
    for (debug::Explanation& explanation : result_.debug.explanations) add_verdict(problem_, explanation);
    if (options_.on_done) options_.on_done(setup_);
  }

  Setup& setup_;
  const Request& request_;
  Problem& problem_;
  const RunOptions& options_;
  RunResult& result_;
  std::optional<CheckOptions> check_;
  check::UndefinedMemory undefined_memory_;
  debug::Debugger debugger_;
  std::optional<runtime::Capturer> capturer_;
  std::optional<std::vector<ref::Region>> owed_;
};

}  // namespace

void RunResult::add(const LoadedKernel& launched, runtime::LaunchResult launch) {
  if (!launch.capture_failure.empty()) throw InputError("--capture: " + launch.capture_failure);
  wave_instructions += launch.stats.wave_instructions;
  workgroups += launch.stats.workgroups;
  sim_seconds += launch.sim_seconds;
  std::ranges::move(launch.findings, std::back_inserter(findings));
  if (launch.capture) captures.push_back(*launch.capture);
  prediction = std::move(launch.prediction);
  if (!launch.stop) return;
  stop = std::move(launch.stop);
  stop_source = std::move(launch.stop_source);
  stop_callers = std::move(launch.stop_callers);
  kernel = launched.kernel->name;
}

void RunResult::judge_findings(const CheckOptions& options) {
  const bool faulted = stop && stop->kind != KernelStop::Kind::unsupported;
  findings =
      judge(std::move(findings), options, faulted || !std::ranges::all_of(verdicts, &ref::Verdict::passed));
  checked = true;
}

bool RunResult::passed() const {
  return !stop && !refused && std::ranges::all_of(verdicts, &ref::Verdict::passed) &&
         std::ranges::none_of(findings, &Finding::is_error);
}

std::unique_ptr<Setup> run_once(const Request& request, const Selection& selection, const RunOptions& options,
                                RunResult& result) {
  result.target = main_kernel(selection).device.text();
  result.kernel = main_kernel(selection).kernel->name;
  result.assumed = selection.assumed;
  result.broken_conditions = selection.broken_conditions;
  result.unknown_conditions = selection.unknown_conditions;
  try {
    auto setup = std::make_unique<Setup>(request, selection);
    Runner(*setup, options, result).run();
    return setup;
  } catch (const LaunchMismatch& mismatch) {
    if (!options.check) throw;
    result.findings = {kRefusedLaunch.finding(mismatch.what(), "launch the kernel as its metadata asks")};
    result.findings.front().kernel = result.kernel;
    result.judge_findings(*options.check);
    if (result.passed()) throw;
    result.refused = true;
    return nullptr;
  }
}

}  // namespace gfxsim
