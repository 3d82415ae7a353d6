// Loads that hand each lane a column of what the lanes read as rows.
#pragma once

#include "isa_models/memory/addressing.h"

namespace gfxsim::isa {

/// Every lane reads `bytes`, and element `n` of lane `l`'s result is element `l % elements` of what
/// lane `source_lane(l, n)` read.
struct Transposition {
  u32 bytes;
  u32 element_bits;
  u32 (*source_lane)(u32 lane, u32 element);
};

// CDNA 4 transposes within each 16 lanes, which share a row between them where it is longer than a lane's
// read.
inline constexpr Transposition kCdnaTranspose16{
    8, 16, [](u32 lane, u32 n) { return (lane & ~15U) + lane % 16 / 4 + 4 * n; }};
inline constexpr Transposition kCdnaTranspose8{
    8, 8, [](u32 lane, u32 n) { return (lane & ~15U) + lane % 16 / 8 + 2 * n; }};
inline constexpr Transposition kCdnaTranspose6{12, 6, [](u32 lane, u32 n) { return (lane & ~15U) + n; }};
inline constexpr Transposition kCdnaTranspose4{8, 4, kCdnaTranspose6.source_lane};

// The WMMA forms, from the figure in section 10.9.2 of the CDNA 5 ISA guide.
inline constexpr Transposition kWmmaTranspose16{16, 16, [](u32 lane, u32 n) { return (lane & ~7U) + n; }};
inline constexpr Transposition kWmmaTranspose8{
    8, 8, [](u32 lane, u32 n) { return (lane & 16) + (lane & 8) / 2 + n % 4 + n / 4 * 8; }};
inline constexpr Transposition kWmmaTranspose6{
    12, 6, [](u32 lane, u32 n) { return (lane & 16) / 4 + n % 4 + n / 4 * 8; }};
inline constexpr Transposition kWmmaTranspose4{
    8, 4, [](u32 lane, u32 n) { return (lane & 16) / 2 + n % 8 + n / 8 * 16; }};

/// Loads into the first operand. EXEC is ignored, unless it is zero.
void lower_transposing_load(Lowering& lowering, Addressing addressing, const Transposition& transposition);
/// Puts a quick step in the place of the instruction's steps from `first` on, which do that from the LDS.
void fuse_transposing_load(Lowering& lowering, std::size_t first, const Addressing& source,
                           const Transposition& transposition);

}  // namespace gfxsim::isa
