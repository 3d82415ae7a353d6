// Makes most products of a long sum cancel, so that the result is small and its rounding hides nothing.
#pragma once

#include <algorithm>

#include "host_ref/gemm.h"

namespace gfxsim::ref {

/// From `start` on, `half` of k are followed by as many mirrors, each of which has the negated product of one
/// of them. The rest is unpaired, and makes the result. It lies at both ends, so that split sums share it.
struct Pairing {
  Index start = 0;
  Index half = 0;
  Index rotation = 0;

  Index end() const { return start + 2 * half; }
  bool is_mirror(Index l) const { return l >= start + half && l < end(); }
  /// The k whose values `l` takes.
  Index source(Index l) const { return is_mirror(l) ? start + (l - start + rotation) % half : l; }
};

/// The pairing of each batch entry.
class Pairings {
 public:
  /// Pairs nothing.
  Pairings() = default;
  /// Leaves at least `unpaired` of k. It pairs whole blocks of scales and whole groups of a sparse A.
  Pairings(const Gemm& gemm, double unpaired, std::uint64_t seed);

  /// For a tensor that has one element for every `step` of k.
  Pairing of(Index batch, Index step = 1) const;
  /// The operand whose mirrors are negated: 0 for A, and 1 for B.
  std::size_t negated_side() const { return negated_side_; }

 private:
  std::vector<Pairing> entries_{1};
  std::size_t negated_side_ = 1;
};

/// Values of A or B, or of their scales, from `value_at(batch, line, source, is_mirror, part)`. A line is a
/// row of A or a column of B.
template <class ValueAt>
Values by_source(const Pairings& pairings, Axis k_axis, Index step, const ValueAt& value_at) {
  return [=](const Line& line, int part, double* out) {
    const Pairing pairing = pairings.of(line.start[kBatch], step);
    const Index first = line.start[k_axis];
    const Index across = line.start[k_axis == kRow ? kColumn : kRow];
    // Along k, a line is made of at most four runs in which the source advances by one.
    for (Index done = 0; done < line.length;) {
      const Index source = pairing.source(first + done);
      const bool is_mirror = pairing.is_mirror(first + done);
      Index length = line.length - done;
      if (const Index mirrors = pairing.start + pairing.half; line.axis == k_axis && source < mirrors)
        length = std::min({length, mirrors - source, pairing.end() - first - done});
      const auto fill = [&, batch = line.start[kBatch]](Index across_step,
                                                        Index source_step) __attribute__((always_inline)) {
#pragma omp simd
        for (Index index = 0; index < length; ++index) {
          out[done + index] =
              value_at(batch, across + index * across_step, source + index * source_step, is_mirror, part);
        }
      };
      line.axis == k_axis ? fill(0, 1) : fill(1, 0);
      done += length;
    }
  };
}

}  // namespace gfxsim::ref
