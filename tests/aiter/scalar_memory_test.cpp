// Scalar stores and atomics, of which split-K semaphores are made.
#include <fmt/format.h>

#include <cstring>

#include "isa_models/errors.h"
#include "tests/aiter/memory_bench.h"

namespace gfxsim::test {
namespace {

/// s[0:3] is both an address and a buffer of 64 bytes.
struct ScalarBench : MemoryBench {
  ScalarBench() : MemoryBench("gfx942", 64) {
    wave.set_pair(0, kMemoryAddress);
    wave.set_pair(2, join_words(64, 0x20000));
  }
};

TEST_CASE("a scalar store adds both offsets, and a buffer drops the words beyond its end") {
  ScalarBench bench;
  const std::array<u32, 4> data = {11, 22, 33, 44};
  std::ranges::copy(data, &bench.wave.sgpr[4]);
  bench.wave.sgpr[8] = 256;
  bench.run(R"(s_store_dword s4, s[0:1], s8 glc
               s_store_dwordx2 s[4:5], s[0:1], s8 offset:16
               s_store_dwordx4 s[4:7], s[0:1], 128
               s_buffer_store_dwordx4 s[4:7], s[0:3], 56
               s_dcache_wb)");
  for (const auto& [offset, bytes] : {std::pair(256, 4U), {272, 8}, {128, 16}, {56, 8}})
    std::memcpy(&bench.expected_memory[offset], data.data(), bytes);
  bench.check();
}

TEST_CASE("a scalar atomic returns the old value only with glc") {
  struct Case {
    const char* instruction;
    u64 before;
    u64 operand;
    u64 after;
  };
  constexpr u64 kHigh = u64{1} << 32;
  for (const Case& each : {Case{"dec s4", 3, 8, 2},
                           {"dec s4", 0, 8, 8},
                           {"dec s4", 9, 8, 8},
                           {"inc s4", 7, 8, 8},
                           {"inc s4", 8, 8, 0},
                           {"add s4", 0xffffffff, 2, 1},
                           {"smin s4", 5, 0xffffffff, 0xffffffff},
                           {"umin s4", 5, 0xffffffff, 5},
                           {"swap s4", 5, 6, 6},
                           {"cmpswap s[4:5]", 5, 5 * kHigh + 7, 7},
                           {"cmpswap s[4:5]", 5, 6 * kHigh + 7, 5},
                           {"add_x2 s[4:5]", 0xffffffff, 2, kHigh + 1}}) {
    const auto code = assemble(
        "gfx942", 64, fmt::format("s_atomic_{0}, s[0:1], 8\ns_atomic_{0}, s[0:1], 8 glc", each.instruction));
    for (const bool returns : {false, true}) {
      CAPTURE(code[returns ? 1 : 0].text);
      ScalarBench bench;
      std::memcpy(&bench.memory[8], &each.before, 8);
      std::memcpy(&bench.expected_memory[8], &each.after, 8);
      bench.wave.set_pair(4, each.operand);
      bench.run(std::span(code).subspan(returns ? 1 : 0, 1));
      CHECK(bench.wave.sgpr[4] == low_word(returns ? each.before : each.operand));
      bench.check();
    }
  }
}

TEST_CASE("a scalar store or atomic outside every allocation is a fault") {
  for (const isa::Disassembly& instruction :
       assemble("gfx942", 64, "s_store_dword s4, s[0:1], 0x10000\ns_atomic_dec s4, s[0:1], 0x10000")) {
    ScalarBench bench;
    CHECK_THROWS_AS(bench.run({&instruction, 1}), isa::Fault);
  }
}

}  // namespace
}  // namespace gfxsim::test
