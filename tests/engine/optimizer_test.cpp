// Optimized blocks against their instructions one by one, on random programs and data.
#include "isa_models/quick/optimizer.h"

#include <fmt/format.h>

#include "tests/engine/wave_pair.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

void fill_randomly(WavePair& waves, std::mt19937& random) {
  std::ranges::generate(registers(waves.plain), [&] { return (random() & 0x83ff83ff) | 0x3c003c00; });
  for (std::size_t at = 0; at < waves.plain.wave.lds.size(); ++at)
    waves.plain.wave.lds[at] = waves.quick.wave.lds[at] = static_cast<std::byte>(random() % 64);
}

/// Returns how many steps there were before, and after.
std::array<std::size_t, 2> check_optimized(WavePair& waves, const Lines& lines) {
  const u32 lanes = waves.plain.wave.lanes;
  const std::vector<isa::Disassembly> code = assemble_lines(waves.plain.shape.target->name, lanes, lines);
  waves.copy_registers();
  waves.plain.run(code);

  std::vector<isa::Instruction> instructions(code.size());
  isa::BlockState block{isa::Context::of(waves.quick.wave)};
  std::size_t before = 0;
  for (std::size_t index = 0; index < code.size(); ++index) {
    isa::decode(code[index], waves.quick.shape, block, instructions[index]);
    before += instructions[index].steps.size();
  }
  const isa::StepList list = isa::optimize_block(instructions, lanes);
  for (const isa::Step& step : list.steps) step.run(waves.quick.wave, step);
  CHECK(list.owners.size() == list.steps.size());
  CHECK(waves.same_floats());
  return {before, list.steps.size()};
}

/// Loads through v0 to v3 into v8 to v23, each of whose results goes into a sum in v32 to v47 sooner or
/// later.
Lines random_loads(std::mt19937& random) {
  Lines lines;
  for (u32 count = 0; count < 600; ++count) {
    const u32 to = 8 + random() % 12;
    const std::string address =
        fmt::format("v{} offset:{}", random() % 9 == 0 ? random() % 4 : count / 20 % 4, random() % 0x800);
    const u32 kind = random() % 40;
    lines.push_back(
        kind < 8    ? fmt::format("ds_read_u16 v{}, {}", to, address)
        : kind < 16 ? fmt::format("ds_read_u16_d16_hi v{}, {}", to, address)
        : kind < 20 ? fmt::format("ds_read_u16_d16 v{}, {}", to, address)
        : kind < 22 ? fmt::format("ds_read_u8 v{}, {}", to, address)
        : kind < 24 ? fmt::format("ds_read_b32 v{}, {}", to, address)
        : kind < 26 ? fmt::format("ds_read_b128 v[{}:{}], {}", to & ~1U, (to & ~1U) + 3, address)
        : kind < 28
            ? fmt::format("ds_read2_b64 v[{}:{}], v{} offset1:9", to & ~1U, (to & ~1U) + 3, random() % 4)
        : kind < 29 ? fmt::format("ds_write_b32 v{}, v{} offset:{}", random() % 4, to, random() % 0x800)
        : kind < 30 ? fmt::format("v_xor_b32 v{0}, 32, v{0}", random() % 4)
        : kind < 31 && count > 400
            ? fmt::format("ds_read_u16 v{}, {}", random() % 4, address)
            : fmt::format("v_mad_u32_u24 v{0}, v{0}, 3, v{1}", 32 + random() % 16, to));
  }
  return lines;
}

TEST_CASE("grouped LDS loads give the bits of the instructions that they replace") {
  std::mt19937 random(6);
  for (u32 trial = 0; trial < 9; ++trial) {
    WavePair waves(trial % 3 == 0 ? "gfx942" : "gfx1030", trial % 3 == 2 ? 32 : 64);
    fill_randomly(waves, random);
    for (u32 number = 0; number < 4; ++number) choose_offsets(waves.plain.wave.reg(number), random);
    const auto [before, after] = check_optimized(waves, random_loads(random));
    CHECK(after + 30 < before);
    CHECK(waves.same_bits());
  }
}

