#include "isa_models/product_tiles.h"

#include <cmath>
#include <map>

#include "isa_models/numbers/half_pairs.h"
#include "isa_models/prefetcher.h"

namespace gfxsim::isa {
namespace {

// The workspace holds all slots of the first 16 lanes, then those of the next 16, so that the factors of one
// slice of lanes stay in the host's cache together. A step's `a` is the bytes of a slice.
constexpr u32 kSliceLanes = 16;
using Slice = Vector<f32, kSliceLanes>;

/// The sums of `Side` rows and columns: each row shares one factor of each product, and each column the
/// other.
template <u32 Side>
struct Tiles {
  struct Tile {
    std::array<u32, Side * Side> sums;
    u32 length;
  };

  std::vector<Tile> tiles;
  /// For each product of each tile, the byte offsets of the rows' factors and then of the columns'.
  std::vector<std::array<u32, 2 * Side>> factors;
};

struct Tiling {
  Tiles<2> pairs;
  Tiles<1> singles;
};

[[gnu::always_inline]] inline Slice fma(Slice a, Slice b, Slice c) {
#pragma GCC unroll 16
  for (u32 lane = 0; lane < kSliceLanes; ++lane) c[lane] = std::fma(a[lane], b[lane], c[lane]);
  return c;
}

template <u32 Side>
[[gnu::always_inline]] inline void multiply_tiles(const Tiles<Side>& tiles, u32* file,
                                                  const std::byte* slots) {
  const std::array<u32, 2 * Side>* factors = tiles.factors.data();
  for (const auto tile : tiles.tiles) {
    std::array<Slice, Side * Side> sums;
    for (u32 index = 0; index < Side * Side; ++index) sums[index] = load<Slice>(file + tile.sums[index]);
    const auto* end = factors + tile.length;
    do {
      for (u32 index = 0; index < Side * Side; ++index) {
        sums[index] = fma(load<Slice>(slots + (*factors)[index / Side]),
                          load<Slice>(slots + (*factors)[Side + index % Side]), sums[index]);
      }
    } while (++factors != end);
    for (u32 index = 0; index < Side * Side; ++index) store(file + tile.sums[index], sums[index]);
  }
}

void multiply(Wave& wave, const Step& step) {
  const auto& tiling = step.detail<Tiling>();
  const std::byte* slots = wave.matrix_workspace + workspace::kFactors;
  for (u32 first = 0; first < wave.lanes; first += kSliceLanes, slots += step.a) {
    for (u32 count = 0; count < 3; ++count) Prefetcher::of(wave).fetch_some();
    multiply_tiles(tiling.pairs, wave.vgpr + first, slots);
    multiply_tiles(tiling.singles, wave.vgpr + first, slots);
  }
}

template <u32 Lanes>
void save(Wave& wave, const Step& step) {
  const u32* file = wave.vgpr;
  std::byte* slots = wave.matrix_workspace + workspace::kFactors;
  const std::size_t slice_bytes = step.a;
  for (const SavedFactor factor : step.detail<std::vector<SavedFactor>>()) {
    const u32* from = file + factor.row;
    const auto to = [&](u32 first) {
      return reinterpret_cast<f32*>(slots + factor.slot * sizeof(Slice) + first / kSliceLanes * slice_bytes);
    };
    if (factor.halves) {
      for (u32 first = 0; first < Lanes; first += kSliceLanes)
        widen_half_pairs<kSliceLanes>(from + first, to(first), to(first) + kSliceLanes);
    } else {
      for (u32 first = 0; first < Lanes; first += kSliceLanes) store(to(first), load<Slice>(from + first));
    }
  }
}

/// An odd count of slots keeps the slices from sharing sets of the cache.
u32 slice_bytes(u32 slots) { return (slots | 1) * sizeof(Slice); }

/// A compiler swaps factors freely. This puts each slot always on the same side, where that can be done.
void orient(std::vector<ProductChain>& chains, u32 slots) {
  std::vector<std::vector<u32>> partners(slots);
  for (const ProductChain& chain : chains) {
    for (const auto [one, other] : chain.products) {
      partners[one].push_back(other);
      partners[other].push_back(one);
    }
  }
  std::vector<i32> sides(slots);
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

template <u32 Side>
void add_tile(Tiles<Side>& tiles, const std::array<const ProductChain*, Side * Side>& chains) {
  auto& tile = tiles.tiles.emplace_back();
  tile.length = static_cast<u32>(chains[0]->products.size());
  for (u32 index = 0; index < Side * Side; ++index) tile.sums[index] = chains[index]->row;
  for (u32 product = 0; product < tile.length; ++product) {
    auto& factors = tiles.factors.emplace_back();
    for (u32 index = 0; index < Side; ++index) {
      factors[index] = chains[index * Side]->products[product][0] * sizeof(Slice);
      factors[Side + index] = chains[index]->products[product][1] * sizeof(Slice);
    }
  }
}

Tiling make_tiles(const std::vector<ProductChain>& chains) {
  Tiling tiling;
  std::map<std::vector<u32>, u32> numbers;
  const auto number_of = [&](const ProductChain& chain, u32 side) {
    std::vector<u32> factors;
    factors.reserve(chain.products.size());
    for (const auto& product : chain.products) factors.push_back(product[side]);
    return numbers.try_emplace(factors, numbers.size()).first->second;
  };
  // Chains with the same left factors make a row, and those with the same right factors a column.
  std::map<u32, std::map<u32, const ProductChain*>> rows;
  for (const ProductChain& chain : chains) {
    if (!rows[number_of(chain, 0)].try_emplace(number_of(chain, 1), &chain).second)
      add_tile<1>(tiling.singles, {&chain});
  }
  for (auto upper = rows.begin(); upper != rows.end(); ++upper) {
    for (auto lower = std::next(upper); lower != rows.end() && upper->second.size() >= 2; ++lower) {
      std::vector<u32> shared;
      for (const auto& [column, chain] : upper->second) {
        if (lower->second.contains(column)) shared.push_back(column);
      }
      for (std::size_t at = 0; at + 1 < shared.size(); at += 2) {
        const auto take = [&](auto row, std::size_t index) {
          return row->second.extract(shared[index]).mapped();
        };
        add_tile<2>(tiling.pairs,
                    {take(upper, at), take(upper, at + 1), take(lower, at), take(lower, at + 1)});
      }
    }
    for (const auto& [column, chain] : upper->second) add_tile<1>(tiling.singles, {chain});
  }
  return tiling;
}

template <class Detail>
OwningStep own(Step::Run run, u32 slots, Detail detail) {
  auto owned = std::make_shared<const Detail>(std::move(detail));
  return {{.run = run, .a = slice_bytes(slots), .imm = std::bit_cast<u64>(owned.get())}, owned};
}

}  // namespace

u32 most_factor_slots(u32 lanes) { return workspace::kFactorBytes / (lanes * sizeof(f32)) - 1; }

OwningStep save_factors(std::vector<SavedFactor> factors, u32 slots, u32 lanes) {
  return own(lanes == 32 ? save<32> : save<64>, slots, std::move(factors));
}

OwningStep multiply_chains(std::vector<ProductChain> chains, u32 slots) {
  orient(chains, slots);
  return own(multiply, slots, make_tiles(chains));
}

}  // namespace gfxsim::isa
