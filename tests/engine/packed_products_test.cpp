// Matrix products on the host's dot products, and on operands that stay in their registers, against the plain
// steps. On a host without those instructions, the same programs try the widened operands.
#include "tests/engine/optimized_run.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

struct ProductForm {
  std::string mnemonic;
  u32 a;  // registers
  u32 b;
  u32 sums;
  std::string rest;
};

/// Factors lie in v0 to v31, sums in v32 to v79, scales in v80 to v83, and further factors in v84 to v95.
Lines random_chains(const ProductForm& form, u32 length, std::mt19937& random) {
  const auto range = [](u64 first, u32 count) {
    return count == 1 ? fmt::format("v{}", first) : fmt::format("v[{}:{}]", first, first + count - 1);
  };
  const auto factor = [&](u32 count) {
    return range(random() % (count > 8 ? 2 : 4) * (count > 8 ? 16 : 8), count);
  };
  Lines lines;
  while (lines.size() < length) {
    const auto any_sum = [&] { return range(32 + (form.sums > 16 ? 0 : random() % 3 * 16), form.sums); };
    const std::string sum = any_sum();
    const std::string addend = random() % 8 != 0 ? sum : random() % 2 == 0 ? "0" : any_sum();
    lines.push_back(fmt::format("{} {}, {}, {}, {}{}", form.mnemonic, sum, factor(form.a), factor(form.b),
                                addend, form.rest));
    if (random() % 4 == 0)
      lines.push_back(fmt::format("v_mov_b32 v{}, v{}", random() % 4 * 8, 84 + random() % 12));
  }
  return lines;
}

/// Exponent fields that factors of bf16 and sums are drawn from: usual ones, the extremes of what the host's
/// dot product is trusted with, and those past them.
struct Exponents {
  std::vector<u32> factors;
  std::vector<u32> sums;
};
const std::vector<Exponents> kExponentMixes = {
    {{120, 125, 127}, {100, 127, 140}},
    {{76}, {1, 23, 24, 25, 26}},
    {{76, 77}, {0, 1, 25}},
    {{189}, {250, 254, 255}},
    {{75}, {1, 22, 23, 24}},
    {{63, 64, 65}, {0, 1, 2}},
    {{0, 1, 250}, {1, 120}},
    {{190, 191}, {254}},
    {{127, 127, 127, 255}, {127}},
};

void fill_operands(BareWave& bench, u32 trial, std::mt19937& random) {
  const u32 lanes = bench.wave.lanes;
  const Exponents& mix = kExponentMixes[trial % kExponentMixes.size()];
  const bool is_sparse = random() % 2 == 0;
  const auto half = [&](const std::vector<u32>& exponents) -> u32 {
    const u32 bits = (random() & 0x807f) | exponents[random() % exponents.size()] << 7;
    return is_sparse && random() % 4 != 0 ? bits & 0x8000 : bits;
  };
  // Any bits at all, and bytes that are no NaN of any format.
  const std::optional<u32> mask = trial < kExponentMixes.size() ? std::nullopt
                                  : trial % 3 == 0              ? std::optional(~0U)
                                                                : std::optional(0xbbbbbbbbU);
  for (u32 number = 0; number < kRegisters; ++number) {
    const std::span<u32> row = bench.wave.reg(number);
    for (u32& word : row) {
      word = number >= 32 && number < 80 ? half(mix.sums) << 16 | (random() % 2 == 0 ? 0 : random() & 0xffff)
             : number / 4 == 20          ? (trial % 2 == 0 ? random() : (random() & 0x07070707) + 0x7b7b7b7b)
             : mask                      ? (random() & *mask) | (trial % 3 == 1 ? 0x01010101 : 0)
                                         : half(mix.factors) << 16 | half(mix.factors);
    }
    // gfx1100's copies are mostly equal.
    for (u32 lane = 16; lane < lanes && (number < 32 || number >= 84) && (trial % 2 == 0 || number < 16);
         ++lane)
      row[lane] = row[lane - 16];
  }
}

void check_forms(const std::string& target, u32 lanes, const std::vector<ProductForm>& forms) {
  constexpr u32 kLength = 12;
  std::mt19937 random(20);
  Lines lines;
  for (const ProductForm& form : forms) {
    Lines own = random_chains(form, kLength, random);
    lines.insert(lines.end(), own.begin(), own.begin() + kLength);
  }
  const std::vector<isa::Disassembly> code = assemble_lines(target, lanes, lines);
  REQUIRE(code.size() == lines.size());
  WavePair waves(target, lanes);
  for (std::size_t first = 0; first < code.size(); first += kLength) {
    INFO(target << ": " << code[first].text);
    const std::span own = std::span(code).subspan(first, kLength);
    const BlockPair blocks(waves, own);
    const DecodedBlock one_by_one(waves.quick, own, false);
    for (u32 trial = 0; trial < kExponentMixes.size() + 6; ++trial) {
      INFO("trial " << trial);
      fill_operands(waves.plain, trial, random);
      const std::vector<u32> before(registers(waves.plain).begin(), registers(waves.plain).end());
      blocks.plain.run();
      for (const DecodedBlock* quick : {&blocks.quick, &one_by_one}) {
        std::ranges::copy(before, registers(waves.quick).begin());
        quick->run();
        REQUIRE(
            (code[first].text.find("_i32_") == std::string::npos ? waves.same_floats() : waves.same_bits()));
      }
    }
  }
}

