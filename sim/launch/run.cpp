#include "sim/launch/run.h"

#include <chrono>

#include "sim/code/source_lines.h"
#include "sim/engine/scheduler.h"
#include "sim/launch/partial_grid.h"
#include "sim/launch/setup.h"
#include "sim/launch/tile_map.h"
#include "sim/launch/trials.h"

namespace gfxsim {
namespace {

class Runner {
 public:
  Runner(Setup& setup, const RunHooks& hooks, RunResult& result)
      : setup_(setup), request_(setup.request()), problem_(setup.problem()), hooks_(hooks), result_(result) {}

  void run() {
    result_.problem = setup_.description();
    result_.flops = setup_.flops();
    if (problem_.gemm()) result_.data = problem_.data();
    result_.has_loaded_data = !request_.loads.empty();
    problem_.buffers().fill(!request_.workgroups.empty());
    if (hooks_.on_ready) hooks_.on_ready(setup_);
    for (const Launch& launch : setup_.launches()) {
      if (!execute_launch(launch)) return;
    }
    validate();
    if (hooks_.on_done) hooks_.on_done(setup_);
  }

 private:
  bool execute_launch(const Launch& launch) {
    const Dispatch dispatch(*launch.program, setup_.memory(), launch.request);
    const std::unique_ptr<Observer> observer = combine_observers(hooks_.observers);
    ExecutionOptions options{.observer = observer.get()};
    if (request_.max_instructions) {
      options.max_instructions = *request_.max_instructions;
    } else {
      options.max_instructions_per_workgroup = setup_.instruction_allowance(dispatch);
    }
    if (hooks_.on_progress) options.on_progress = std::bind_front(hooks_.on_progress, "simulating");
    if (!request_.workgroups.empty()) options.workgroups = choose(*launch.selected, dispatch);

    ExecutionStats stats;
    const auto start = std::chrono::steady_clock::now();
    try {
      execute(dispatch, options, stats);
    } catch (const KernelStop& stop) {
      const LoadedKernel& kernel = launch.selected->kernel;
      result_.stop = stop;
      result_.kernel = kernel.kernel->name;
      if (stop.position) result_.stop_source = source_line(*kernel.object, stop.position->pc);
    }
    result_.sim_seconds += std::chrono::duration<f64>(std::chrono::steady_clock::now() - start).count();
    result_.wave_instructions += stats.wave_instructions;
    result_.workgroups += stats.workgroups;
    return !result_.stop;
  }

  /// In a sequence, a launch without a tile map runs whole.
  std::optional<std::vector<u64>> choose(const SelectedLaunch& launch, const Dispatch& dispatch) {
    const Selection& selection = setup_.selection();
    const std::optional<ref::Gemm>& gemm = problem_.gemm();
    if (!gemm || std::ranges::none_of(selection.launches, [](const SelectedLaunch& each) {
          return each.file.find("tile").has_value();
        })) {
      throw InputError(selection.file.root().file().string() +
                       ": --workgroups needs a gemm with a `tile` map, which says what each workgroup owes");
    }
    const auto tile = tile_of(selection, launch);
    if (!tile) return std::nullopt;
    PartialGrid part = choose_workgroups(request_.workgroups, dispatch, *tile, selection.scope, *gemm);
    owed_ = std::move(part.owed);
    return part.workgroups;
  }

  void validate() {
    if (hooks_.on_progress) hooks_.on_progress("validating", 0, 1);
    result_.verdicts = problem_.validate(owed_);
  }

  Setup& setup_;
  const Request& request_;
  Problem& problem_;
  const RunHooks& hooks_;
  RunResult& result_;
  std::optional<std::vector<ref::Region>> owed_;
};

}  // namespace

bool RunResult::passed() const {
  return !stop && !refused && std::ranges::all_of(verdicts, &ref::Verdict::passed) &&
         std::ranges::none_of(findings, &Finding::is_error);
}

void run(const Request& request, const RunHooks& hooks, RunResult& result) {
  run_trials(request, hooks, result, run_once);
}

std::unique_ptr<Setup> run_once(const Request& request, const Selection& selection, const RunHooks& hooks,
                                RunResult& result) {
  result.target = main_kernel(selection).device.text();
  result.kernel = main_kernel(selection).kernel->name;
  result.assumed = selection.assumed;
  result.broken_conditions = selection.broken_conditions;
  result.unknown_conditions = selection.unknown_conditions;
  auto setup = std::make_unique<Setup>(request, selection);
  Runner(*setup, hooks, result).run();
  return setup;
}

}  // namespace gfxsim
