// Where the address that starts at an s_getpc ends up. Long branches and calls are made that way.
#pragma once

#include "isa_models/decode/disassembler.h"
#include "isa_models/instruction.h"
#include "sim/code/code_object.h"

namespace gfxsim::lint {

struct ComputedAddress {
  u64 address = 0;
  u32 slot = 0;  // of the pair that holds it
  /// The jump or call that takes it at once, if any.
  std::optional<u64> used_at;
  bool is_called = false;
  /// The branches on the way there whose conditions are known, and whether each is taken.
  std::vector<std::pair<u64, bool>> decided;
};

/// Runs the scalar instructions from the s_getpc at `pc` on, as far as they need nothing but constants.
std::optional<ComputedAddress> compute_address(const CodeObject& object, u64 pc,
                                               const isa::Disassembler& disassembler,
                                               const isa::KernelShape& shape);

}  // namespace gfxsim::lint
