// Within a block, a matrix operand is widened once however many instructions use it. This keeps track,
// at decode, of what the workspace will hold when each instruction runs.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "isa_models/instruction.h"

namespace gfxsim::isa {

class OperandCache {
 public:
  struct Place {
    u32 offset;  // into `Wave::matrix_workspace`
    bool filled;
  };

  /// The place for the operand that `recipe` makes from `sources`. The least recently used give way, and
  /// the workspace has room for many times what one instruction needs.
  Place find_or_place(const std::string& recipe, std::vector<RegisterRange> sources, u32 bytes);
  void forget(const RegisterRange& written);

 private:
  struct Entry {
    std::string recipe;  // empty once a source has been written
    std::vector<RegisterRange> sources;
    u32 offset;
    u32 bytes;
  };

  std::vector<Entry> entries_;  // the most recently used last
};

}  // namespace gfxsim::isa
