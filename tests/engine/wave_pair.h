// Two waves that start alike, one for the plain steps and one for the quick.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "tests/support/bare_wave.h"

namespace gfxsim::test {

using Lines = std::vector<std::string>;

constexpr u32 kRegisters = 96;

inline std::span<u32> registers(BareWave& bench) {
  return {bench.wave.reg(0).data(), kRegisters * bench.wave.lanes};
}

struct WavePair {
  WavePair(const std::string& target, u32 lanes) : plain(target, lanes), quick(target, lanes) {
    plain.shape.plain_steps = true;
  }

  void copy_registers() {
    std::ranges::copy(registers(plain), registers(quick).begin());
    quick.wave.sgpr = plain.wave.sgpr;
  }

  /// Which operand's payload a NaN takes is the host's choice.
  bool same_floats() {
    const auto canonical = [](u32 word) { return (word & 0x7fffffff) > 0x7f800000 ? 0x7fc00000 : word; };
    return std::ranges::equal(registers(plain), registers(quick), {}, canonical, canonical);
  }
  bool same_bits() {
    return std::ranges::equal(registers(plain), registers(quick)) &&
           std::memcmp(plain.memory.data(), quick.memory.data(), plain.memory.size()) == 0 &&
           std::memcmp(plain.wave.lds.data(), quick.wave.lds.data(), plain.wave.lds.size()) == 0;
  }

  BareWave plain;
  BareWave quick;
};

inline std::vector<isa::Disassembly> assemble_lines(const std::string& target, u32 lanes,
                                                    const Lines& lines) {
  std::string source;
  for (const std::string& line : lines) source += line + "\n";
  return assemble(target, lanes, source);
}

/// Scattered, consecutive, shared or repeating, and at times with one lane out of line or out of range.
inline void choose_offsets(std::span<u32> offsets, std::mt19937& random) {
  const u32 stride = std::array{0, 1, 2, 4, 8, 16, 36}[random() % 7];
  const u32 run = std::array{1, 4, 8, 64}[random() % 4];
  const u32 period = std::array{8, 16, 64, 64}[random() % 4];
  for (u32 lane = 0; lane < offsets.size(); ++lane) {
    offsets[lane] = lane >= period    ? offsets[lane - period]
                    : lane % run == 0 ? random() % 0xf000
                                      : offsets[lane - 1] + stride;
  }
  if (random() % 3 == 0)
    offsets[random() % offsets.size()] =
        std::array<u32, 4>{100, 0xffc0, 0xffff, ~0U}[random() % 4] - random() % 64;
}

/// Outer products of v0-3 and v4-7 into v32-47, in any order, among instructions that get in their way.
inline Lines random_products(std::mt19937& random, u32 rounds = 60) {
  Lines lines;
  const auto any = [&] { return random() % 2 * 32 + random() % 16; };
  for (u32 round = 0; round < rounds; ++round) {
    const u32 kind = random() % 3;
    const std::string selects = fmt::format(" op_sel:[{0},{0},0] op_sel_hi:[1,1,0]", random() % 2);
    for (u32 index = 0; index < 16; ++index) {
      std::array<u32, 4> numbers = {32 + index, index / 4, 4 + index % 4, 32 + index};
      if (random() % 2 == 0) std::swap(numbers[1], numbers[2]);
      if (random() % 50 == 0) numbers[random() % 4] = any();
      lines.push_back(fmt::format("{} v{}, v{}, v{}, v{}{}",
                                  std::array{"v_fma_f32", "v_dot2_f32_f16", "v_fma_mix_f32"}[kind],
                                  numbers[0], numbers[1], numbers[2], numbers[3], kind == 2 ? selects : ""));
      if (random() % 100 == 0) lines.push_back(fmt::format("v_and_b32 v{}, 0xbbffbbff, v{}", any(), any()));
    }
    for (u32 number = 0; number < 8; ++number)
      lines.push_back(fmt::format("v_mov_b32 v{}, v{}", number, 48 + random() % 48));
  }
  return lines;
}

}  // namespace gfxsim::test
