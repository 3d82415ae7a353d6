#include "sim/launch/explained_element.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/support/errors.h"

namespace gfxsim {
namespace {

std::pair<const Buffer&, ref::Coordinates> locate_element(const std::string& text, Buffers& buffers) {
  const std::size_t colon = text.find(':');
  const std::string name = colon == std::string::npos ? "d" : text.substr(0, colon);
  const std::vector<u64> numbers = debug::parse_numbers(std::string_view(text).substr(colon + 1));
  if (numbers.size() < 2 || numbers.size() > 3)
    throw InputError("--explain {}: it is ROW,COL, or in full BUFFER:ROW,COL,BATCH", text);
  const Buffer* buffer = buffers.find(name);
  if (buffer == nullptr) {
    throw InputError("--explain {}: there is no buffer '{}'; name one of {} as BUFFER:ROW,COL", text, name,
                     fmt::join(buffers.names(), ", "));
  }
  const ref::Coordinates position = {static_cast<ref::Index>(numbers.size() == 3 ? numbers[2] : 0),
                                     static_cast<ref::Index>(numbers[0]),
                                     static_cast<ref::Index>(numbers[1])};
  const ref::Coordinates& shape = buffer->tensor.shape();
  for (u32 axis = 0; axis < shape.size(); ++axis) {
    if (position[axis] >= 0 && position[axis] < shape[axis]) continue;
    throw InputError("--explain {}: {} has {} rows and {} columns in a batch of {}, counted from 0", text,
                     name, shape[ref::kRow], shape[ref::kColumn], shape[ref::kBatch]);
  }
  return {*buffer, position};
}

debug::PlacedTensor placed(const Buffer& buffer) {
  const ref::Tensor& tensor = buffer.tensor;
  const auto index_at = [&buffer, &tensor](i64 offset) -> std::optional<TensorView::Index> {
    const auto run = tensor.run_at(offset * 8 / (i64{tensor.type->bits} * tensor.type->parts));
    if (run.is_padding) return std::nullopt;
    return TensorView::Index(run.line.start.begin() + (buffer.axes == 3 ? 0 : 1), run.line.start.end());
  };
  return {tensor.name,  buffer.allocation->address(),      tensor.bytes(), index_at,
          std::nullopt, buffer.read_only && !tensor.values};
}

}  // namespace

void explain_element(const std::string& text, Problem& problem, debug::Debugger& debugger) {
  const auto [buffer, position] = locate_element(text, problem.buffers());
  const ref::Tensor& tensor = buffer.tensor;
  const u64 bits = static_cast<u64>(tensor.type->bits) * tensor.type->parts;
  std::vector<debug::PlacedTensor> tensors;
  for (const Buffer& each : problem.buffers().all()) tensors.push_back(placed(each));
  debugger.explain(
      {text,
       fmt::format("{}[{}]", tensor.name,
                   fmt::join(position.begin() + (tensor.shape()[0] > 1 ? 0 : 1), position.end(), ", ")),
       buffer.allocation->region().name, tensor.layout.index_of(position) * bits / 8,
       low_word((bits + 7) / 8)},
      std::move(tensors));
}

void add_verdict(Problem& problem, debug::Explanation& explanation) {
  const auto [buffer, position] = locate_element(explanation.element.option, problem.buffers());
  const ref::Values values = ref::values_in(buffer.tensor, buffer.stored());
  const bool is_complex = buffer.tensor.type->is_complex();
  explanation.verdict = fmt::format(" is {:g}", ref::value_at(values, position, 0));
  if (is_complex) explanation.verdict += fmt::format("{:+g}i", ref::value_at(values, position, 1));
  const std::optional<ref::Gemm>& gemm = problem.gemm();
  if (!gemm || gemm->d != &buffer.tensor) return;
  const ref::Verdict verdict = ref::validate(
      *gemm, problem.output(), {{position[ref::kBatch], position[ref::kRow], position[ref::kColumn], 1, 1}});
  explanation.is_right = verdict.wrong == 0;
  if (explanation.is_right) {
    explanation.verdict += ", which is right";
  } else if (const std::optional<ref::Mismatch> worst = verdict.worst) {
    const char* part = !is_complex ? "" : worst->part == 0 ? "its real part " : "its imaginary part ";
    explanation.verdict += fmt::format(", and {}should be {:g}", part, worst->expected);
  }
}

}  // namespace gfxsim
