#include "isa_models/decode/decoder.h"

#include <algorithm>

#include "isa_models/decode/operand_rules.h"
#include "isa_models/decode/table.h"
#include "isa_models/errors.h"

namespace gfxsim::isa {
namespace {

/// A dual-issue half means what the instruction of the same name does.
const TableRow* find_row(std::string_view mnemonic) {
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

const TableRow& row_of(const Syntax& syntax) {
  const TableRow* row = find_row(syntax.mnemonic);
  if (row == nullptr) throw Unsupported("the instruction " + syntax.mnemonic + " is not modelled");
  return *row;
}

void note_comparison(const Syntax& syntax, Instruction& instruction) {
  const auto is_named = [&](const char* part) { return syntax.mnemonic.find(part) != std::string::npos; };
  if (std::ranges::none_of(std::array{"_cmp_", "_cmpx_", "_cmpk_", "min", "max", "_med3", "_cvt"},
                           is_named) &&
      std::ranges::count(syntax.modifiers, "clamp", &Modifier::name) == 0)
    return;
  instruction.traits |= trait::kCompares;
  if (const auto constant = std::ranges::find_if(syntax.operands, &Operand::is_constant);
      constant != syntax.operands.end()) {
    instruction.compared_constant = constant->kind == Operand::Kind::real
                                        ? std::bit_cast<u32>(static_cast<f32>(constant->real))
                                        : low_word(constant->value);
  }
}

ExecChange exec_change_of(const Syntax& syntax, const Instruction& instruction) {
  const auto is_exec = [](const Use& use) { return use.overlaps({false, slot::kExec, 2}); };
  if (std::ranges::none_of(instruction.writes, is_exec)) return ExecChange::none;
  const std::string_view name = syntax.mnemonic;
  if (name.starts_with("v_cmpx") || name.starts_with("s_and") || name.starts_with("s_xor"))
    return ExecChange::narrows;
  const bool sets_all = name.starts_with("s_mov_") && syntax.operands.back().value == ~u64{0};
  return sets_all || name.starts_with("s_or") ? ExecChange::widens : ExecChange::replaces;
}

void lower(Lowering& lowering, const Syntax& syntax, const TableRow& row) {
  note_comparison(syntax, lowering.instruction());
  lowering.instruction().flops += 2 * row.products * lowering.lanes();
  lowering.begin(syntax);
  row.rule(lowering);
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
  if (skips_vectors && !instruction.mnemonic.starts_with("s_")) {
    instruction.traits = trait::kSkipped;
    return;
  }
  if (disassembly.is_misaligned) {
    instruction.broken_rule = &kAlignedRegisters;
    throw Fault(kAlignedRegisters.breach);
  }

  Lowering lowering(shape, block, instruction, disassembly.first_word);
  const bool dual = operations.size() == 2;
  lowering.holds_results = dual && second_may_read_first(operations[0], operations[1]);
  lowering.runs_on(Pipe::control);
  const TableRow& row = row_of(operations[0]);
  instruction.row = row.number;
  instruction.traits |= row.traits | (dual ? trait::kDual : 0);
  instruction.control = row.control;
  instruction.rate = dual ? Rate::plain : row.rate;
  instruction.integer_op = row.integer_op;
  lower(lowering, operations[0], row);
  if (row.integer_op != IntegerOp::none) lowering.note_integer_sources(row.third_source);
  if (dual) {
    lowering.holds_results = false;
    lower(lowering, operations[1], row_of(operations[1]));
    lowering.emit_held();
  }
  instruction.exec_change = exec_change_of(operations[0], instruction);
  instruction.broken_rule = find_broken_rule(operations, instruction, shape, disassembly.first_word);
  for (const RegisterRange& written : instruction.writes) block.matrix_operands.forget(written);
}

bool is_modelled(std::string_view mnemonic) { return find_row(mnemonic) != nullptr; }

bool is_padding(const Disassembly& line) {
  return line.text == "s_nop 0" || line.text == "s_code_end" || line.first_word == 0;
}

bool may_be_prefix(const Disassembly& line) { return line.text.find("_ld_scale") != std::string::npos; }

bool stays_in_workgroup(const Disassembly& line) {
  return line.text.starts_with("v_") || (line.text.starts_with("ds_") && !line.text.starts_with("ds_gws_"));
}

}  // namespace gfxsim::isa
