// Matrix operands as the multiply wants them: panels of [k][16] values in the workspace, where the 16 are
// rows of A or columns of B. Values are f32, which holds every narrower format exactly, or f64.
#pragma once

#include <algorithm>
#include <vector>

#include "isa_models/instruction.h"
#include "isa_models/numbers/format.h"

namespace gfxsim::isa {

constexpr u32 kPanelWidth = 16;

struct Widening {
  static constexpr u16 kUnused = 0xffff;

  u32 items = 0;
  /// By item and group of 16 lanes: the row of 16 values that it fills, counted through all panels.
  std::vector<u16> rows;
  u32 flip = 0;               // sign bits, in each register that has one
  u32 first_bit = 0;          // of the first item
  u32 stored_k = 0;           // the rows of a panel
  u32 copies = 1;             // of the operand, in successive groups of 16 lanes
  Step::Run plain = nullptr;  // what a quick step falls back to

  u32 used_rows() const { return static_cast<u32>(rows.size() - std::ranges::count(rows, kUnused)); }
};

// These steps read the registers at `a`, and write the workspace at byte `d`. Their detail is a `Widening`.

Step::Run widen_values(Format format, bool flush_denormals);
/// Turns the 2-bit position of each stored element of A into the offset of its row in a panel of B.
void widen_sparse_indexes(Wave& wave, const Step& step);

}  // namespace gfxsim::isa
