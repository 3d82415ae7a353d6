// Each quick step against the plain ones that it stands for, on random programs and data.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "isa_models/deferred_products.h"
#include "isa_models/errors.h"
#include "tests/support/bare_wave.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

using Lines = std::vector<std::string>;

constexpr u32 kRegisters = 96;

std::span<u32> registers(BareWave& bench) {
  return {bench.wave.reg(0).data(), kRegisters * bench.wave.lanes};
}

/// Two waves that start alike.
struct Twins {
  Twins(const std::string& target, u32 lanes) : plain(target, lanes), quick(target, lanes) {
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

std::vector<isa::Disassembly> assemble_lines(const std::string& target, u32 lanes, const Lines& lines) {
  std::string source;
  for (const std::string& line : lines) source += line + "\n";
  return assemble(target, lanes, source);
}

/// Scattered, consecutive, shared or repeating, and at times with one lane out of line or out of range.
void choose_offsets(std::span<u32> offsets, std::mt19937& random) {
  const u32 stride = std::array{0, 1, 2, 4, 8, 16, 36}[random() % 7];
  const u32 run = std::array{1, 8, 8, 64}[random() % 4];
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
  Twins twins(target, lanes);
  isa::Wave& wave = twins.plain.wave;
  for (std::size_t at = 0; at < wave.lds.size(); ++at) {
    twins.plain.memory[at] = twins.quick.memory[at] = static_cast<std::byte>(random());
    wave.lds[at] = twins.quick.wave.lds[at] = static_cast<std::byte>(random());
  }
  for (const isa::Disassembly& code : assemble_lines(target, lanes, lines)) {
    INFO(target << ": " << code.text);
    u32 faults = 0;
    for (u32 trial = 0; trial < 60; ++trial) {
      std::ranges::generate(registers(twins.plain).first(12 * lanes), std::ref(random));
      choose_offsets(wave.reg(0), random);
      std::ranges::copy(wave.reg(0), wave.reg(2).begin());
      std::ranges::fill(wave.reg(3), high_word(BareWave::kMemoryAddress));
      wave.reg(3)[random() % lanes] += trial % 10 == 0 ? 1 : 0;
      for (const u32 first : {0, 4}) wave.set_pair(first, BareWave::kMemoryAddress);
      wave.set_pair(6, join_words(0x10000 - random() % 2 * random() % 0x2000, buffer_flags));
      wave.sgpr[8] = random() % 64;
      wave.sgpr[isa::slot::kM0] = trial % 8 == 0 ? 0xff40 : random() % 0x8000;
      twins.copy_registers();
      const std::string told = outcome(twins.plain, code, trial % 3 == 0);
      REQUIRE(outcome(twins.quick, code, trial % 3 == 0) == told);
      REQUIRE(twins.same_bits());
      faults += told.find("fault") == std::string::npos ? 0 : 1;
    }
    CHECK(faults < 30);
  }
}

TEST_CASE("accesses by a whole wave move what lane after lane would") {
  check_accesses("gfx950", 64, 0x20000,
                 {"ds_read_u8 v4, v0",
                  "ds_read_u16 v0, v0 offset:6",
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
  Twins twins(target, lanes);
  for (const isa::Disassembly& code : assemble_lines(target, lanes, lines)) {
    INFO(target << ": " << code.text);
    for (u32 trial = 0; trial < 8; ++trial) {
      // Masks that leave no NaN, and that leave mostly denormals.
      const u32 mask = std::array{~0U, 0xbbbbbbbb, 0xf7fbf7fb, 0x87878787}[trial % 4];
      std::ranges::generate(registers(twins.plain), [&] {
        return trial % 4 == 2 ? (random() & mask) | 0x01010101 : random() & mask;
      });
      // A and B lie in v0 to v15, and each may be the same in every 16 lanes.
      for (u32 number = 0; number < 16; ++number) {
        const std::span<u32> row = twins.plain.wave.reg(number);
        for (u32 lane = 16; lane < lanes && bit(trial, 1 + number / 8); ++lane) row[lane] = row[lane - 16];
      }
      twins.copy_registers();
      twins.plain.run({&code, 1});
      twins.quick.run({&code, 1});
      REQUIRE(twins.same_floats());
    }
  }
}

TEST_CASE("quick widening and multiplying give the plain routines' bits") {
  check_products("gfx90a", 64,
                 {"v_mfma_f32_32x32x8f16 v[32:47], v[0:1], v[8:9], v[64:79]",
                  "v_mfma_f32_16x16x16bf16_1k v[32:35], v[0:1], v[8:9], v[32:35]"});
  check_products("gfx942", 64,
                 {"v_mfma_f32_16x16x16_f16 v[32:35], v[0:1], v[8:9], v[32:35]",
                  "v_mfma_f32_32x32x4_2b_bf16 v[32:63], v[0:1], v[8:9], v[64:95] cbsz:1 abid:1",
                  "v_mfma_f32_32x32x16_fp8_bf8 v[32:47], v[0:1], v[8:9], 0",
                  "v_mfma_i32_16x16x32_i8 v[32:35], v[0:1], v[8:9], v[32:35]",
                  "v_mfma_f32_16x16x4_f32 v[32:35], v0, v8, v[32:35]",
                  "v_mfma_f64_16x16x4_f64 v[32:39], v[0:1], v[8:9], v[32:39]",
                  "v_smfmac_f32_16x16x32_f16 v[32:35], v[0:1], v[8:11], v20"});
  check_products("gfx950", 64,
                 {"v_mfma_f32_16x16x32_fp8_bf8 v[32:35], v[0:1], v[8:9], 0",
                  "v_mfma_f32_32x32x64_f8f6f4 v[32:47], v[0:3], v[8:15], 0 cbsz:4"});
  check_products("gfx1100", 32,
                 {"v_wmma_f32_16x16x16_f16 v[32:39], v[0:7], v[8:15], v[32:39]",
                  "v_wmma_f32_16x16x16_bf16 v[32:39], v[0:7], v[8:15], v[64:71] neg_lo:[1,0,0]",
                  "v_wmma_i32_16x16x16_iu8 v[32:39], v[0:3], v[8:11], v[32:39] neg_lo:[1,0,0] clamp"});
  check_products("gfx1100", 64, {"v_wmma_f32_16x16x16_bf16 v[32:35], v[0:7], v[8:15], v[32:35]"});
  check_products("gfx1201", 64, {"v_wmma_f32_16x16x16_fp8_fp8 v[32:35], v0, v8, 0"});
}

TEST_CASE("moves and permutations with a scalar give the lane loops' bits") {
  std::mt19937 random(8);
  Twins twins("gfx1030", 64);
  const auto code =
      assemble("gfx1030", 64,
               "v_perm_b32 v0, v0, v1, s0\nv_perm_b32 v2, s1, v2, s0\nv_mov_b32 v3, s1\nv_mov_b32 v4, 0.5");
  for (u32 trial = 0; trial < 200; ++trial) {
    std::ranges::generate(registers(twins.plain).first(5 * 64), std::ref(random));
    twins.plain.wave.sgpr[0] =
        trial % 2 == 0 ? (random() & 0x60006) * 0x101 + 0x1000100 : random() & 0x0f070f07;
    twins.plain.wave.sgpr[1] = random();
    twins.plain.wave.sgpr[isa::slot::kExec] = trial % 3 == 0 ? random() : ~0U;
    twins.copy_registers();
    twins.plain.run(code);
    twins.quick.run(code);
    REQUIRE(twins.same_bits());
  }
}

/// Outer products of v0-3 and v4-7 into v32-47, in any order, among instructions that get in their way.
Lines random_products(std::mt19937& random) {
  Lines lines;
  const auto any = [&] { return random() % 2 * 32 + random() % 16; };
  for (u32 round = 0; round < 60; ++round) {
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

/// Returns how many steps there were before, and after.
std::array<std::size_t, 2> check_deferral(const std::string& target, u32 lanes, const Lines& lines,
                                          std::mt19937& random) {
  const std::vector<isa::Disassembly> code = assemble_lines(target, lanes, lines);
  Twins twins(target, lanes);
  std::ranges::generate(registers(twins.plain), [&] { return (random() & 0x83ff83ff) | 0x3c003c00; });
  // gfx1100's copies are equal in v0 to v15 only.
  for (u32 word = 0; word < 16 * lanes && target == "gfx1100"; ++word)
    registers(twins.plain)[word] = registers(twins.plain)[word / lanes * lanes + word % 16];
  for (std::size_t at = 0; at < twins.plain.wave.lds.size(); ++at)
    twins.plain.wave.lds[at] = twins.quick.wave.lds[at] = static_cast<std::byte>(random() % 64);
  twins.copy_registers();
  twins.plain.run(code);

  std::vector<isa::Instruction> instructions(code.size());
  isa::BlockState block{isa::Context::of(twins.quick.wave)};
  std::size_t before = 0;
  for (std::size_t index = 0; index < code.size(); ++index) {
    isa::decode(code[index], twins.quick.shape, block, instructions[index]);
    before += instructions[index].steps.size();
  }
  const isa::StepList list = isa::defer_products(instructions, lanes);
  for (const isa::Step& step : list.steps) step.run(twins.quick.wave, step);
  CHECK(list.owners.size() == list.steps.size());
  CHECK(twins.same_floats());
  return {before, list.steps.size()};
}

TEST_CASE("a register of LDS addresses is examined once, and again when it has been written") {
  std::mt19937 random(6);
  const auto [before, after] =
      check_deferral("gfx1030", 32,
                     {"v_mov_b32 v0, 8", "ds_read_b32 v4, v0", "ds_read_b32 v5, v0 offset:4",
                      "v_mbcnt_lo_u32_b32 v0, -1, 0", "ds_read_b32 v6, v0", "ds_read_u16 v0, v0",
                      "ds_read_b32 v7, v0", "v_mov_b32 v0, v7", "ds_read_b32 v8, v0"},
                     random);
  CHECK(before - after == 2);
}

TEST_CASE("deferred multiply-adds give the bits of the instructions that they replace") {
  std::mt19937 random(9);
  for (const u32 lanes : {32, 64, 32, 64}) {
    const auto [before, after] = check_deferral("gfx1030", lanes, random_products(random), random);
    CHECK(after + 200 < before);
  }
}

TEST_CASE("chained matrix products give the bits of the instructions that they replace") {
  struct Family {
    const char* target;
    u32 lanes;
    const char* mnemonic;
    u32 inputs;  // registers
    u32 sums;
  };
  std::mt19937 random(10);
  for (const Family& family : {Family{"gfx942", 64, "v_mfma_f32_16x16x16_f16", 2, 4},
                               Family{"gfx90a", 64, "v_mfma_f32_32x32x8bf16_1k", 2, 16},
                               Family{"gfx1100", 32, "v_wmma_f32_16x16x16_f16", 8, 8}}) {
    const auto range = [](u64 first, u32 count) { return fmt::format("v[{}:{}]", first, first + count - 1); };
    const auto input = [&] { return range(random() % 3 * 8, family.inputs); };
    Lines lines;
    for (u32 count = 0; count < 200; ++count) {
      const std::string sum = range(32 + random() % 2 * 16 + (random() % 30 == 0 ? 2 : 0), family.sums);
      lines.push_back(fmt::format("{} {}, {}, {}, {}", family.mnemonic, sum, input(), input(),
                                  random() % 30 == 0 ? "1.0" : sum));
      if (random() % 8 == 0) lines.push_back(fmt::format("v_xor_b32 v{0}, 0x8001, v{0}", random() % 64));
      if (random() % 8 == 0)
        lines.push_back(fmt::format("ds_read_b32 v{}, v{}", 80 + random() % 4, 84 + random() % 12));
    }
    const auto [before, after] = check_deferral(family.target, family.lanes, lines, random);
    CHECK(after + 50 < before);
  }
}

}  // namespace
}  // namespace gfxsim::test
