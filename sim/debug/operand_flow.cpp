#include "sim/debug/operand_flow.h"
#include "sim/check/register_parts.h"

#include <algorithm>

#include "isa_models/decode/syntax.h"
#include "isa_models/matrix/layout.h"
#include "isa_models/register_names.h"
#include "sim/check/hazards/facts.h"
#include "sim/debug/history.h"
#include "sim/text.h"

namespace gfxsim::debug {
namespace {

using isa::Pipe;
using isa::RegisterRange;

void add_once(std::vector<RegisterRange>& ranges, const RegisterRange& range) {
  if (std::ranges::find(ranges, range) == ranges.end()) ranges.push_back(range);
}

u64 every_lane_like(u32 lane, u32 period) { return ~u64{0} / low_bits(period) << lane % period; }

}  // namespace

OperandFlow::OperandFlow(const isa::Instruction& instruction, const isa::KernelShape& shape)
    : instruction_(instruction), shape_(shape) {
  for (const RegisterRange& range : instruction.reads) {
    if (range.vector || range.first != isa::slot::kExec || mentions(instruction.text, "exec"))
      add_once(sources_, range);
  }
  constexpr std::array kCrossing = {"row_mask", "dpp8",     "permlane",     "permute",
                                    "swizzle",  "readlane", "readfirstlane"};
  crosses_lanes_ =
      std::ranges::any_of(kCrossing, [&](const char* part) { return mentions(instruction.text, part); });
  if (instruction.pipe == Pipe::matrix) read_matrix();
  if (instruction.pipe == Pipe::vector_memory || instruction.pipe == Pipe::lds ||
      instruction.pipe == Pipe::scalar_memory)
    read_stored_operands();
}

void OperandFlow::read_matrix() {
  const hazards::Facts facts = hazards::facts_of(instruction_, shape_);
  for (const hazards::Use& use : facts.in(hazards::Role::factor)) add_once(factors_, use.range);
  for (const hazards::Use& use : facts.in(hazards::Role::addend)) addend_.push_back(use.range);
  for (const RegisterRange& scales : sources_) {
    if (std::ranges::find(addend_, scales) == addend_.end()) add_once(factors_, scales);
  }
  const auto& matrix =
      *std::ranges::find(isa::all_matrix_shapes(), instruction_.mnemonic, &isa::MatrixShape::mnemonic);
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

void OperandFlow::read_stored_operands() {
  const std::string& name = instruction_.mnemonic;
  const bool loads = mentions(name, "_load") || name.starts_with("ds_read");
  if (loads || mentions(name, "_from_lds")) return;
  const std::vector<isa::Operand> operands = isa::parse_instruction(instruction_.text).front().operands;
  const bool data_first = name.starts_with("s_") || mentions(name, "buffer_") || mentions(name, "addtid");
  // The address stands between a result and the data.
  const std::size_t first =
      data_first ? 0 : (instruction_.writes.empty() ? 0 : 1) + (mentions(name, "swizzle") ? 0 : 1);
  const std::size_t end =
      instruction_.pipe == Pipe::lds ? operands.size() : std::min(first + 1, operands.size());
  for (std::size_t index = first; index < end; ++index) {
    const isa::Operand& operand = operands[index];
    const u32 number =
        operand.index + (operand.kind == isa::Operand::Kind::agpr ? shape_.first_accumulator : 0);
    const auto found = std::find_if(sources_.rbegin(), sources_.rend(), [&](const RegisterRange& range) {
      return range.vector == operand.is_vector() && range.count == operand.count &&
             (range.first - number) % 256 == 0;
    });
    if (found != sources_.rend()) stored_.push_back(*found);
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
  const u64 source_lanes = crosses_lanes_ ? ~u64{0} : lanes;
  std::vector<Flow> flows;
  if (instruction_.completion != isa::Completion::at_once) {
    flows = addresses(lanes);
    for (const RegisterRange& range : stored_) flows.push_back(flow("", range, source_lanes));
  } else {
    // A pair of f32 operations, of which only one counts, unless OP_SEL crosses them.
    const bool by_word = instruction_.mnemonic.starts_with("v_pk_") &&
                         !mentions(instruction_.text, "op_sel") &&
                         !instruction_.mnemonic.starts_with("v_pk_mov");
    const bool selects = mentions(instruction_.text, "cndmask");
    for (const RegisterRange& range : sources_) {
      Flow& source = flows.emplace_back(flow("", range, source_lanes, range.vector || !selects));
      if (by_word && range.vector && range.count == result->count)
        source.registers = {true, range.first + number - result->first, 1};
    }
  }
  if (vector && check::keeps_part_of_result(instruction_))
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
