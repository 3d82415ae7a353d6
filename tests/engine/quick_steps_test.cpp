// Each quick step against the plain ones that it stands for, on random data.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "isa_models/errors.h"
#include "tests/engine/wave_pair.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

/// Everything that a listener is told, and then the fault, if there is one.
std::string outcome(BareWave& bench, const isa::Disassembly& code, bool listens) {
  struct Log : isa::AccessListener {
    void on_access(const isa::Wave& /*wave*/, const isa::MemoryAccess& access) override {
      text += fmt::format("{} {} {} {:x} {:x} {}\n", static_cast<int>(access.space),
                          static_cast<int>(access.direction), access.bytes, access.lanes,
                          access.dropped_lanes, fmt::join(access.addresses, " "));
    }
    std::string text;
  } log;
  bench.wave.listener = listens ? &log : nullptr;
  try {
    bench.run({&code, 1});
  } catch (const isa::Fault& fault) {
    log.text += fault.what();
  }
  bench.wave.listener = nullptr;
  return log.text;
}

/// v0 is an offset, v[2:3] and s[0:1] are addresses, s[4:7] a buffer, and s8 is its offset.
void check_accesses(const std::string& target, u32 lanes, u32 buffer_flags, const Lines& lines) {
  std::mt19937 random(5);
  WavePair waves(target, lanes);
  isa::Wave& wave = waves.plain.wave;
  for (std::size_t at = 0; at < wave.lds.size(); ++at) {
    waves.plain.memory[at] = waves.quick.memory[at] = static_cast<std::byte>(random());
    wave.lds[at] = waves.quick.wave.lds[at] = static_cast<std::byte>(random());
  }
  for (const isa::Disassembly& code : assemble_lines(target, lanes, lines)) {
    INFO(target << ": " << code.text);
    u32 faults = 0;
    for (u32 trial = 0; trial < 60; ++trial) {
      std::ranges::generate(registers(waves.plain).first(12 * lanes), std::ref(random));
      choose_offsets(wave.reg(0), random);
      if (code.text.starts_with("ds_read_b64_tr")) {
        for (u32& offset : wave.reg(0)) offset &= ~7U;
      }
      std::ranges::copy(wave.reg(0), wave.reg(2).begin());
      std::ranges::fill(wave.reg(3), high_word(BareWave::kMemoryAddress));
      wave.reg(3)[random() % lanes] += trial % 10 == 0 ? 1 : 0;
      for (const u32 first : {0, 4}) wave.set_pair(first, BareWave::kMemoryAddress);
      wave.set_pair(6, join_words(0x10000 - random() % 2 * random() % 0x2000, buffer_flags));
      wave.sgpr[8] = random() % 64;
      wave.sgpr[isa::slot::kM0] = trial % 8 == 0 ? 0xff40 : random() % 0x8000;
      waves.copy_registers();
      const std::string told = outcome(waves.plain, code, trial % 3 == 0);
      REQUIRE(outcome(waves.quick, code, trial % 3 == 0) == told);
      REQUIRE(waves.same_bits());
      faults += told.find("fault") == std::string::npos ? 0 : 1;
    }
    CHECK(faults < 30);
  }
}

TEST_CASE("accesses by a whole wave move what lane after lane would") {
  check_accesses("gfx950", 64, 0x20000,
                 {"ds_read_u8 v4, v0",
                  "ds_read_u16 v0, v0 offset:6",
                  "ds_read_u16_d16 v4, v0",
                  "ds_read_u16_d16_hi v0, v0",
                  "ds_read_b32 v4, v0 offset:60",
                  "ds_read_b64 v[0:1], v0",
                  "ds_read_b128 v[0:3], v2",
                  "ds_read2_b32 v[0:1], v0 offset1:9",
                  "ds_write_b8 v0, v4",
                  "ds_write_b16 v0, v4",
                  "ds_write_b32 v0, v4 offset:4",
                  "ds_write_b64 v0, v[4:5]",
                  "ds_write_b128 v0, v[4:7] offset:32",
                  "ds_read_b64_tr_b16 v[4:5], v0",
                  "ds_read_b64_tr_b8 v[4:5], v0",
                  "global_load_ushort v4, v0, s[0:1] offset:2",
                  "global_load_dwordx4 v[0:3], v[2:3], off",
                  "flat_load_dword v4, v[2:3]",
                  "global_store_dwordx2 v[2:3], v[4:5], off offset:-8",
                  "global_store_short v0, v4, s[0:1]",
                  "buffer_load_dword v4, v0, s[4:7], s8 offen offset:12",
                  "buffer_load_dwordx4 v[4:7], v0, s[4:7], 0 offen offset:80",
                  "buffer_store_dword v4, v0, s[4:7], s8 offen",
                  "buffer_load_dword v0, s[4:7], s8 offen offset:8 lds",
                  "buffer_load_dwordx4 v0, s[4:7], 0 offen lds",
                  "global_load_lds_dword v[2:3], off offset:-4"});
  for (const u32 lanes : {32, 64}) {
    check_accesses(
        "gfx1100", lanes, 0x30020000,
        {"ds_load_u16_d16 v4, v0", "ds_load_u16_d16_hi v0, v0 offset:2", "ds_load_u8_d16_hi v4, v0",
         "ds_load_b32 v0, v0", "ds_load_b64 v[0:1], v0", "ds_load_b128 v[0:3], v0 offset:16",
         "ds_store_b16_d16_hi v0, v4", "global_load_d16_b16 v4, v0, s[0:1]",
         "global_store_b128 v[2:3], v[4:7], off", "buffer_load_b64 v[4:5], v0, s[4:7], s8 offen"});
  }
  check_accesses("gfx1250", 32, 0,
                 {"ds_load_tr16_b128 v[4:7], v0", "ds_load_tr8_b64 v[4:5], v0",
                  "global_load_b32 v4, v0, s[0:1] offset:64", "buffer_load_b128 v[4:7], v0, s[4:7], s8 offen",
                  "global_load_async_to_lds_b128 v0, v[2:3], off"});
}

