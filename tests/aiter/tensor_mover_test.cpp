// The tensor data mover, against section 10.11 of the CDNA 5 ISA guide.
#include <cstring>

#include "isa_models/errors.h"
#include "tests/aiter/memory_bench.h"

namespace gfxsim::test {
namespace {

/// A field of the descriptor, whose groups lie in s[0:3], s[4:11], s[12:15] and s[16:19].
struct Field {
  u32 first;
  u32 width;
};

constexpr u32 kGroup1 = 128;
constexpr u32 kGroup2 = 384;
constexpr u32 kGroup3 = 512;
constexpr Field kCount{0, 2};
constexpr Field kWideIndexes{30, 1};
constexpr Field kGathers{31, 1};
constexpr Field kLdsAddress{32, 32};
constexpr Field kGlobalAddress{64, 57};
constexpr Field kKind{126, 2};
constexpr Field kLog2Bytes{kGroup1 + 16, 2};
constexpr Field kArrives{kGroup1 + 18, 1};
constexpr Field kIterates{kGroup1 + 19, 1};
constexpr Field kPads{kGroup1 + 20, 1};
constexpr Field kPadInterval{kGroup1 + 22, 3};
constexpr Field kPadAmount{kGroup1 + 25, 7};
constexpr Field kBarrierAddress{kGroup1 + 32, 16};
constexpr auto kTensor = std::to_array<Field>(
    {{kGroup1 + 48, 32}, {kGroup1 + 80, 32}, {kGroup2, 32}, {kGroup2 + 32, 32}, {kGroup3 + 48, 32}});
constexpr auto kTile = std::to_array<Field>(
    {{kGroup1 + 112, 16}, {kGroup1 + 128, 16}, {kGroup1 + 144, 16}, {kGroup2 + 112, 16}, {kGroup3 + 80, 16}});
constexpr auto kStride =
    std::to_array<Field>({{kGroup1 + 160, 48}, {kGroup1 + 208, 48}, {kGroup2 + 64, 48}, {kGroup3, 48}});

constexpr u32 kGlobal = 1024;
constexpr u32 kLds = 256;

class Mover : public MemoryBench {
 public:
  /// A tile of 4 rows of 32 bytes, in a tensor of 8 rows of 64 that lie 100 apart.
  Mover() : MemoryBench("gfx1250", 32) {
    set(kCount, 1);
    set(kKind, 2);
    set(kLdsAddress, kLds);
    set(kGlobalAddress, kMemoryAddress + kGlobal);
    set(kTensor, {64, 8});
    set(kTile, {32, 4});
    set(kStride, {100});
  }

  void set(Field field, u64 value) {
    for (u32 index = 0; index < field.width; ++index) {
      u32& word = wave.sgpr[(field.first + index) / 32];
      const u32 mask = 1U << (field.first + index) % 32;
      word = (value >> index & 1) != 0 ? word | mask : word & ~mask;
    }
  }

  void set(std::span<const Field> fields, std::initializer_list<u64> values) {
    for (std::size_t index = 0; index < values.size(); ++index) set(fields[index], values.begin()[index]);
  }

  void load() { run_line(0); }
  void store() { run_line(1); }
  void load_with_two_groups() { run_line(2); }

