#include "isa_models/decode/decoder.h"

#include <algorithm>

#include "isa_models/decode/table.h"
#include "isa_models/errors.h"

namespace gfxsim::isa {
namespace {

/// A dual-issue half means what the instruction of the same name does.
const Rule* find_rule(std::string_view mnemonic) {
  constexpr std::string_view kDual = "v_dual_";
  return instruction_table().find(mnemonic.starts_with(kDual)
                                      ? "v_" + std::string(mnemonic.substr(kDual.size()))
                                      : std::string(mnemonic));
}

/// Both halves read before either writes. Banks are ignored here, which errs on the safe side.
bool second_may_read_first(const Syntax& first, const Syntax& second) {
  if (first.operands.empty()) return false;
  const RegisterRange written{true, first.operands.front().index, first.operands.front().count};
  return std::ranges::any_of(second.operands, [&](const Operand& operand) {
    return operand.is_vector() && written.overlaps({true, operand.index, operand.count});
  });
}

void lower(Lowering& lowering, const Syntax& syntax) {
  const Rule* rule = find_rule(syntax.mnemonic);
  if (rule == nullptr) throw Unsupported("the instruction " + syntax.mnemonic + " is not modelled");
  lowering.begin(syntax);
  (*rule)(lowering);
  lowering.end();
}

}  // namespace

void decode(const Disassembly& disassembly, const KernelShape& shape, BlockState& block,
            Instruction& instruction) {
  instruction.text = disassembly.text;
  instruction.size = disassembly.size;
  instruction.mnemonic = disassembly.text.substr(0, disassembly.text.find(' '));
  const std::vector<Syntax> operations = parse_instruction(disassembly.text);
  instruction.mnemonic = operations.front().mnemonic;
  const bool skips_vectors =
      bit(block.context.mode, mode::kSkipsVectors) && shape.target->has(Feature::gpr_indexing);
  if (skips_vectors && !instruction.mnemonic.starts_with("s_")) return;

  Lowering lowering(shape, block, instruction, disassembly.first_word);
  const bool dual = operations.size() == 2;
  lowering.holds_results = dual && second_may_read_first(operations[0], operations[1]);
  lower(lowering, operations[0]);
  if (dual) {
    lowering.holds_results = false;
    lower(lowering, operations[1]);
    lowering.emit_held();
  }
  for (const RegisterRange& written : instruction.writes) block.matrix_operands.forget(written);
}

bool is_modelled(std::string_view mnemonic) { return find_rule(mnemonic) != nullptr; }

}  // namespace gfxsim::isa