void check_products(const std::string& target, u32 lanes, const Lines& lines) {
  std::mt19937 random(7);
  WavePair waves(target, lanes);
  for (const isa::Disassembly& code : assemble_lines(target, lanes, lines)) {
    INFO(target << ": " << code.text);
    for (u32 trial = 0; trial < 8; ++trial) {
      // Masks that leave no NaN, and that leave mostly denormals.
      const u32 mask = std::array{~0U, 0xbbbbbbbb, 0xf7fbf7fb, 0x87878787}[trial % 4];
      std::ranges::generate(registers(waves.plain), [&] {
        return trial % 4 == 2 ? (random() & mask) | 0x01010101 : random() & mask;
      });
      // A and B lie in v0 to v15, and each may be the same in every 16 lanes.
      for (u32 number = 0; number < 16; ++number) {
        const std::span<u32> row = waves.plain.wave.reg(number);
        for (u32 lane = 16; lane < lanes && bit(trial, 1 + number / 8); ++lane) row[lane] = row[lane - 16];
      }
      waves.copy_registers();
      waves.plain.run({&code, 1});
      waves.quick.run({&code, 1});
      REQUIRE(waves.same_floats());
    }
  }
}

TEST_CASE("quick widening and multiplying give the plain routines' bits") {
  check_products("gfx90a", 64,
                 {"v_mfma_f32_32x32x8f16 v[32:47], v[0:1], v[8:9], v[64:79]",
                  "v_mfma_f32_16x16x16bf16_1k v[32:35], v[0:1], v[8:9], v[32:35]"});
  check_products(
      "gfx942", 64,
      {"v_mfma_f32_16x16x16_f16 v[32:35], v[0:1], v[8:9], v[32:35]",
       "v_mfma_f32_32x32x4_2b_bf16 v[32:63], v[0:1], v[8:9], v[64:95] cbsz:1 abid:1",
       "v_mfma_f32_32x32x16_fp8_bf8 v[32:47], v[0:1], v[8:9], 0",
       "v_mfma_i32_16x16x32_i8 v[32:35], v[0:1], v[8:9], v[32:35]",
       "v_mfma_f32_16x16x4_f32 v[32:35], v0, v8, v[32:35]", "v_mfma_f32_32x32x2_f32 v[32:47], v0, v8, 0",
       "v_mfma_i32_32x32x16_i8 v[32:47], v[0:1], v[8:9], 0",
       "v_mfma_f64_16x16x4_f64 v[32:39], v[0:1], v[8:9], v[32:39]",
       "v_smfmac_f32_16x16x32_f16 v[32:35], v[0:1], v[8:11], v20"});
  check_products("gfx950", 64,
                 {"v_mfma_f32_16x16x32_fp8_bf8 v[32:35], v[0:1], v[8:9], 0",
                  "v_mfma_f32_32x32x64_f8f6f4 v[32:47], v[0:3], v[8:15], 0 cbsz:4"});
  check_products("gfx1100", 32,
                 {"v_wmma_f32_16x16x16_f16 v[32:39], v[0:7], v[8:15], v[32:39]",
                  "v_wmma_f32_16x16x16_bf16 v[32:39], v[0:7], v[8:15], v[64:71] neg_lo:[1,0,0]",
                  "v_wmma_f32_16x16x16_f16 v[32:39], v[0:7], v[8:15], 0",
                  "v_wmma_f16_16x16x16_f16 v[32:39], v[0:7], v[8:15], 0",
                  "v_wmma_i32_16x16x16_iu8 v[32:39], v[0:3], v[8:11], v[32:39] neg_lo:[1,0,0] clamp"});
  check_products("gfx1100", 64, {"v_wmma_f32_16x16x16_bf16 v[32:35], v[0:7], v[8:15], v[32:35]"});
  check_products("gfx1201", 64, {"v_wmma_f32_16x16x16_fp8_fp8 v[32:35], v0, v8, 0"});
}

