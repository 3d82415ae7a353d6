#include "isa_models/quick/product_tiles.h"

#include <algorithm>
#include <map>

#include "isa_models/numbers/half_pairs.h"
#include "isa_models/numbers/multiply_add.h"
#include "isa_models/prefetcher.h"

namespace gfxsim::isa {
namespace {

// The workspace holds all slots of the first slice of lanes, then those of the next, so that the factors of
// one slice stay in the host's cache together. A step's `a` is the bytes of a slice, and `b` the lanes.
constexpr u32 kSliceLanes = kHostWords;
using Slice = Vector<f32, kSliceLanes>;

/// Each row of sums shares the left factors of its products, and each column the right ones.
template <u32 Rows, u32 Columns>
struct Tile {
  std::array<u32, Rows * Columns> sums;
  std::array<u32, Rows + Columns> factors;  // the byte offset of the first of each row, and of each column
  u32 bytes;                                // from there to the end
};

struct Tiling {
  std::vector<Tile<4, 4>> huge;  // only where the host has 32 registers
  std::vector<Tile<4, 2>> large;
  std::vector<Tile<2, 2>> small;
  std::vector<Tile<1, 1>> single;
};

template <u32 Rows, u32 Columns>
[[gnu::always_inline]] inline void multiply_tiles(const std::vector<Tile<Rows, Columns>>& tiles, u32* file,
                                                  const std::byte* slots, Prefetcher& prefetcher) {
  for (const Tile<Rows, Columns>& tile : tiles) {
    prefetcher.fetch_some();
    std::array<Slice, Rows * Columns> sums;
    for (u32 index = 0; index < sums.size(); ++index) sums[index] = load<Slice>(file + tile.sums[index]);
    const std::array<u32, Rows + Columns> factors = tile.factors;
#pragma GCC unroll 2
    for (const std::byte *next = slots, *end = slots + tile.bytes; next != end; next += sizeof(Slice)) {
#pragma GCC unroll 16
      for (u32 index = 0; index < sums.size(); ++index) {
        sums[index] = fused_multiply_add(load<Slice>(next + factors[index / Columns]),
                                         load<Slice>(next + factors[Rows + index % Columns]), sums[index]);
      }
    }
    for (u32 index = 0; index < sums.size(); ++index) store(file + tile.sums[index], sums[index]);
  }
}

void multiply_slices(Wave& wave, const Step& step) {
  const auto& tiling = step.detail<Tiling>();
  const std::byte* slots = wave.matrix_workspace + workspace::kFactors;
  for (u32 first = 0; first < step.b; first += kSliceLanes, slots += step.a) {
    if constexpr (kHostWords == 16)
      multiply_tiles(tiling.huge, wave.vgpr + first, slots, Prefetcher::of(wave));
    multiply_tiles(tiling.large, wave.vgpr + first, slots, Prefetcher::of(wave));
    multiply_tiles(tiling.small, wave.vgpr + first, slots, Prefetcher::of(wave));
    multiply_tiles(tiling.single, wave.vgpr + first, slots, Prefetcher::of(wave));
  }
}

/// A row, and the byte offset of its slot or of its halves' slots.
struct Copy {
  u32 row;
  u32 low;
  u32 high;
};

struct Copies {
  std::vector<Copy> whole;
  std::vector<Copy> halves;
};

template <u32 Lanes>
void save_factors(Wave& wave, const Step& step) {
  const auto& copies = step.detail<Copies>();
  const u32* file = wave.vgpr;
  std::byte* slots = wave.matrix_workspace + workspace::kFactors;
  const std::size_t slice_bytes = step.a;
  const auto place = [&](u32 offset, u32 first) {
    return reinterpret_cast<f32*>(slots + first / kSliceLanes * slice_bytes + offset);
  };
  for (const Copy copy : copies.whole) {
    for (u32 first = 0; first < Lanes; first += kSliceLanes)
      store(place(copy.low, first), load<Slice>(file + copy.row + first));
  }
  for (const Copy copy : copies.halves) {
#pragma GCC unroll 8
    for (u32 first = 0; first < Lanes; first += kSliceLanes)
      widen_half_pairs<kSliceLanes>(file + copy.row + first, place(copy.low, first), place(copy.high, first));
  }
}

/// One more slot takes halves that nothing needs. An odd count of lines keeps the slices from sharing sets of
/// the cache.
u32 slice_bytes(u32 slots) { return ((slots * sizeof(Slice) / 64 + 1) | 1) * 64; }

/// A compiler swaps factors freely. This puts each on the same side, where that can be done.
void orient(std::vector<ProductChain>& chains, u32 factors) {
  std::vector<std::vector<u32>> partners(factors);
  for (const ProductChain& chain : chains) {
    for (const auto [one, other] : chain.products) {
      partners[one].push_back(other);
      partners[other].push_back(one);
    }
  }
  std::vector<i32> sides(factors);
  for (ProductChain& chain : chains) {
    for (auto& [left, right] : chain.products) {
      std::vector<u32> reached;
      if (sides[left] == 0) {
        sides[left] = 1;
        reached = {left};
      }
      for (std::size_t next = 0; next < reached.size(); ++next) {
        for (const u32 partner : partners[reached[next]]) {
          if (sides[partner] != 0) continue;
          sides[partner] = -sides[reached[next]];
          reached.push_back(partner);
        }
      }
      if (sides[left] < 0) std::swap(left, right);
    }
  }
}

/// The registers of the sums that are in no tile yet, by the byte offsets of their left and right factors.
using Grid = std::map<u32, std::map<u32, u32>>;

/// Takes tiles from each `Rows` rows in turn that have columns in common.
template <u32 Rows, u32 Columns>
void take_tiles(Grid& grid, const std::map<u32, u32>& bytes, std::vector<Tile<Rows, Columns>>& tiles) {
  for (auto top = grid.begin(); top != grid.end(); ++top) {
    std::vector<Grid::iterator> rows = {top};
    std::map<u32, u32> shared = top->second;
    for (auto other = std::next(top); other != grid.end() && rows.size() < Rows; ++other) {
      std::map<u32, u32> fewer = shared;
      std::erase_if(fewer, [&](const auto& column) { return !other->second.contains(column.first); });
      if (fewer.size() < Columns) continue;
      shared = std::move(fewer);
      rows.push_back(other);
    }
    while (rows.size() == Rows && shared.size() >= Columns) {
      Tile<Rows, Columns>& tile = tiles.emplace_back();
      tile.bytes = bytes.at(top->first);
      for (u32 column = 0; column < Columns; ++column) {
        const u32 right = tile.factors[Rows + column] = shared.extract(shared.begin()).key();
        for (u32 row = 0; row < Rows; ++row) {
          tile.factors[row] = rows[row]->first;
          tile.sums[row * Columns + column] = rows[row]->second.extract(right).mapped();
        }
      }
    }
  }
}

}  // namespace

u32 slice_lanes() { return kSliceLanes; }

u32 most_factor_slots(u32 lanes) { return workspace::kFactorBytes / (lanes * sizeof(f32)) - 4; }

ProductTiles::ProductTiles(std::vector<ProductChain> chains, u32 factors, u32 lanes)
    : lanes_(lanes), slots_by_factor_(factors) {
  orient(chains, factors);
  std::map<std::vector<u32>, u32> offsets;
  std::map<u32, u32> bytes;
  const auto offset_of = [&](const ProductChain& chain, u32 side) {
    std::vector<u32> sequence;
    sequence.reserve(chain.products.size());
    for (const auto& product : chain.products) sequence.push_back(product[side]);
    const auto [found, is_new] = offsets.try_emplace(sequence, slots_ * sizeof(Slice));
    for (std::size_t at = 0; is_new && at < sequence.size(); ++at)
      slots_by_factor_[sequence[at]].push_back(slots_++);
    bytes[found->second] = low_word(sequence.size() * sizeof(Slice));
    return found->second;
  };
  Tiling tiling;
  Grid grid;
  for (const ProductChain& chain : chains) {
    const u32 left = offset_of(chain, 0);
    const u32 right = offset_of(chain, 1);
    if (!grid[left].try_emplace(right, chain.row).second)
      tiling.single.push_back({{chain.row}, {left, right}, bytes[left]});
  }
  if constexpr (kHostWords == 16) take_tiles(grid, bytes, tiling.huge);
  take_tiles(grid, bytes, tiling.large);
  take_tiles(grid, bytes, tiling.small);
  take_tiles(grid, bytes, tiling.single);
  multiply_ = with_detail({.run = multiply_slices, .a = slice_bytes(slots_), .b = lanes}, std::move(tiling));
}

OwningStep ProductTiles::save(std::span<const SavedFactor> factors) const {
  Copies copies;
  for (const SavedFactor& factor : factors) {
    const std::vector<u32>& lows = slots_by_factor_[factor.number];
    const std::vector<u32>& highs = slots_by_factor_[factor.number + (factor.halves ? 1 : 0)];
    for (std::size_t at = 0; at < std::max(lows.size(), highs.size()); ++at) {
      const auto offset = [&](const std::vector<u32>& slots) {
        return low_word((at < slots.size() ? slots[at] : slots_) * sizeof(Slice));
      };
      (factor.halves ? copies.halves : copies.whole).push_back({factor.row, offset(lows), offset(highs)});
    }
  }
  return with_detail({.run = lanes_ == 32 ? save_factors<32> : save_factors<64>, .a = slice_bytes(slots_)},
                     std::move(copies));
}

}  // namespace gfxsim::isa
