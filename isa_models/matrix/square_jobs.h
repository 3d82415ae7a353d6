// The inner loops of the quick matrix product. A square is a whole panel of A times a whole panel of B.
#pragma once

#include "isa_models/matrix/multiply.h"
#include "isa_models/matrix/packing.h"

namespace gfxsim::isa {

/// As the offset of C: it is all zeros.
constexpr u32 kZeroAddend = ~0U;

/// With AVX-512 a row of a square is one vector, so an element of A is worth loading only for two squares.
constexpr u32 kMostSquares = kHostWords / 8;

/// The byte offsets of A and of each square's B, for the consecutive rows that one turn of the inner loop
/// multiplies.
struct Link {
  u32 a;
  std::array<u32, kMostSquares> b;
};

/// Squares that share A, each from its rows of C through some links to its rows of D.
struct SquareJob {
  struct Rows {
    u32 c;
    u32 d;
    const u32* output;  // by row, what to add to both
  };

  std::array<Rows, kMostSquares> squares;
  u32 count;
  u32 links;
};

struct SquareJobs {
  /// A square joins an earlier one with the same A, if that has fewer than `most`.
  void add(SquareJob::Rows rows, std::span<const Link> own, u32 most);

  std::vector<SquareJob> jobs;
  std::vector<Link> links;  // each job's in turn
};

/// What the offsets of jobs and links count from.
struct SquareOrigins {
  const std::byte* a;
  const std::byte* b;
  const u32* c;  // null if every C is zeros
  u32* d;
  bool has_extreme_values = false;  // as the operands' notes say
};

/// How an instruction's squares are multiplied.
struct SquareRoutine {
  using Run = void (*)(Wave&, const SquareRoutine&, const SquareJobs&, const SquareOrigins&);

  /// `rows` are those of a panel, and with `scattered` they need not lie in order. Without a routine for all
  /// that, `run` is null.
  SquareRoutine(const MatrixShape& shape, Summation summation, FactorPacking packing, u32 rows,
                bool scattered);

  Run run = nullptr;
  u32 depth = 1;  // the rows of a link
  u32 most_squares = kMostSquares;
  u32 longest_chain = ~0U;  // of instructions
  u32 flushed_links = 0;    // after each of a job's first so many, the sums lose their denormals
  u32 sign_flips = 0;       // of B's bytes, so that just one factor is signed
};

/// A step like those of `multiply`, for scaled squares whose operands are packed in pairs.
void multiply_scaled_pairs(Wave& wave, const Step& step);

}  // namespace gfxsim::isa
