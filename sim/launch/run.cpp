#include "sim/launch/run.h"

#include <fmt/format.h>

#include <chrono>

#include "sim/code/source_lines.h"
#include "sim/engine/scheduler.h"
#include "sim/launch/arguments.h"
#include "sim/launch/partial_grid.h"
#include "sim/launch/problem.h"

namespace gfxsim {
namespace {

std::string describe(const GemmForm& form, const ref::Gemm& gemm) {
  return fmt::format("{} x {} -> {}, {}, {}-major, m={} n={} k={}{}", form.a.name, form.b.name, form.d.name,
                     form.trans, form.row_major ? "row" : "column", gemm.m, gemm.n, gemm.k,
                     gemm.batch == 1 ? "" : fmt::format(" batch={}", gemm.batch));
}

/// Room for any set-up, and for a workgroup's share of the products at a few instructions each: as many as
/// a naive kernel built without optimisation takes.
u64 instruction_allowance(const std::optional<ref::Gemm>& gemm, const Dispatch& dispatch) {
  constexpr f64 kSetUp = 1 << 25;
  if (!gemm) return static_cast<u64>(kSetUp * 8);
  const auto size = [](i64 length) { return static_cast<f64>(length + 64); };
  const f64 products = size(gemm->m) * size(gemm->n) * size(gemm->k) * static_cast<f64>(gemm->batch);
  return static_cast<u64>(
      std::min(kSetUp + 8 * products / static_cast<f64>(std::max<u64>(volume(dispatch.grid()), 1)), 0x1p62));
}

class Runner {
 public:
  Runner(const Request& request, const RunHooks& hooks, RunResult& result)
      : request_(request), hooks_(hooks), result_(result), selection_(select(request)) {}

  void run() {
    const SelectedLaunch& main = *std::ranges::max_element(
        selection_.launches, {},
        [](const SelectedLaunch& each) { return each.kernel.kernel->end - each.kernel.kernel->entry; });
    result_.target = main.kernel.device.text();
    result_.kernel = main.kernel.kernel->name;
    result_.assumed = selection_.assumed;
    Problem problem(selection_, request_, memory_);
    const std::optional<ref::Gemm>& gemm = problem.gemm();
    if (gemm && selection_.gemm) {
      result_.problem = describe(*selection_.gemm, *gemm);
      result_.flops = 2.0 * static_cast<f64>(gemm->m) * static_cast<f64>(gemm->n) *
                      static_cast<f64>(gemm->k) * static_cast<f64>(gemm->batch);
      result_.data = problem.data();
      result_.compared_exactly =
          gemm->exact_sums || (gemm->compute->is_integer() && gemm->d->type->is_integer());
    }
    std::vector<std::pair<const SelectedLaunch*, DispatchRequest>> launches;
    for (const SelectedLaunch& launch : selection_.launches) {
      const auto condition = selection_.file.find("launches") ? launch.file.top().find("when") : std::nullopt;
      if (!condition || selection_.scope.value(*condition) != 0)
        launches.emplace_back(&launch, read_request(launch, gemm));
    }
    problem.buffers().fill(!request_.workgroups.empty());
    for (const auto& [launch, request] : launches) {
      if (!execute_launch(*launch, request, gemm)) return;
    }
    validate(problem);
    if (request_.save) problem.save(*request_.save);
  }

 private:
  DispatchRequest read_request(const SelectedLaunch& launch, const std::optional<ref::Gemm>& gemm) {
    const LaunchFile& file = launch.file;
    const Scope& scope = selection_.scope;
    DispatchRequest request{scope.size(file.at("grid")), scope.size(file.at("block"))};
    if (const auto cluster = file.find("cluster")) request.cluster = scope.size(*cluster);
    if (const auto lds = file.find("lds"))
      request.dynamic_lds_bytes = static_cast<u64>(scope.value_within(*lds, 0, i64{1} << 62));
    const Kernel& kernel = *launch.kernel.kernel;
    if (file.find("args") || !std::ranges::all_of(kernel.metadata.arguments, &KernelArgument::is_hidden)) {
      request.arguments = pack_arguments(file.at("args"), kernel, scope, gemm ? &*gemm : nullptr);
    }
    // A request that cannot run is refused before the inputs are made.
    try {
      Dispatch::check(launch.kernel, request);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", file.root().file().string(), error.what()));
    }
    return request;
  }

