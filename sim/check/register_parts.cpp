#include "sim/check/register_parts.h"

#include <algorithm>

#include "isa_models/decode/syntax.h"
#include "sim/text.h"

namespace gfxsim::check {
namespace {

constexpr u32 kLowHalf = 0xffff;
constexpr u32 kHighHalf = 0xffff0000;

/// The half from which a store of 8 or 16 bits takes its data. For any other instruction, all bits.
u32 stored_bits(std::string_view mnemonic) {
  const bool stores = mentions(mnemonic, "_store_") || mnemonic.starts_with("ds_write_");
  if (!stores || mentions(mnemonic, "from_lds")) return ~0U;
  if (mentions(mnemonic, "d16_hi")) return kHighHalf;
  constexpr std::array kNarrow = {"_b8", "_b16", "_byte", "_short", "_format_d16_x", "_d16_format_x"};
  return std::ranges::any_of(kNarrow, [&](const char* end) { return mnemonic.ends_with(end); }) ? kLowHalf
                                                                                                : ~0U;
}

}  // namespace

u32 bits_used(const isa::Instruction& instruction, u32 number, const isa::KernelShape& shape) {
  const auto is_register = [&](const isa::RegisterRange& range) { return range.overlaps({true, number, 1}); };
  if (instruction.loaded_bits != ~0U && !instruction.writes.empty()) {
    const isa::RegisterRange& loaded = instruction.writes.back();
    const bool is_half = number == loaded.first + loaded.count - 1 && !shape.d16_clears_other_half &&
                         std::ranges::none_of(instruction.reads, is_register);
    return is_half ? instruction.loaded_bits : ~0U;
  }
  using Half = isa::Operand::Half;
  const std::size_t data = mentions(instruction.mnemonic, "buffer_") ? 0 : 1;
  u32 bits = 0;
  for (const isa::Syntax& syntax : isa::parse_instruction(instruction.text)) {
    for (std::size_t index = 0; index < syntax.operands.size(); ++index) {
      const isa::Operand& operand = syntax.operands[index];
      // Banks add a multiple of 256 to the number in the text.
      if (!operand.is_vector() || number % 256 - operand.index >= operand.count) continue;
      bits |= operand.half == Half::low    ? kLowHalf
              : operand.half == Half::high ? kHighHalf
              : index == data              ? stored_bits(instruction.mnemonic)
                                           : ~0U;
    }
  }
  return bits != 0 ? bits : ~0U;
}

bool may_use_halves(const isa::Instruction& instruction) {
  if (instruction.reads.empty() && instruction.writes.empty()) return false;
  return instruction.loaded_bits != ~0U || stored_bits(instruction.mnemonic) != ~0U ||
         mentions(instruction.text, ".l") || mentions(instruction.text, ".h");
}

bool keeps_part_of_result(const isa::Instruction& instruction) {
  const std::string_view text = instruction.text;
  const std::string_view destination = text.substr(0, text.find(','));
  return destination.ends_with(".l") || destination.ends_with(".h") || instruction.loaded_bits != ~0U ||
         mentions(text, "PRESERVE") || mentions(text, "v_writelane") || mentions(text, "_mixlo") ||
         mentions(text, "_mixhi") ||
         (mentions(text, "v_cvt_") && (mentions(text, "op_sel:") || mentions(text, "byte_sel:")));
}

}  // namespace gfxsim::check