TEST_CASE("moves and permutations with a scalar give the lane loops' bits") {
  std::mt19937 random(8);
  WavePair waves("gfx1030", 64);
  const auto code =
      assemble("gfx1030", 64,
               "v_perm_b32 v0, v0, v1, s0\nv_perm_b32 v2, s1, v2, s0\nv_mov_b32 v3, s1\nv_mov_b32 v4, 0.5\n"
               "v_perm_b32 v5, v0, v1, 0x07060100\nv_perm_b32 v6, v1, v0, 0x0c060103");
  for (u32 trial = 0; trial < 200; ++trial) {
    std::ranges::generate(registers(waves.plain).first(5 * 64), std::ref(random));
    waves.plain.wave.sgpr[0] =
        trial % 2 == 0 ? (random() & 0x60006) * 0x101 + 0x1000100 : random() & 0x0f070f07;
    waves.plain.wave.sgpr[1] = random();
    waves.plain.wave.sgpr[isa::slot::kExec] = trial % 3 == 0 ? random() : ~0U;
    waves.copy_registers();
    waves.plain.run(code);
    waves.quick.run(code);
    REQUIRE(waves.same_bits());
  }
}

TEST_CASE("address arithmetic with scalars gives the bits that it gives with rows") {
  const auto check = [](const std::string& target, u32 lanes, const Lines& lines) {
    std::mt19937 random(11);
    WavePair waves(target, lanes);
    // Small and extreme values meet the edges of carries, shifts and compares.
    const auto any = [&] {
      return std::array<u32, 3>{0, 0x7ffffff0, low_word(random())}[random() % 3] + random() % 70 - 35;
    };
    for (const isa::Disassembly& code : assemble_lines(target, lanes, lines)) {
      INFO(target << ": " << code.text);
      for (u32 trial = 0; trial < 40; ++trial) {
        std::ranges::generate(registers(waves.plain).first(6 * lanes), any);
        std::generate_n(waves.plain.wave.sgpr.begin(), 6, any);
        waves.plain.wave.sgpr[isa::slot::kExec] = trial % 4 == 0 ? random() : ~0U;
        waves.copy_registers();
        waves.plain.run({&code, 1});
        waves.quick.run({&code, 1});
        REQUIRE(waves.same_bits());
        REQUIRE(std::equal(&waves.plain.wave.sgpr[0], &waves.plain.wave.sgpr[isa::slot::kZero],
                           waves.quick.wave.sgpr.begin()));
      }
    }
  };
  Lines wide = {"v_add_u32 v0, 0x80, v0",
                "v_sub_u32 v0, s0, v1",
                "v_subrev_u32 v0, -3, v1",
                "v_add_u32 v0, s0, v1 clamp",
                "v_add_co_u32 v0, s[0:1], s1, v1",
                "v_addc_co_u32 v0, s[2:3], 5, v1, s[2:3]",
                "v_ashrrev_i32 v1, 31, v0",
                "v_lshrrev_b32 v1, s0, v0",
                "v_lshlrev_b32 v1, s0, v0",
                "v_lshlrev_b64 v[0:1], s0, v[0:1]",
                "v_lshl_add_u64 v[0:1], v[0:1], 1, s[2:3]",
                "v_lshl_add_u64 v[0:1], v[2:3], s0, -1",
                "v_and_b32 v0, s0, v1",
                "v_or_b32 v0, 1.0, v1",
                "v_xor_b32 v0, 64, v1",
                "v_cmpx_gt_i32 vcc, s0, v1"};
  for (const char* relation : {"f", "lt", "eq", "le", "gt", "ne", "ge", "t"}) {
    for (const char* type : {"i32", "u32"})
      wide.push_back(fmt::format("v_cmp_{}_{} s[0:1], s1, v0", relation, type));
  }
  check("gfx942", 64, wide);
  check("gfx1100", 32,
        {"v_add_co_u32 v0, s0, s0, v1", "v_add_co_ci_u32 v1, null, s1, v1, s2", "v_cmp_gt_i32 s1, s0, v0",
         "v_and_b16 v0.l, s0, v1.l", "v_dual_mov_b32 v0, 0 :: v_dual_add_nc_u32 v1, s0, v0"});
}

}  // namespace
}  // namespace gfxsim::test