  bool execute_launch(const SelectedLaunch& launch, const DispatchRequest& request,
                      const std::optional<ref::Gemm>& gemm) {
    const auto [loaded, is_new] = code_addresses_.try_emplace(launch.kernel.object.get());
    if (is_new) loaded->second = load_code(launch.kernel, memory_);
    const auto lockstep = launch.file.find("lockstep");
    Program program(launch.kernel, loaded->second, lockstep && selection_.scope.value(*lockstep) != 0);
    const Dispatch dispatch(program, memory_, request);
    ExecutionOptions options{.observer = hooks_.observer};
    if (request_.max_instructions) {
      options.max_instructions = *request_.max_instructions;
    } else {
      options.max_instructions_per_workgroup = instruction_allowance(gemm, dispatch);
    }
    if (hooks_.on_progress) options.on_progress = std::bind_front(hooks_.on_progress, "simulating");
    if (!request_.workgroups.empty()) options.workgroups = choose(launch, dispatch, gemm);

    ExecutionStats stats;
    const auto start = std::chrono::steady_clock::now();
    try {
      execute(dispatch, options, stats);
    } catch (const KernelStop& stop) {
      result_.stop = stop;
      result_.kernel = launch.kernel.kernel->name;
      if (stop.position) result_.stop_source = source_line(*launch.kernel.object, stop.position->pc);
    }
    result_.sim_seconds += std::chrono::duration<f64>(std::chrono::steady_clock::now() - start).count();
    result_.wave_instructions += stats.wave_instructions;
    result_.workgroups += stats.workgroups;
    return !result_.stop;
  }

  /// In a sequence, a launch without a tile map runs whole.
  std::optional<std::vector<u64>> choose(const SelectedLaunch& launch, const Dispatch& dispatch,
                                         const std::optional<ref::Gemm>& gemm) {
    if (!gemm || std::ranges::none_of(selection_.launches, [](const SelectedLaunch& each) {
          return each.file.find("tile").has_value();
        })) {
      throw InputError(selection_.file.root().file().string() +
                       ": --workgroups needs a gemm with a `tile` map, which says what each workgroup owes");
    }
    const auto tile =
        selection_.file.find("launches") ? launch.file.top().find("tile") : launch.file.find("tile");
    if (!tile) return std::nullopt;
    PartialGrid part = choose_workgroups(request_.workgroups, dispatch, *tile, selection_.scope, *gemm);
    owed_ = std::move(part.owed);
    return part.workgroups;
  }

  void validate(Problem& problem) {
    if (hooks_.on_progress) hooks_.on_progress("validating", 0, 1);
    if (const auto& gemm = problem.gemm())
      result_.verdicts.push_back(
          ref::validate(*gemm, problem.output(), owed_ ? *owed_ : ref::whole_output(*gemm)));
    for (const Buffer& buffer : problem.buffers().all()) {
      if (buffer.expected)
        result_.verdicts.push_back(
            ref::compare(buffer.tensor, buffer.stored(), buffer.expected, buffer.tolerance));
    }
  }

  const Request& request_;
  const RunHooks& hooks_;
  RunResult& result_;
  Selection selection_;
  DeviceMemory memory_;
  std::map<const CodeObject*, u64> code_addresses_;
  std::optional<std::vector<ref::Region>> owed_;
};

}  // namespace

void run(const Request& request, const RunHooks& hooks, RunResult& result) {
  if (request.target) result.target = request.target->text();
  Runner(request, hooks, result).run();
}

}  // namespace gfxsim
