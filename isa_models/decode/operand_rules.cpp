#include "isa_models/decode/operand_rules.h"

#include <algorithm>

namespace gfxsim::isa {

const OperandRule kAlignedRegisters{
    "an operand of several registers is misaligned", "ISA guide, on register alignment",
    "start it at an even register, or at a multiple of 4 if it has more than two SGPRs"};

namespace {

constexpr OperandRule kEvenSyncOperand{"the VGPR of a global wave sync is odd",
                                       "CDNA 2 ISA guide, on VGPR alignment", "use an even register"};
constexpr OperandRule kConstantBus{
    "it reads more scalar registers and literals than the constant bus carries",
    "ISA guide, on the inputs of VALU instructions", "copy one of them to a VGPR first"};
constexpr OperandRule kDualWave32{"dual issue exists only in wave32", "ISA guide, on VOPD",
                                  "issue the two halves one after the other"};
constexpr OperandRule kDualBanks{"both halves read one bank of VGPRs through the same port",
                                 "ISA guide, on VOPD",
                                 "choose sources whose numbers differ modulo 4, or issue the halves apart"};
constexpr OperandRule kDualResults{"both halves write the same register", "CDNA 5 ISA guide, section 7.8.1",
                                   "give each its own destination"};
constexpr OperandRule kDualDependency{
    "the first half overwrites a source of the second",
    "the RDNA 4 guide forbids it, and RDNA 3's gives the second the old value", "swap the halves", false};
constexpr const char* kKeepApart = "give the result registers of its own; in inline assembly, with \"=&v\"";
constexpr OperandRule kMfmaAddend{"the result overlaps a part of C", "LLVM's assembler, in validateMFMA",
                                  "make C and the result the same registers, or keep them apart"};
constexpr OperandRule kWmmaAddend{"the result overlaps a part of C", "LLVM's constraints on WMMA",
                                  "make C and the result the same registers, or keep them apart"};
constexpr OperandRule kWmmaFactors{"the result overlaps A, B or the indexes",
                                   "RDNA 3 ISA guide, section 7.9; LLVM's constraints on WMMA", kKeepApart};
constexpr OperandRule kMfmaFactors{"the result overlaps A or B",
                                   "LLVM keeps them apart, and the ISA guide is silent", kKeepApart, false};
constexpr OperandRule kScaledConversion{"the result overlaps a source",
                                        "CDNA 5 ISA guide, on the scaled conversions", kKeepApart};
constexpr OperandRule kEarlyResult{"the result overlaps a source",
                                   "LLVM keeps them apart, and the ISA guide is silent", kKeepApart, false};

bool overlap(const Operand& one, const Operand& other) {
  return one.kind == other.kind && one.is_vector() &&
         RegisterRange{true, one.index, one.count}.overlaps({true, other.index, other.count});
}

/// Whether a source with that role shares a register with the first result.
bool result_overlaps(const Instruction& instruction, Role role, bool but_for_same_start = false) {
  if (instruction.writes.empty()) return false;
  const Use& result = instruction.writes.front();
  return std::ranges::any_of(instruction.reads, [&](const Use& read) {
    return read.has(role) && read.overlaps(result) && !(but_for_same_start && read.first == result.first);
  });
}

const OperandRule* check_matrix(const Instruction& instruction) {
  if (instruction.is(trait::kWmma)) {
    if (result_overlaps(instruction, Role::factor)) return &kWmmaFactors;
    return result_overlaps(instruction, Role::addend, true) ? &kWmmaAddend : nullptr;
  }
  // A result of four registers is written only once all sources are read.
  if (instruction.writes.front().count <= 4) return nullptr;
  if (result_overlaps(instruction, Role::addend, true)) return &kMfmaAddend;
  return result_overlaps(instruction, Role::factor) ? &kMfmaFactors : nullptr;
}

u32 count_scalar_values(std::span<const Syntax> operations, const Instruction& instruction) {
  bool has_literal = false;
  u32 count = 0;
  for (auto read = instruction.reads.begin(); read != instruction.reads.end(); ++read) {
    const auto is_counted = [&](const Use& use) {
      return !use.vector && use.first == read->first &&
             (use.has(Role::scalar_constant) || use.has(Role::mask) || use.has(Role::lane_select));
    };
    count += is_counted(*read) && std::none_of(instruction.reads.begin(), read, is_counted) ? 1 : 0;
  }
  for (const Syntax& operation : operations)
    has_literal |= std::ranges::count(operation.operands, Operand::Kind::literal, &Operand::kind) != 0;
  return count + (has_literal ? 1 : 0);
}

bool overloads_constant_bus(std::span<const Syntax> operations, const Instruction& instruction,
                            const Target& target) {
  const u32 values = count_scalar_values(operations, instruction);
  if (values < 2) return false;
  const Syntax& first = operations.front();
  if (!target.has(Feature::wave32)) {
    // M0 selects a lane by a path of its own.
    return !instruction.is(trait::kWriteLane) || first.operands.back().text != "m0";
  }
  const std::string_view name = first.mnemonic;
  return values > 2 || name.ends_with("rev_b64") || name.ends_with("rev_i64");
}

const OperandRule* check_dual(const Syntax& x, const Syntax& y, const KernelShape& shape, u32 first_word) {
  if (shape.lanes != 32) return &kDualWave32;
  if (overlap(x.operands.front(), y.operands.front())) return &kDualResults;
  const Generation generation = shape.target->generation;
  const bool has_three_sources = first_word >> 24 == 0xcf;
  // An accumulator goes through the third port, as the factor that follows the constant of fmamk does.
  const auto source = [&](const Syntax& half, u32 port) -> const Operand* {
    const bool accumulates =
        half.mnemonic.find("fmac") != std::string::npos || half.mnemonic.find("acc_") != std::string::npos;
    const u32 index = port == 2 && accumulates && !has_three_sources ? 0 : port + 1;
    return index < half.operands.size() && half.operands[index].is_vector() ? &half.operands[index] : nullptr;
  };
  const bool are_moves = x.mnemonic == "v_dual_mov_b32" && y.mnemonic == x.mnemonic;
  for (u32 port = 0; port < 3 && (generation == Generation::rdna3 || !are_moves); ++port) {
    const Operand* one = source(x, port);
    const Operand* other = source(y, port);
    if (one == nullptr || other == nullptr) continue;
    const bool is_shared =
        generation != Generation::rdna3 && one->index == other->index && one->count == other->count;
    const u32 banks = port == 2 && !has_three_sources ? 2 : 4;
    if (!is_shared && one->index % banks == other->index % banks) return &kDualBanks;
  }
  const auto is_overwritten = [&](const Operand& operand) { return overlap(x.operands.front(), operand); };
  return generation == Generation::rdna4 && shape.is_hand_written &&
                 std::ranges::any_of(y.operands, is_overwritten)
             ? &kDualDependency
             : nullptr;
}

const OperandRule* check_overlaps(const Syntax& syntax, const Instruction& instruction,
                                  const Target& target) {
  const std::string_view name = syntax.mnemonic;
  if (name.starts_with("v_cvt_scale") && target.generation == Generation::cdna5) {
    if (!result_overlaps(instruction, Role::source)) return nullptr;
    // The guide names only those that widen, whose result could overwrite what is still to be read.
    return name.starts_with("v_cvt_scale_") ? &kScaledConversion : &kEarlyResult;
  }
  const bool is_wide_mad = name == "v_mad_u64_u32" || name == "v_mad_i64_i32";
  if (is_wide_mad && target.has(Feature::mad_forwarding_bug)) {
    const auto& operands = syntax.operands;
    return overlap(operands[0], operands[2]) || overlap(operands[0], operands[3]) ? &kEarlyResult : nullptr;
  }
  const bool sums_quads = name.starts_with("v_qsad") || name.starts_with("v_mqsad");
  return sums_quads && result_overlaps(instruction, Role::source) ? &kEarlyResult : nullptr;
}

}  // namespace

const OperandRule* find_broken_rule(std::span<const Syntax> operations, const Instruction& instruction,
                                    const KernelShape& shape, u32 first_word) {
  const Target& target = *shape.target;
  const Syntax& first = operations.front();
  if (instruction.pipe == Pipe::matrix) return check_matrix(instruction);
  if (instruction.control == Control::global_sync && target.has(Feature::unified_accumulators)) {
    const bool is_odd =
        !first.operands.empty() && first.operands[0].is_vector() && first.operands[0].index % 2 != 0;
    return is_odd ? &kEvenSyncOperand : nullptr;
  }
  if (!instruction.is(trait::kValu)) return nullptr;
  if (overloads_constant_bus(operations, instruction, target)) return &kConstantBus;
  return operations.size() == 2 ? check_dual(first, operations.back(), shape, first_word)
                                : check_overlaps(first, instruction, target);
}

}  // namespace gfxsim::isa