TEST_CASE("deferred multiply-adds give the bits of the instructions that they replace") {
  std::mt19937 random(9);
  for (const u32 lanes : {32, 64, 32, 64}) {
    WavePair waves("gfx1030", lanes);
    fill_randomly(waves, random);
    const auto [before, after] = check_optimized(waves, random_products(random));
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
                               Family{"gfx90a", 64, "v_mfma_f32_32x32x8f16", 2, 16},
                               Family{"gfx90a", 64, "v_mfma_f64_16x16x4f64", 2, 8},
                               Family{"gfx942", 64, "v_mfma_i32_16x16x32_i8", 2, 4},
                               Family{"gfx950", 64, "v_mfma_f32_32x32x16_bf16", 4, 16},
                               Family{"gfx1100", 32, "v_wmma_f32_16x16x16_f16", 8, 8}}) {
    const auto range = [](u64 first, u32 count) { return fmt::format("v[{}:{}]", first, first + count - 1); };
    const auto input = [&] { return range(random() % 3 * 8, family.inputs); };
    Lines lines;
    for (u32 count = 0; count < 200; ++count) {
      const std::string sum = range(32 + random() % 2 * 16 + (random() % 30 == 0 ? 2 : 0), family.sums);
      const std::array<std::string, 4> others = {"1", "0", range(72, family.sums), range(32, family.sums)};
      const std::string addend = random() % 12 == 0 ? others[random() % 4] : sum;
      // The assembler refuses a C that lies partly in D.
      const bool overlaps = addend == others[3] && sum.starts_with("v[34");
      const std::string factor = random() % 50 == 0 && family.sums == 4 ? range(32, family.inputs) : input();
      lines.push_back(
          fmt::format("{} {}, {}, {}, {}", family.mnemonic, sum, input(), factor, overlaps ? sum : addend));
      if (random() % 8 == 0) lines.push_back(fmt::format("v_xor_b32 v{0}, 0x8001, v{0}", random() % 80));
      if (random() % 8 == 0)
        lines.push_back(fmt::format("ds_read_b32 v{}, v{}", 80 + random() % 4, 84 + random() % 12));
    }
    WavePair waves(family.target, family.lanes);
    fill_randomly(waves, random);
    // gfx1100's copies are equal in v0 to v15 only.
    const std::span<u32> words = registers(waves.plain);
    for (u32 word = 0; word < 16 * family.lanes; ++word)
      words[word] = words[word / family.lanes * family.lanes + word % 16];
    const auto [before, after] = check_optimized(waves, lines);
    CHECK(after + 50 < before);
  }
}

TEST_CASE("a chain flushes denormal sums where its instructions would, and long integer sums stay exact") {
  std::mt19937 random(12);
  for (const char* mnemonic : {"v_mfma_f32_16x16x16f16", "v_mfma_f32_16x16x16bf16_1k"}) {
    WavePair waves("gfx90a", 64);
    // Factors are zeros or tiny, and sums are denormals or barely more.
    const u32 tiny = std::string_view(mnemonic).ends_with("1k") ? 0x2000 : 0x0400;
    std::ranges::generate(registers(waves.plain), [&] { return random() & 0x80ffffff; });
    std::ranges::generate(registers(waves.plain).first(8 * 64),
                          [&] { return (random() & 0x8000807f) | (random() % 6 == 0 ? tiny : 0); });
    Lines lines;
    for (u32 first = 0; first < 6; first += 2)
      lines.push_back(fmt::format("{} v[32:35], v[{}:{}], v[6:7], v[32:35]", mnemonic, first, first + 1));
    check_optimized(waves, lines);
  }
  WavePair waves("gfx1201", 32);
  std::ranges::generate(registers(waves.plain), [&] { return random() | 0xfefefefe; });
  check_optimized(waves, Lines(40, "v_wmma_i32_16x16x16_iu8 v[32:39], v[0:1], v[2:3], v[32:39]"));
  CHECK(waves.same_bits());
}

}  // namespace
}  // namespace gfxsim::test
