// What lowering records of an encoding, kept for its next use. Kernels repeat themselves and each other.
#pragma once

#include <llvm/ADT/StringMap.h>

#include "isa_models/decode/decoder.h"

namespace gfxsim::lint {

struct Decoded {
  /// It is decoded as if it lay here, so that a `target` of 0 is none.
  static constexpr u64 kAddress = u64{1} << 32;

  enum class Outcome : u8 { runs, traps, faults, unsupported };

  isa::Instruction instruction;  // without steps
  Outcome outcome = Outcome::runs;
  std::string reason;  // unless it runs
  u32 mode_after = 0;
};

/// For one thread.
class DecodedCache {
 public:
  /// The calling thread's own.
  static DecodedCache& of(const isa::KernelShape& shape);

  explicit DecodedCache(const isa::KernelShape& shape);

  /// The result lasts until the next call. `mode` has only the bits that choose registers or rules.
  const Decoded& decode(std::span<const std::byte> code, u32 mode);
  const isa::Disassembler& disassembler() const { return disassembler_; }

 private:
  Decoded decode_anew(std::span<const std::byte> code, u32 mode, bool& may_keep);

  isa::KernelShape shape_;
  isa::Disassembler disassembler_;
  isa::BlockState state_;
  llvm::StringMap<Decoded> known_;  // by the mode and then the bytes
  Decoded unkept_;
};

}  // namespace gfxsim::lint
