// Reading and writing matrix elements in a bare wave. Values are encoded by host_ref, not by the simulator.
#pragma once

#include <random>
#include <string>

#include "isa_models/matrix/shape.h"
#include "tests/support/bare_wave.h"

namespace gfxsim::test {

// The first register of each operand.
constexpr u32 kA = 0;
constexpr u32 kB = 16;
constexpr u32 kC = 32;
constexpr u32 kD = 64;
constexpr u32 kIndex = 96;
constexpr u32 kScaleA = 98;
constexpr u32 kScaleB = 100;

/// Bits of one lane, counted through consecutive registers.
struct Bits {
  u32 lane;
  u32 first;
  u32 width;
};

u64 read_bits(const BareWave& bench, u32 first_register, Bits bits);
void write_bits(BareWave& bench, u32 first_register, Bits bits, u64 code);
u64 encode_value(isa::Format format, f64 value);
f64 decode_value(isa::Format format, u64 code);

/// With the target's flavour of fp8.
isa::MatrixShape shape_on(const std::string& target, const std::string& mnemonic);
/// "v[4:7]".
std::string range(char file, u32 first, u32 count);
/// Eight legal pairs of sparse indexes.
u32 random_positions(std::mt19937& random);

}  // namespace gfxsim::test
