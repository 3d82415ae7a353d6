// Assertions on a kernel's code and resources, which need no run.
#pragma once

#include "sim/code/loader.h"

namespace gfxsim {

struct GateOutcome {
  std::string gate;  // as the command line spells it
  bool passed = false;
  std::string message;
};

/// A pattern is a shell's, of a mnemonic, or with a space in it of a whole instruction. `|` parts
/// alternatives.
struct InstructionGates {
  std::vector<std::string> expected;
  std::vector<std::string> forbidden;

  /// Throws `InputError` for a pattern that no instruction could match, which would pass `--forbid` unseen.
  std::vector<GateOutcome> apply(const LoadedKernel& kernel) const;
};

}  // namespace gfxsim
