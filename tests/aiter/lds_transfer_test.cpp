// Transfers between global memory and LDS that pass through no register.
#include <fmt/format.h>

#include "tests/aiter/memory_bench.h"

namespace gfxsim::test {
namespace {

constexpr u32 kIdleLane = 5;

u32 global_offset(u32 lane) { return (63 - lane) * 48; }
u32 lds_offset(u32 lane) { return 512 + lane * 32; }

/// s[0:3] is both an address and a buffer, v0 has global offsets and v1 LDS addresses.
class Transfer : public MemoryBench {
 public:
  Transfer(const std::string& target, u32 lanes) : MemoryBench(target, lanes) {
    wave.set_pair(0, kMemoryAddress);
    wave.set_pair(2, join_words(low_word(memory.size()), 0x20000));
    wave.set_pair(isa::slot::kExec, wave.all_lanes() & ~(u64{1} << kIdleLane));
    set_lanes(0, global_offset);
    set_lanes(1, lds_offset);
  }

  std::vector<u32> active_lanes() const {
    std::vector<u32> lanes;
    for (u32 lane = 0; lane < wave.lanes; ++lane) {
      if (lane != kIdleLane) lanes.push_back(lane);
    }
    return lanes;
  }
};

TEST_CASE("an asynchronous transfer adds its offset to both addresses") {
  for (const u32 bytes : {1, 4, 8, 16}) {
    CAPTURE(bytes);
    const auto code = assemble("gfx1250", 32,
                               fmt::format(R"(
        global_load_async_to_lds_b{0} v1, v0, s[0:1] offset:16
        cluster_load_async_to_lds_b{0} v1, v0, s[0:1] offset:16
        global_store_async_from_lds_b{0} v0, v1, s[0:1] offset:16)",
                                           bytes * 8));
    for (const isa::Disassembly& instruction : code) {
      CAPTURE(instruction.text);
      Transfer bench("gfx1250", 32);
      bench.run({&instruction, 1});
      for (const u32 lane : bench.active_lanes()) {
        if (&instruction == &code.back()) {
          bench.expect_stored(global_offset(lane) + 16, lds_offset(lane) + 16, bytes);
        } else {
          bench.expect_loaded(lds_offset(lane) + 16, global_offset(lane) + 16, bytes);
        }
      }
      bench.check();
    }
  }
}

TEST_CASE("scale_offset scales the global offset alone, and an offset may be negative") {
  Transfer bench("gfx1250", 32);
  bench.run("global_load_async_to_lds_b64 v1, v0, s[0:1] offset:-8 scale_offset");
  for (const u32 lane : bench.active_lanes())
    bench.expect_loaded(lds_offset(lane) - 8, global_offset(lane) * 8 - 8, 8);
  bench.check();
}

TEST_CASE("a load straight to LDS puts the lanes side by side from M0") {
  struct Form {
    const char* target;
    const char* code;
    u32 bytes;
    u32 spacing;
  };
  for (const Form& form : {Form{"gfx90a", "buffer_load_dword v0, s[0:3], 0 offen offset:32 lds", 4, 4},
                           {"gfx942", "buffer_load_dword v0, s[0:3], 0 offen offset:32 lds", 4, 4},
                           {"gfx942", "global_load_lds_dword v0, s[0:1] offset:32", 4, 4},
                           {"gfx942", "buffer_load_ubyte v0, s[0:3], 0 offen offset:32 lds", 1, 4},
                           {"gfx950", "buffer_load_dwordx3 v0, s[0:3], 0 offen offset:32 lds", 12, 16},
                           {"gfx950", "buffer_load_dwordx4 v0, s[0:3], 0 offen offset:32 lds", 16, 16},
                           {"gfx950", "global_load_lds_dwordx4 v0, s[0:1] offset:32", 16, 16}}) {
    INFO(std::string(form.code));
    Transfer bench(form.target, 64);
    bench.wave.sgpr[isa::slot::kM0] = 2048;
    bench.run(form.code);
    for (const u32 lane : bench.active_lanes()) {
      const u32 place = 2048 + 32 + lane * form.spacing;
      bench.expect_zeros(place, 4);
      bench.expect_loaded(place, global_offset(lane) + 32, form.bytes);
    }
    bench.check();
  }
}

TEST_CASE("a buffer load to LDS writes zeros for the lanes beyond the buffer") {
  Transfer bench("gfx950", 64);
  bench.wave.sgpr[2] = 10 * 48;
  bench.run("buffer_load_dwordx4 v0, s[0:3], 0 offen lds");
  for (const u32 lane : bench.active_lanes()) {
    bench.expect_zeros(lane * 16, 16);
    if (global_offset(lane) < 10 * 48) bench.expect_loaded(lane * 16, global_offset(lane), 16);
  }
  bench.check();
}

}  // namespace
}  // namespace gfxsim::test
