// Machine code to text, through LLVM.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "isa_models/target.h"

namespace gfxsim::isa {

struct Disassembly {
  std::string text;
  u32 size = 0;
  u32 first_word = 0;          // holds the 16-bit immediates, which the text spells symbolically
  bool is_misaligned = false;  // an operand of several registers starts where it may not
};

class Disassembler {
 public:
  Disassembler(const Target& target, u32 lanes);

  /// The instruction at the start of `code`, if LLVM knows it once its unused fields are reset.
  std::optional<Disassembly> disassemble(std::span<const std::byte> code) const;
  /// Whether the target has the opcode at the start of `code`, so that hardware may run what LLVM refuses.
  bool knows_opcode(std::span<const std::byte> code) const;

 private:
  const Target* target_;
  std::unique_ptr<void, void (*)(void*)> context_;
};

}  // namespace gfxsim::isa
