#include "sim/launch/setup.h"

#include <fmt/format.h>

#include "isa_models/matrix/arithmetic.h"
#include "sim/errors.h"
#include "sim/launch/arguments.h"

namespace gfxsim {
namespace {

/// A library's image has hundreds of megabytes, of which one kernel reads little or nothing as data.
u64 place_code(const LoadedKernel& kernel, DeviceMemory& memory) {
  constexpr u64 kLargeImage = 1 << 20;
  if (kernel.object->image_size() < kLargeImage) return load_code(kernel, memory);
  Allocation& image = memory.allocate("the code object", kernel.object->image_size());
  image.fill_on_demand([object = kernel.object, base = image.address()](
                           u64 offset, std::span<std::byte> page) { object->load(page, base, offset); });
  return image.address();
}

}  // namespace

Setup::Setup(const Request& request, Selection selection, DeviceMemory memory)
    : request_(request),
      selection_(std::move(selection)),
      memory_(std::move(memory)),
      problem_(selection_, request, memory_) {
  std::map<const CodeObject*, u64> code_addresses;
  for (const SelectedLaunch& launch : selection_.launches) {
    const auto condition = selection_.file.find("launches") ? launch.file.top().find("when") : std::nullopt;
    if (condition && selection_.scope.value(*condition) == 0) continue;
    launches_.push_back(read_launch(launch));
    const auto [loaded, is_new] = code_addresses.try_emplace(launch.kernel.object.get());
    if (is_new) loaded->second = place_code(launch.kernel, memory_);
    if (request.exact_numerics) isa::require_arithmetic(launch.kernel.target());
    const auto lockstep = launch.file.find("lockstep");
    const ProgramOptions options{.lockstep = lockstep && selection_.scope.value(*lockstep) != 0,
                                 .exact_numerics = request.exact_numerics};
    launches_.back().program = selection_.programs->program_for(launch.kernel, loaded->second, options);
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
    throw LaunchMismatch(fmt::format("{}: {}", file.root().file().string(), error.what()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.root().file().string(), error.what()));
  }
  return {&launch, std::move(request), nullptr, packed.mismatch};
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
u64 Setup::instruction_allowance(const Dispatch& dispatch) const {
  constexpr f64 kSetUp = 1 << 25;
  const std::optional<ref::Gemm>& gemm = problem_.gemm();
  if (!gemm) return static_cast<u64>(kSetUp * 8);
  const auto size = [](i64 length) { return static_cast<f64>(length + 64); };
  const f64 products = size(gemm->m) * size(gemm->n) * size(gemm->k) * static_cast<f64>(gemm->batch);
  return static_cast<u64>(
      std::min(kSetUp + 8 * products / static_cast<f64>(std::max<u64>(volume(dispatch.grid()), 1)), 0x1p62));
}

const LoadedKernel& main_kernel(const Selection& selection) {
  const auto size = [](const SelectedLaunch& each) {
    return each.kernel.kernel->end - each.kernel.kernel->entry;
  };
  return std::ranges::max_element(selection.launches, {}, size)->kernel;
}

}  // namespace gfxsim
