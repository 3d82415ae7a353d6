#include "sim/debug/operand_flow.h"

#include <algorithm>

#include "isa_models/matrix/layout.h"
#include "isa_models/register_names.h"
#include "sim/debug/history.h"
#include "sim/support/lists.h"

namespace gfxsim::debug {
namespace {

using isa::Pipe;
using isa::RegisterRange;
using isa::Role;
using isa::Use;
namespace trait = isa::trait;

u64 every_lane_like(u32 lane, u32 period) { return ~u64{0} / low_bits(period) << lane % period; }

}  // namespace

OperandFlow::OperandFlow(const isa::Instruction& instruction, const isa::KernelShape& shape)
    : instruction_(instruction), shape_(shape) {
  for (const Use& use : instruction.reads) {
    if (!use.has(Role::exec) || use.has(Role::scalar_source)) add_once(sources_, use);
    if (use.has(Role::stored)) stored_.push_back(use);
    if (use.has(Role::factor)) add_once(factors_, use);
    if (use.has(Role::addend)) addend_.push_back(use);
  }
  if (instruction.pipe == Pipe::matrix) read_matrix();
}

void OperandFlow::read_matrix() {
  for (const Use& scales : sources_) {
    if (std::ranges::find(addend_, scales) == addend_.end()) add_once(factors_, scales);
  }
  const isa::MatrixShape& matrix = *instruction_.matrix;
  const isa::MatrixLayout layout(matrix, *shape_.target, shape_.lanes);
  const u32 registers = instruction_.writes.front().count;
  for (u32 element = 0; element < matrix.blocks * matrix.m * matrix.n; ++element) {
    const u32 row = element / matrix.n % matrix.m;
    const u32 column = element % matrix.n;
    const auto [lane, item] = layout.output(element / matrix.n / matrix.m, row, column);
    const u32 first = item * registers / layout.output_items();
    for (u32 offset = first; offset < first + std::max(registers / layout.output_items(), 1U); ++offset) {
      auto& [a, b] = factor_lanes_[{offset, lane}];
      a |= every_lane_like(row, matrix.wmma ? 16 : matrix.m);
      b |= every_lane_like(column, matrix.n);
    }
  }
}

Flow OperandFlow::flow(std::string_view role, const RegisterRange& range, u64 lanes, bool is_data) const {
  return {std::string(role) + isa::register_name(range, shape_), range, lanes & low_bits(shape_.lanes),
          is_data};
}

std::vector<Flow> OperandFlow::addresses(u64 lanes) const {
  std::vector<Flow> flows;
  for (const RegisterRange& range : sources_) {
    if (std::ranges::find(stored_, range) == stored_.end())
      flows.push_back(flow("address ", range, lanes, false));
  }
  return flows;
}

std::vector<Flow> OperandFlow::into_matrix_result(u32 offset, u64 lanes) const {
  std::array<u64, 2> sides{};
  for_each_bit(lanes, [&](u32 lane) {
    const auto& [a, b] = factor_lanes_.at({offset, lane});
    sides[0] |= a;
    sides[1] |= b;
  });
  std::vector<Flow> flows;
  for (u32 index = 0; index < factors_.size(); ++index) {
    constexpr std::array kRoles = {"A ", "B "};
    const bool is_side = index < 2 && factors_.size() > 1;
    flows.push_back(flow(is_side ? kRoles[index] : "", factors_[index], is_side ? sides[index] : ~u64{0}));
  }
  for (const RegisterRange& range : addend_) {
    Flow& addend = flows.emplace_back(flow("C ", range, lanes));
    if (range.count == instruction_.writes.front().count) addend.registers = {true, range.first + offset, 1};
  }
  return flows;
}

std::vector<Flow> OperandFlow::into_register(bool vector, u32 number, u64 lanes) const {
  const auto result = std::ranges::find_if(
      instruction_.writes, [&](const RegisterRange& range) { return range.overlaps({vector, number, 1}); });
  if (instruction_.pipe == Pipe::matrix) return into_matrix_result(number - result->first, lanes);
  const u64 source_lanes =
      instruction_.is(trait::kDpp | trait::kPermlane | trait::kReadLane | trait::kShuffle) ? ~u64{0} : lanes;
  std::vector<Flow> flows;
  if (instruction_.completion != isa::Completion::at_once) {
    flows = addresses(lanes);
    for (const RegisterRange& range : stored_) flows.push_back(flow("", range, source_lanes));
  } else {
    for (const Use& range : sources_) {
      Flow& source = flows.emplace_back(flow("", range, source_lanes, !range.has(Role::mask)));
      if (instruction_.is(trait::kWordwise) && range.vector && range.count == result->count)
        source.registers = {true, range.first + number - result->first, 1};
    }
  }
  if (vector && instruction_.is(trait::kInserts))
    flows.push_back(flow("the rest of ", {true, number, 1}, lanes));
  return flows;
}

std::vector<Flow> OperandFlow::into_memory(u32 word, u32 lane) const {
  std::vector<Flow> flows;
  for (const RegisterRange& range : stored_) {
    if (word < range.count) flows.push_back(flow("", {range.vector, range.first + word, 1}, u64{1} << lane));
    word -= range.count;
  }
  for (Flow& address : addresses(u64{1} << lane)) flows.push_back(std::move(address));
  return flows;
}

}  // namespace gfxsim::debug
