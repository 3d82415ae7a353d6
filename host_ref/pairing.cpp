#include "host_ref/pairing.h"

#include <numeric>

namespace gfxsim::ref {

Pairings::Pairings(const Gemm& gemm, double unpaired, std::uint64_t seed)
    : negated_side_(gemm.b.tensor->type->has_sign() ? 1 : 0) {
  if (!gemm.a.tensor->type->has_sign() && !gemm.b.tensor->type->has_sign()) return;
  Index block = gemm.a.positions != nullptr ? 4 : 1;
  for (const Index scaled :
       {gemm.a.scales ? gemm.a.scales->block_columns : 1, gemm.b.scales ? gemm.b.scales->block_rows : 1}) {
    if (scaled >= gemm.k) continue;
    if (scaled > gemm.k / block * std::gcd(block, scaled)) return;
    block = std::lcm(block, scaled);
  }
  entries_.resize(std::max<std::size_t>(gemm.groups.size(), 1));
  for (Index entry = 0; entry < std::ssize(entries_); ++entry) {
    const double paired = static_cast<double>(gemm.sizes_of(entry)[2]) - unpaired;
    if (paired < 2 * static_cast<double>(block)) continue;
    // With an odd count, no fault that repeats at a power of two takes both of every pair.
    const Index most = static_cast<Index>(paired) / block / 2;
    const Index odd = most - (1 - most % 2);
    const auto turn = static_cast<Index>(Noise(seed, "pairing")({entry, 0, 0}, 0) % (odd / 3 + 1));
    const Index unpaired_blocks = (gemm.sizes_of(entry)[2] + block - 1) / block - 2 * odd;
    entries_[entry] = {unpaired_blocks / 2 * block, odd * block, (odd / 3 + turn) % odd * block};
  }
}

Pairing Pairings::of(Index batch, Index step) const {
  const Pairing& pairing = entries_[entries_.size() == 1 ? 0 : batch];
  return {pairing.start / step, pairing.half / step, pairing.rotation / step};
}

}  // namespace gfxsim::ref
