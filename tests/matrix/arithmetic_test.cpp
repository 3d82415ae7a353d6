// What the layout tables leave out: signs, clamping, denormals, and the reuse of widened operands.
#include <algorithm>
#include <cmath>

#include "isa_models/errors.h"
#include "isa_models/numbers/half.h"
#include "tests/matrix/operands.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

constexpr u32 kTwoHalves = 0x40004000;    // 2 and 2
constexpr u32 kThreeHalves = 0x42004200;  // 3 and 3

/// Runs with every lane of v0-15 holding `a`, of v16-31 `b`, and of v32-63 `c`. Gives lane 0 of v64.
u32 first_result(const std::string& target, u32 lanes, const std::string& code, u32 a, u32 b, u32 c) {
  BareWave bench(target, lanes);
  for (u32 number = 0; number < kD; ++number)
    std::ranges::fill(bench.wave.reg(number), number < kB ? a : number < kC ? b : c);
  bench.run(code);
  return bench.wave.reg(kD)[0];
}

u32 bits(f32 value) { return std::bit_cast<u32>(value); }

TEST_CASE("NEG negates halves of A and B, and gives C its sign and magnitude") {
  const auto with = [](const std::string& modifiers) {
    return first_result("gfx1100", 32,
                        "v_wmma_f32_16x16x16_f16 v[64:71], v[0:7], v[16:23], v[32:39] " + modifiers,
                        kTwoHalves, kThreeHalves, bits(-5));
  };
  CHECK(with("") == bits(91));
  CHECK(with("neg_lo:[1,0,0]") == bits(-5));
  CHECK(with("neg_lo:[0,1,1] neg_hi:[0,1,0]") == bits(-91));
  CHECK(with("neg_hi:[0,0,1]") == bits(101));
}

TEST_CASE("a constant C in bf16 is the top of the f32, and RDNA 3 ignores OP_SEL_HI") {
  const auto low_half = [](const std::string& target, const std::string& code) {
    return first_result(target, 32, code, 0, 0, 0) & 0xffff;
  };
  // v_wmma_bf16_16x16x16_bf16 with C = 1/2pi, which LLVM disassembles but does not assemble.
  CHECK(low_half("gfx1100", ".long 0xcc430040, 0x13e22100") == 0x3e22);
  CHECK(low_half("gfx1201", ".long 0xcc434040, 0x1be22100") == 0x3e22);
  CHECK(low_half("gfx1250", "v_wmma_bf16_16x16x32_bf16 v[64:67], v[0:7], v[16:23], 1.0") == 0x3f80);
}

TEST_CASE("an f64 MFMA negates by BLGP, and takes a constant C") {
  BareWave bench("gfx942", 64);
  std::ranges::fill(bench.wave.reg(1), high_word(isa::bits_of(2.0)));
  bench.run("v_mfma_f64_16x16x4_f64 v[64:71], v[0:1], v[0:1], 1.0 neg:[1,0,1]");
  CHECK(decode_value(isa::Format::f64, read_bits(bench, kD, {17, 64, 64})) == -17);
}

TEST_CASE("from gfx942 on, a 16-bit MFMA of one block ignores CBSZ and BLGP") {
  const auto first_sum = [](const std::string& target, const std::string& mnemonic,
                            const std::string& controls) {
    BareWave bench(target, 64);
    std::ranges::fill(bench.wave.reg(kA), kTwoHalves);
    std::ranges::fill(bench.wave.reg(kB).first(16), kThreeHalves);
    bench.run(mnemonic + " v[64:67], v[0:1], v[16:17], 0 " + controls);
    return bench.wave.reg(kD)[0];
  };
  CHECK(first_sum("gfx90a", "v_mfma_f32_16x16x16f16", "blgp:4") == bits(48));
  CHECK(first_sum("gfx942", "v_mfma_f32_16x16x16_f16", "cbsz:2 abid:1 blgp:4") == bits(12));
  CHECK_THROWS_AS(first_sum("gfx942", "v_mfma_i32_16x16x32_i8", "blgp:4"), isa::Unsupported);
}

TEST_CASE("integer WMMAs are signed by NEG, and wrap unless they clamp") {
  const auto with = [](const std::string& modifiers, u32 c) {
    return first_result("gfx1201", 32,
                        "v_wmma_i32_16x16x16_iu8 v[64:71], v[0:1], v[16:17], v[32:39] " + modifiers, ~0U,
                        0x02020202, c);
  };
  CHECK(with("", 0) == 16 * 255 * 2);
  CHECK(with("neg_lo:[1,0,0]", 0) == static_cast<u32>(-32));
  CHECK(with("", 0x7fffffff) == 0x7fffffffU + 16 * 255 * 2);
  CHECK(with("clamp", 0x7fffffff) == 0x7fffffff);
  CHECK(with("neg_lo:[1,0,0] clamp", 0x80000001) == 0x80000000);
}

