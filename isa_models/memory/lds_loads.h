// Quick loads from the LDS. One step can do several that have their form and their register of addresses in
// common, and then examines the addresses once.
#pragma once

#include "isa_models/step_list.h"

namespace gfxsim::isa {

enum class LoadForm : u8 {
  byte,
  half,
  word,
  two_words,
  four_words,
  high_half,  // and zeros below it
  only_low_half,
  only_high_half,
  both_halves,  // two loads, the upper from `high_offset`
};

struct LdsLoads {
  struct Load {
    u32 to;  // a row
    u32 offset;
    u32 high_offset = 0;
  };
  static constexpr u32 kMost = 32;

  LoadForm form;
  u32 addresses;  // a row, which no load may write unless it is the only one
  u32 count = 0;
  std::array<Load, kMost> loads;
  /// Does the same when a lane is out of range.
  std::vector<Step> plain;
};

constexpr u32 rows_of(LoadForm form) {
  return form == LoadForm::four_words ? 4 : form == LoadForm::two_words ? 2 : 1;
}

/// A listener is told of the first load alone, so observed steps have no more.
OwningStep load_from_lds(LdsLoads loads, u32 lanes);

}  // namespace gfxsim::isa
