#include "sim/launch/setup.h"

#include <fmt/format.h>

#include "sim/launch/arguments.h"
#include "sim/support/errors.h"

namespace gfxsim {

Setup::Setup(const Request& request, Selection selection, DeviceMemory::Placement placement)
    : request_(request),
      selection_(std::move(selection)),
      device_({.placement = std::move(placement)}),
      problem_(selection_, request, memory()) {
  std::map<const CodeObject*, std::shared_ptr<runtime::Module>> modules;
  for (const SelectedLaunch& launch : selection_.launches) {
    const auto condition = selection_.file.find("launches") ? launch.file.top().find("when") : std::nullopt;
    if (condition && selection_.scope.value(*condition) == 0) continue;
    launches_.push_back(read_launch(launch));
    auto& module = modules[launch.kernel.object.get()];
    if (!module)
      module = std::make_shared<runtime::Module>(memory(), launch.kernel.object, selection_.programs);
    const auto lockstep = launch.file.find("lockstep");
    const ProgramOptions options{.lockstep = lockstep && selection_.scope.value(*lockstep) != 0,
                                 .exact_numerics = request.exact_numerics};
    launches_.back().function = module->function(launch.kernel, options);
  }
}

Launch Setup::read_launch(const SelectedLaunch& launch) const {
  const LaunchFile& file = launch.file;
  const Scope& scope = selection_.scope;
  DispatchRequest request{scope.size(file.at("grid")), scope.size(file.at("block"))};
  if (const auto cluster = file.find("cluster")) request.cluster = scope.size(*cluster);
  if (const auto lds = file.find("lds"))
    request.dynamic_lds_bytes = static_cast<u64>(scope.value_within(*lds, 0, i64{1} << 62));
  const Kernel& kernel = *launch.kernel.kernel;
  PackedArguments packed;
  if (file.find("args") || !std::ranges::all_of(kernel.metadata.arguments, &KernelArgument::is_hidden)) {
    const std::optional<ref::Gemm>& gemm = problem_.gemm();
    packed = pack_arguments(file.at("args"), kernel, scope, gemm ? &*gemm : nullptr);
  }
  request.arguments = std::move(packed.bytes);
  // A request that cannot run is refused before the inputs are made.
  try {
    Dispatch::check(launch.kernel, request);
  } catch (const LaunchMismatch& error) {
    throw LaunchMismatch("{}: {}", file.root().file().string(), error.what());
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.root().file().string(), error.what());
  }
  const auto cooperative = file.find("cooperative");
  return {&launch, std::move(request), {}, packed.mismatch, cooperative && scope.value(*cooperative) != 0};
}

std::string Setup::description() const {
  const std::optional<ref::Gemm>& gemm = problem_.gemm();
  const std::optional<GemmForm>& form = selection_.gemm;
  if (!gemm || !form) return "";
  return fmt::format("{} x {} -> {}, {}, {}-major, m={} n={} k={}{}", form->a.name, form->b.name,
                     form->d.name, form->trans, form->row_major ? "row" : "column", gemm->m, gemm->n, gemm->k,
                     gemm->batch == 1 ? "" : fmt::format(" batch={}", gemm->batch));
}

f64 Setup::flops() const {
  const std::optional<ref::Gemm>& gemm = problem_.gemm();
  if (!gemm) return 0;
  return 2.0 * static_cast<f64>(gemm->m) * static_cast<f64>(gemm->n) * static_cast<f64>(gemm->k) *
         static_cast<f64>(gemm->batch);
}

/// Room for any set-up, and for a workgroup's share of the products at a few instructions each: as many as
/// a naive kernel built without optimisation takes.
u64 Setup::instruction_allowance(const Launch& launch) const {
  constexpr f64 kSetUp = 1 << 25;
  const std::optional<ref::Gemm>& gemm = problem_.gemm();
  if (!gemm) return static_cast<u64>(kSetUp * 8);
  const auto size = [](i64 length) { return static_cast<f64>(length + 64); };
  const f64 products = size(gemm->m) * size(gemm->n) * size(gemm->k) * static_cast<f64>(gemm->batch);
  return static_cast<u64>(std::min(
      kSetUp + 8 * products / static_cast<f64>(std::max<u64>(volume(launch.request.grid), 1)), 0x1p62));
}

const LoadedKernel& main_kernel(const Selection& selection) {
  const auto size = [](const SelectedLaunch& each) {
    return each.kernel.kernel->end - each.kernel.kernel->entry;
  };
  return std::ranges::max_element(selection.launches, {}, size)->kernel;
}

}  // namespace gfxsim
