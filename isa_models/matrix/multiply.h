// The one routine behind every matrix instruction: widened A times widened B, added to C.
#pragma once

#include <array>
#include <vector>

#include "isa_models/host_vectors.h"
#include "isa_models/matrix/shape.h"
#include "isa_models/matrix/widen.h"

namespace gfxsim::isa {

/// A run of consecutive lanes of one register of D: part of one row of one block.
struct OutputRun {
  u32 output;  // from the first word of C, and of D
  u32 a;       // from the start of widened A: the row's first element
  u32 b;       // likewise, the first of the columns
};

enum class Summation : u8 {
  floats,
  flushing_floats,  // D loses its denormals
  scaled_floats,
  doubles,
  wrapping_integers,
  saturating_integers,
};

#if defined(__x86_64__) && !defined(__FMA__)
constexpr bool kHostHasFma = false;
#else
constexpr bool kHostHasFma = true;
#endif

// Enough independent sums to hide the host's FMA latency, in no more registers than it has.
constexpr u32 kTileRows = kHostWords / 2;

struct Product {
  /// Runs that share their columns.
  struct Tile {
    std::array<u32, kTileRows> output;
    std::array<u32, kTileRows> a;
    u32 b;
    u32 scale_a;  // what to add to `a`, and to `b`, to find their scales
    u32 scale_b;
  };

  /// A whole panel of A times a whole panel of B.
  struct Square {
    std::array<u32, kPanelWidth> output;  // by row
    u32 a;                                // the numbers of the panels
    u32 b;
  };

  /// `copies` is of A and B, each of which is then one panel.
  Product(const std::vector<OutputRun>& runs, const MatrixShape& shape, u32 copies, Summation summation);

  std::vector<Tile> tiles;
  /// The same product if the copies are equal, or nothing if it is not made of squares.
  std::vector<Square> squares;
  u32 copies;
  u32 k;  // counts A's stored elements
  u32 scale_block;
  Summation summation;
};

/// The workspace offsets of what a product needs besides A and B.
struct ProductExtras {
  const Product* product = nullptr;
  u32 sparse_indexes = 0;
  u32 scales_a = 0;
  u32 scales_b = 0;
};

/// The step reads C at row `c` and the workspace at bytes `a` and `b`, and writes D at row `d`, which is
/// C or does not overlap it. Its detail is a `ProductExtras`.
Step::Run multiply(Summation summation, u32 columns, bool sparse);

}  // namespace gfxsim::isa