TEST_CASE("gfx90a flushes 16-bit denormals whatever MODE says, and its neighbours keep them") {
  constexpr u32 kDenormals = 0x00010001;
  const u32 kept = bits(std::ldexp(32.0F, -24));
  CHECK(first_result("gfx90a", 64, "v_mfma_f32_16x16x16f16 v[64:67], v[0:1], v[16:17], 0", kDenormals,
                     kTwoHalves, 0) == 0);
  CHECK(first_result("gfx90a", 64, "v_mfma_f32_16x16x16f16 v[64:67], v[0:1], v[16:17], v[32:35]", 0, 0, 1) ==
        0);
  CHECK(first_result("gfx942", 64, "v_mfma_f32_16x16x16_f16 v[64:67], v[0:1], v[16:17], 0", kDenormals,
                     kTwoHalves, 0) == kept);
  CHECK(first_result("gfx908", 64,
                     "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[16:17], a[0:3]\nv_accvgpr_read_b32 v64, a0",
                     kDenormals, kTwoHalves, 0) == kept);
}

TEST_CASE("xf32 keeps ten bits of fraction") {
  CHECK(first_result("gfx942", 64, "v_mfma_f32_16x16x8_xf32 v[64:67], v[0:1], v[16:17], 0",
                     bits(1 + 0x1.8p-10F), bits(1), 0) == bits(8 + 0x1p-7F));
}

TEST_CASE("scales far apart cancel, and the scale 0xff gives NaN") {
  const auto with = [](const std::string& a, const std::string& b) {
    const std::string code = "v_mov_b32 v98, " + a + "\nv_mov_b32 v99, " + b +
                             "\nv_mfma_scale_f32_16x16x128_f8f6f4 v[64:67], v[0:3], v[16:19], 0, v98, v99 "
                             "op_sel_hi:[0,0,0] cbsz:4 blgp:4";
    return std::bit_cast<f32>(first_result("gfx950", 64, code, 0x77777777, 0x22222222, 0));
  };
  CHECK(with("254", "0") == 128 * 6);
  CHECK(std::isnan(with("255", "127")));
}

TEST_CASE("each half of a gfx1100 wave multiplies its own copy of A") {
  BareWave bench("gfx1100", 32);
  for (u32 number = 0; number < 8; ++number) {
    std::ranges::fill(bench.wave.reg(kA + number).first(16), kTwoHalves);
    std::ranges::fill(bench.wave.reg(kB + number), kThreeHalves);
  }
  bench.run("v_wmma_f32_16x16x16_f16 v[64:71], v[0:7], v[16:23], 0");
  CHECK(bench.wave.reg(kD)[0] == bits(96));
  CHECK(bench.wave.reg(kD)[16] == 0);
}

TEST_CASE("gfx1250 refuses the shapes of gfx1201") {
  const auto code = assemble("gfx1201", 32, "v_swmmac_i32_16x16x32_iu4 v[0:7], v4, v[8:9], v12");
  CHECK_THROWS_AS(BareWave("gfx1250", 32).run(code), isa::Fault);
}

TEST_CASE("reusing widened operands within a block changes nothing") {
  std::mt19937 random(3);
  std::string source;
  for (int line = 0; line < 400; ++line) {
    const auto pair = [&] { return range('v', random() % 6 * 2, 2); };
    const std::string sums = range('v', kC + random() % 4 * 4, 4);
    const char* type = random() % 4 == 0 ? "bf16" : "f16";
    source += random() % 4 == 0 ? "v_xor_b32 " + range('v', random() % 12, 1) + ", 0x8100, " +
                                      range('v', random() % 12, 1) + "\n"
                                : std::string("v_mfma_f32_16x16x16_") + type + " " + sums + ", " + pair() +
                                      ", " + pair() + ", " + sums + "\n";
  }
  const std::vector<isa::Disassembly> code = assemble("gfx942", 64, source);
  BareWave together("gfx942", 64);
  BareWave apart("gfx942", 64);
  for (u32 index = 0; index < 12 * 64; ++index)
    together.wave.reg(index / 64)[index % 64] = apart.wave.reg(index / 64)[index % 64] =
        (random() & 0x87ff87ff) | 0x38003800;
  together.run(code);
  for (const isa::Disassembly& one : code) apart.run({&one, 1});
  for (u32 number = kC; number < kC + 16; ++number)
    CHECK(std::ranges::equal(together.wave.reg(number), apart.wave.reg(number)));
}

}  // namespace
}  // namespace gfxsim::test