TEST_CASE("MFMAs on packed or unmoved operands give the plain steps' bits") {
  check_forms("gfx90a", 64,
              {{"v_mfma_f32_32x32x4bf16", 1, 1, 16},
               {"v_mfma_f32_16x16x8bf16", 1, 1, 4},
               {"v_mfma_f32_32x32x8bf16_1k", 2, 2, 16},
               {"v_mfma_f32_16x16x16bf16_1k", 2, 2, 4},
               {"v_mfma_f32_16x16x4bf16_1k", 2, 2, 16, " blgp:2"},
               {"v_mfma_i32_32x32x8i8", 1, 1, 16},
               {"v_mfma_i32_16x16x4i8", 1, 1, 16, " cbsz:1 abid:1"}});
  check_forms("gfx942", 64,
              {{"v_mfma_f32_16x16x16_bf16", 2, 2, 4},
               {"v_mfma_f32_32x32x16_fp8_bf8", 2, 2, 16},
               {"v_mfma_i32_32x32x16_i8", 2, 2, 16},
               {"v_mfma_f32_32x32x2_f32", 1, 1, 16},
               {"v_mfma_f32_16x16x4_f32", 1, 1, 4},
               {"v_mfma_i32_4x4x4_16b_i8", 1, 1, 4},
               {"v_mfma_f32_32x32x1_2b_f32", 1, 1, 32}});
  check_forms("gfx950", 64,
              {{"v_mfma_f32_32x32x16_bf16", 4, 4, 16},
               {"v_mfma_f32_16x16x32_bf8_fp8", 2, 2, 4},
               {"v_mfma_i32_16x16x64_i8", 4, 4, 4},
               {"v_mfma_f32_32x32x64_f8f6f4", 6, 4, 16, " cbsz:2 blgp:4"},
               {"v_mfma_f32_16x16x128_f8f6f4", 8, 6, 4, " blgp:3"},
               {"v_mfma_scale_f32_16x16x128_f8f6f4", 4, 4, 4, ", v80, v81 op_sel_hi:[0,1,0] cbsz:4 blgp:4"},
               {"v_mfma_scale_f32_32x32x64_f8f6f4", 8, 6, 16, ", v80, v81 op_sel_hi:[0,0,0] cbsz:1 blgp:2"}});
}

TEST_CASE("WMMAs on packed or unmoved operands give the plain steps' bits") {
  for (const u32 lanes : {32, 64}) {
    const u32 sums = 256 / lanes;
    check_forms("gfx1100", lanes,
                {{"v_wmma_f32_16x16x16_bf16", 8, 8, sums},
                 {"v_wmma_f32_16x16x16_f16", 8, 8, sums},
                 {"v_wmma_i32_16x16x16_iu8", 4, 4, sums, " neg_lo:[1,1,0]"},
                 {"v_wmma_i32_16x16x16_iu4", 2, 2, sums, " neg_lo:[0,1,0] clamp"}});
    const u32 bytes = 64 / lanes;
    std::vector<ProductForm> forms = {{"v_wmma_f32_16x16x16_bf16", 2 * bytes, 2 * bytes, sums},
                                      {"v_wmma_f32_16x16x16_bf8_fp8", bytes, bytes, sums},
                                      {"v_wmma_i32_16x16x16_iu4", 1, 1, sums, " neg_lo:[1,0,0]"},
                                      {"v_wmma_i32_16x16x32_iu4", bytes, bytes, sums, " neg_lo:[1,1,0]"}};
    for (const char* rest : {"", " neg_lo:[1,0,0]", " neg_lo:[0,1,0] clamp", " neg_lo:[1,1,0] clamp"})
      forms.push_back({"v_wmma_i32_16x16x16_iu8", bytes, bytes, sums, rest});
    check_forms("gfx1201", lanes, forms);
  }
  check_forms("gfx1250", 32,
              {{"v_wmma_f32_16x16x32_bf16", 8, 8, 8},
               {"v_wmma_f32_16x16x4_f32", 2, 2, 8},
               {"v_wmma_f32_16x16x128_fp8_bf8", 16, 16, 8},
               {"v_wmma_i32_16x16x64_iu8", 8, 8, 8},
               {"v_wmma_f32_32x16x128_f4", 16, 8, 16},
               {"v_wmma_scale_f32_32x16x128_f4", 16, 8, 16, ", v80, v81"},
               {"v_wmma_scale16_f32_16x16x128_f8f6f4", 12, 16, 8,
                ", v[80:81], v[82:83] matrix_a_fmt:MATRIX_FMT_BF6"}});
}

TEST_CASE("a product reads an operand that another product has just written, or is about to") {
  std::mt19937 random(21);
  Lines lines;
  for (u32 count = 0; count < 300; ++count) {
    const auto pair = [&] { return random() % 12 * 2; };
    const auto [sum, a, b] = std::array{random() % 6 * 4, pair(), pair()};
    lines.push_back(fmt::format("v_mfma_i32_16x16x32_i8 v[{0}:{1}], v[{2}:{3}], v[{4}:{5}], {6}", sum,
                                sum + 3, a, a + 1, b, b + 1,
                                random() % 16 == 0 ? "3" : fmt::format("v[{}:{}]", sum, sum + 3)));
  }
  WavePair waves("gfx942", 64);
  std::ranges::generate(registers(waves.plain), std::ref(random));
  waves.copy_registers();
  const BlockPair blocks(waves, assemble_lines("gfx942", 64, lines));
  blocks.plain.run();
  blocks.quick.run();
  CHECK(waves.same_bits());
}

}  // namespace
}  // namespace gfxsim::test
