// A bare wave with recognisable bytes in its memory and LDS, for tests of what moves them.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "tests/support/bare_wave.h"

namespace gfxsim::test {

class MemoryBench : public BareWave {
 public:
  using Bytes = std::vector<std::byte>;

  MemoryBench(const std::string& target, u32 lanes) : BareWave(target, lanes) {
    std::mt19937 random(1);
    // No byte is zero, so that a fill with zeros shows.
    const auto next = [&] { return static_cast<std::byte>(1 + random() % 255); };
    std::ranges::generate(memory, next);
    std::ranges::generate(wave.lds, next);
    expected_memory = memory;
    expected_lds.assign(wave.lds.begin(), wave.lds.end());
  }

  template <class ValueOf>
  void set_lanes(u32 number, ValueOf value_of) {
    for (u32 lane = 0; lane < wave.lanes; ++lane) wave.reg(number)[lane] = value_of(lane);
  }

  void expect_loaded(u32 lds, u32 global, u32 bytes) {
    std::copy_n(expected_memory.begin() + global, bytes, expected_lds.begin() + lds);
  }
  void expect_zeros(u32 lds, u32 bytes) { std::fill_n(expected_lds.begin() + lds, bytes, std::byte{0}); }
  void expect_stored(u32 global, u32 lds, u32 bytes) {
    std::copy_n(expected_lds.begin() + lds, bytes, expected_memory.begin() + global);
  }

  /// Every byte is compared, so a stray write fails too.
  void check() const {
    CHECK(first_difference(wave.lds, expected_lds) == expected_lds.size());
    CHECK(first_difference(memory, expected_memory) == expected_memory.size());
  }

  Bytes expected_memory;
  Bytes expected_lds;

 private:
  static std::size_t first_difference(std::span<const std::byte> actual, const Bytes& expected) {
    return static_cast<std::size_t>(std::ranges::mismatch(actual, expected).in1 - actual.begin());
  }
};

}  // namespace gfxsim::test
