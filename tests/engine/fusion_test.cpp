// Fused runs of steps against the steps themselves, on random programs and data.
#include "isa_models/quick/fusion.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "tests/support/bare_wave.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

constexpr u32 kFusedRegisters = 48;

std::string random_runs(std::mt19937& random) {
  std::string source;
  for (int run = 0; run < 20; ++run) {
    const char* mnemonic = run % 2 == 0 ? "v_fma_f32" : "v_dot2_f32_f16";
    // Half of the runs multiply what they have just written.
    const u32 first_result = run % 4 < 2 ? 0 : 40;
    for (int line = 0; line < 30; ++line) {
      source += fmt::format("{} v{}, v{}, v{}, v{}\n", mnemonic, first_result + random() % 8, random() % 40,
                            random() % 40, random() % kFusedRegisters);
    }
  }
  return source;
}

TEST_CASE("fused runs give the bits of the instructions that they replace") {
  std::mt19937 random(4);
  for (const u32 lanes : {32, 64}) {
    const std::vector<isa::Disassembly> code = assemble("gfx1030", lanes, random_runs(random));
    BareWave plain("gfx1030", lanes);
    BareWave fused("gfx1030", lanes);
    for (u32 index = 0; index < kFusedRegisters * lanes; ++index) {
      plain.wave.reg(index / lanes)[index % lanes] = fused.wave.reg(index / lanes)[index % lanes] =
          random() & 0xbbffbbff;
    }
    plain.run(code);

    isa::StepList list;
    isa::BlockState block{isa::Context::of(fused.wave)};
    for (const isa::Disassembly& one : code) {
      isa::Instruction instruction;
      isa::decode(one, fused.shape, block, instruction);
      list.append(instruction.steps, 0);
    }
    const isa::StepList fewer = isa::fuse_runs(list, lanes);
    for (const isa::Step& step : fewer.steps) step.run(fused.wave, step);
    CHECK(fewer.steps.size() < list.steps.size() / 2);
    // Which operand's payload a NaN takes is the host's choice.
    const auto canonical = [](u32 word) { return (word & 0x7fffffff) > 0x7f800000 ? 0x7fc00000 : word; };
    for (u32 number = 0; number < kFusedRegisters; ++number) {
      CHECK(std::ranges::equal(plain.wave.reg(number), fused.wave.reg(number), {}, canonical, canonical));
    }
  }
}

}  // namespace
}  // namespace gfxsim::test
