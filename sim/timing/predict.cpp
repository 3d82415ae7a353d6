#include "sim/timing/predict.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/errors.h"
#include "sim/launch/setup.h"
#include "sim/timing/recorder.h"

namespace gfxsim::timing {
namespace {

/// The loop's counting is executed for all of k.
constexpr i64 kLongestSum = i64{1} << 24;

bool is_operand(const ref::Tensor& tensor, const ref::Gemm& gemm) {
  const auto is_scales = [&](const std::optional<ref::Scales>& scales) {
    return scales && scales->tensor == &tensor;
  };
  return std::ranges::count(std::array{gemm.a.tensor, gemm.a.positions, gemm.b.tensor, gemm.c, gemm.d},
                            &tensor) != 0 ||
         is_scales(gemm.a.scales) || is_scales(gemm.b.scales) || is_scales(gemm.d_scales);
}

/// A GEMM's time does not depend on its operands' values, so only its other buffers are filled. Returns the
/// operands' addresses.
std::set<u64> fill_all_but_operands(Problem& problem) {
  std::list<Buffer>& buffers = problem.buffers().all();
  std::list<Buffer> operands;
  std::set<u64> addresses;
  for (auto next = buffers.begin(); next != buffers.end();) {
    const auto buffer = next++;
    if (!problem.gemm() || !is_operand(buffer->tensor, *problem.gemm())) continue;
    addresses.insert(buffer->allocation->address());
    operands.splice(operands.end(), buffers, buffer);
  }
  problem.buffers().fill(true);
  buffers.splice(buffers.begin(), operands);
  return addresses;
}

std::vector<u64> zeroed_sizes(Setup& setup) {
  const std::optional<ref::Gemm>& gemm = setup.problem().gemm();
  std::vector<u64> sizes;
  for (const Node& name : setup.selection().file.all("zero")) {
    const ref::Tensor& tensor = setup.problem().buffers().find(name.text())->tensor;
    if (!gemm || &tensor != gemm->c || gemm->beta == 0.0) sizes.push_back(tensor.bytes_without_padding());
  }
  return sizes;
}

}  // namespace

std::size_t Prediction::main_launch() const {
  return std::ranges::max_element(estimate.launches, {}, &LaunchEstimate::us) - estimate.launches.begin();
}

std::unique_ptr<Setup> set_up(Request& request, const std::string& device) {
  if (request.target || device.empty()) return std::make_unique<Setup>(request);
  const TargetId target = parse_modelled_target(load_device(device).target->name);
  request.target = target;
  return std::make_unique<Setup>(request);
}

Prediction predict(Request request, const std::string& device, const Conditions& conditions) {
  const std::unique_ptr<Setup> setup = set_up(request, device);
  return predict(*setup, choose_device(device, main_kernel(setup->selection()).target()), conditions);
}

Prediction predict(Setup& setup, const Device& device, const Conditions& conditions) {
  if (setup.problem().gemm() && setup.request().k > kLongestSum)
    throw InputError(fmt::format("-k {}: the limit for a prediction is {}", setup.request().k, kLongestSum));
  if (setup.launches().empty())
    throw InputError(setup.selection().file.root().file().string() +
                     ": none of its launches applies to this problem");
  Prediction prediction{device,
                        conditions,
                        main_kernel(setup.selection()).device.text(),
                        setup.description(),
                        setup.flops(),
                        setup.selection().assumed};
  RecordOptions options{.blank = fill_all_but_operands(setup.problem()), .whole = conditions.replay.whole};
  if (setup.launches().size() == 1) options.flops = setup.flops();
  prediction.work.fills = zeroed_sizes(setup);
  for (const Launch& launch : setup.launches()) {
    const Dispatch dispatch(*launch.program, setup.memory(), launch.request);
    options.instruction_limit = setup.request().max_instructions.value_or(
        std::min(setup.instruction_allowance(dispatch), RecordOptions().instruction_limit));
    prediction.work.launches.push_back(record(dispatch, device, options));
    prediction.objects.push_back(launch.selected->kernel.object);
  }
  prediction.estimate = estimate(prediction.work, device, conditions);
  return prediction;
}

Prediction predict(const Dispatch& dispatch, const Device& device, const Conditions& conditions) {
  const LoadedKernel& kernel = dispatch.program().kernel();
  Prediction prediction{device, conditions, kernel.device.text()};
  prediction.work.launches.push_back(record(dispatch, device, {.whole = conditions.replay.whole}));
  prediction.objects.push_back(kernel.object);
  prediction.estimate = estimate(prediction.work, device, conditions);
  return prediction;
}

}  // namespace gfxsim::timing