 private:
  void run_line(std::size_t line) {
    static const auto code = assemble("gfx1250", 32, R"(
        tensor_load_to_lds s[0:3], s[4:11], s[12:15], s[16:19]
        tensor_store_from_lds s[0:3], s[4:11], s[12:15], s[16:19]
        tensor_load_to_lds s[0:3], s[4:11])");
    run(std::span(code).subspan(line, 1));
  }
};

TEST_CASE("a tensor load packs the tile's rows, in elements of each size, whatever EXEC is") {
  for (const u32 log2_bytes : {0, 1, 2, 3}) {
    Mover mover;
    mover.set(kLog2Bytes, log2_bytes);
    mover.wave.set_pair(isa::slot::kExec, 0);
    mover.load();
    for (u32 row = 0; row < 4; ++row)
      mover.expect_loaded(kLds + (row * 32 << log2_bytes), kGlobal + (row * 100 << log2_bytes),
                          32 << log2_bytes);
    mover.check();
  }
}

TEST_CASE("a descriptor of two groups ignores the registers that follow") {
  Mover mover;
  std::fill_n(&mover.wave.sgpr[12], 8, ~0U);
  mover.load_with_two_groups();
  for (u32 row = 0; row < 4; ++row) mover.expect_loaded(kLds + row * 32, kGlobal + row * 100, 32);
  mover.check();
}

TEST_CASE("a descriptor with a count of 0, or an empty tile, moves nothing") {
  for (const Field field : {kCount, kTile[0]}) {
    Mover mover;
    mover.set(field, 0);
    mover.load();
    mover.store();
    mover.check();
  }
}

TEST_CASE("beyond the tensor, loads give zeros and stores are dropped") {
  Mover mover;
  mover.set(kTensor, {20, 3});
  SUBCASE("load") {
    mover.load();
    mover.expect_zeros(kLds, 4 * 32);
    for (u32 row = 0; row < 3; ++row) mover.expect_loaded(kLds + row * 32, kGlobal + row * 100, 20);
  }
  SUBCASE("store") {
    mover.store();
    for (u32 row = 0; row < 3; ++row) mover.expect_stored(kGlobal + row * 100, kLds + row * 32, 20);
  }
  SUBCASE("an empty tensor needs no valid address") {
    mover.set(kTensor, {20, 0});
    mover.set(kGlobalAddress, 0);
    mover.load();
    mover.expect_zeros(kLds, 4 * 32);
  }
  mover.check();
}

TEST_CASE("padding skips LDS in a load, within rows or across them, and a store ignores it") {
  for (const u32 log2_interval : {1, 2, 3}) {
    const u32 interval = 8 << log2_interval;
    Mover mover;
    mover.set(kPads, 1);
    mover.set(kPadInterval, log2_interval);
    mover.set(kPadAmount, 2);
    mover.load();
    for (u32 byte = 0; byte < 4 * 32; ++byte)
      mover.expect_loaded(kLds + byte + byte / interval * 12, kGlobal + byte / 32 * 100 + byte % 32, 1);
    mover.check();
    mover.store();
    for (u32 row = 0; row < 4; ++row) mover.expect_stored(kGlobal + row * 100, kLds + row * 32, 32);
    mover.check();
  }
}

TEST_CASE("a tile of five dimensions uses every stride and every bound") {
  for (const u32 short_dimension : {1, 2, 3, 4}) {
    Mover mover;
    mover.set(kTile, {4, 2, 2, 2, 2});
    mover.set(kTensor, {4, 2, 2, 2, 2});
    mover.set(kTensor[short_dimension], 1);
    mover.set(kStride, {10, 50, 300, 2000});
    mover.load();
    mover.expect_zeros(kLds, 16 * 4);
    for (u32 row = 0; row < 16; ++row) {
      const u32 offset = row % 2 * 10 + row / 2 % 2 * 50 + row / 4 % 2 * 300 + row / 8 * 2000;
      if ((row >> (short_dimension - 1)) % 2 == 0) mover.expect_loaded(kLds + row * 4, kGlobal + offset, 4);
    }
    mover.check();
  }
}

TEST_CASE("iteration repeats the tile, with increments in elements") {
  Mover mover;
  mover.set(kLog2Bytes, 1);
  mover.set(kIterates, 1);
  mover.set(kTile, {8, 1, 0, 2});
  mover.set(kTensor[3], 16);
  mover.set(kStride[2], 200);
  mover.load();
  for (u32 turn = 0; turn < 3; ++turn) mover.expect_loaded(kLds + turn * 32, kGlobal + turn * 400, 16);
  mover.check();
}

TEST_CASE("a gather and a scatter take their rows from the descriptor") {
  constexpr std::array<u32, 8> kRows = {1, 2, 3, 4, 5, 7, 8, 900};
  for (const u32 width : {16, 32}) {
    for (const bool loads : {true, false}) {
      Mover mover;
      mover.set(kGathers, 1);
      mover.set(kWideIndexes, width / 32);
      mover.set(kTile[1], kRows.size());
      for (u32 index = 0; index < kRows.size(); ++index)
        mover.set({kGroup2 + index * width, width}, kRows[index]);
      if (loads) {
        mover.load();
        mover.expect_zeros(kLds, 8 * 32);
        for (u32 row = 0; row < 6; ++row)
          mover.expect_loaded(kLds + row * 32, kGlobal + kRows[row] * 100, 32);
      } else {
        mover.store();
        for (u32 row = 0; row < 6; ++row)
          mover.expect_stored(kGlobal + kRows[row] * 100, kLds + row * 32, 32);
      }
      mover.check();
    }
  }
}

TEST_CASE("a finished load arrives at its barrier in LDS, and the last arrival changes the phase") {
  Mover mover;
  mover.set(kArrives, 1);
  mover.set(kBarrierAddress, 64 / 8);
  const auto barrier = [&] {
    u64 state = 0;
    std::memcpy(&state, &mover.wave.lds[64], sizeof state);
    return state;
  };
  const u64 two_to_come = join_words(1, 1);
  std::memcpy(&mover.wave.lds[64], &two_to_come, sizeof two_to_come);
  mover.load();
  CHECK(barrier() == join_words(0, 1));
  mover.load();
  CHECK(barrier() == join_words(7U << 29 | 1, 1));
}

TEST_CASE("a tile is cut where LDS ends") {
  Mover mover;
  const u32 start = low_word(mover.wave.lds.size()) - 40;
  mover.set(kLdsAddress, start);
  mover.load();
  mover.expect_loaded(start, kGlobal, 32);
  mover.expect_loaded(start + 32, kGlobal + 100, 8);
  mover.check();
}

TEST_CASE("a tensor that leaves its allocation is a fault, and so is an absurd tile") {
  Mover mover;
  SUBCASE("address") { mover.set(kGlobalAddress, BareWave::kMemoryAddress + mover.memory.size() - 310); }
  SUBCASE("size") { mover.set(kTile, {0xffff, 0xffff, 0xffff}); }
  CHECK_THROWS_AS(mover.load(), isa::Fault);
}

}  // namespace
}  // namespace gfxsim::test
