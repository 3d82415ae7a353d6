// Several loads from the LDS in which each lane's words all lie in one aligned line of 64 bytes, as they do
// in a swizzled row of a tile. The host loads each lane's line once, and transposes what it picks from them.
#pragma once

#include "isa_models/host_vectors.h"
#include "isa_models/step_list.h"

namespace gfxsim::isa {

struct LdsLineLoads {
  /// Otherwise the host's vectors are shorter than a line.
  static constexpr bool kAvailable = kHostWords == 16;
  static constexpr u32 kLineBytes = 64;
  static constexpr u32 kWords = 8;

  struct Word {
    u32 addresses;  // a row, which no word is loaded to
    u32 offset;
    u32 to;
  };

  std::array<Word, kWords> words;
  /// Does the same for any other addresses.
  std::vector<OwningStep> otherwise;
};

/// For unobserved runs.
OwningStep load_lds_lines(LdsLineLoads loads, u32 lanes);

}  // namespace gfxsim::isa
