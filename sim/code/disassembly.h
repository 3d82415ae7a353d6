// A kernel's code as text, from start to end.
#pragma once

#include "isa_models/decode/decoder.h"
#include "sim/code/loader.h"

namespace gfxsim {

struct KernelText {
  struct Line : isa::Disassembly {
    u64 address = 0;  // in the code object
  };

  /// Without what only fills the space up to the next kernel.
  std::vector<Line> lines;
  u64 undecodable_words = 0;  // data among the code, or bytes that the target does not know
};

KernelText disassemble(const LoadedKernel& kernel);

/// What lowering records of the instruction in the default context; if it fails, only its text, size and
/// mnemonic are sure to be set. Returns whether it is modelled, as a trap is too.
bool decode_line(const isa::Disassembly& line, const isa::KernelShape& shape, isa::Instruction& instruction);

}  // namespace gfxsim
