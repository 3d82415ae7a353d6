// Fused runs of steps against the steps themselves, on random programs and data.
#include "isa_models/fusion.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "tests/support/bare_wave.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

constexpr u32 kRegisters = 48;

std::string random_runs(std::mt19937& random) {
  std::string source;
  for (int run = 0; run < 20; ++run) {
    const char* mnemonic = run % 2 == 0 ? "v_fma_f32" : "v_dot2_f32_f16";
    // Half of the runs multiply what they have just written.
    const u32 first_result = run % 4 < 2 ? 0 : 40;
    for (int line = 0; line < 30; ++line) {
      source += fmt::format("{} v{}, v{}, v{}, v{}\n", mnemonic, first_result + random() % 8, random() % 40,
                            random() % 40, random() % kRegisters);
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
    for (u32 index = 0; index < kRegisters * lanes; ++index) {
      plain.wave.reg(index / lanes)[index % lanes] = fused.wave.reg(index / lanes)[index % lanes] =
          random() & 0xbbffbbff;
    }
    plain.run(code);

    std::vector<isa::Step> steps;
    isa::BlockState block{isa::Context::of(fused.wave)};
    for (const isa::Disassembly& one : code) {
      isa::Instruction instruction;
      isa::decode(one, fused.shape, block, instruction);
      steps.insert(steps.end(), instruction.steps.begin(), instruction.steps.end());
    }
    std::size_t replaced = 0;
    for (std::size_t next = 0; next < steps.size();) {
      const isa::FusedRun run = isa::fuse(std::span(steps).subspan(next), lanes);
      const isa::Step& step = run.length == 0 ? steps[next] : run.step;
      step.run(fused.wave, step);
      replaced += run.length;
      next += std::max<std::size_t>(run.length, 1);
    }
    CHECK(replaced > steps.size() * 3 / 4);
    // Which operand's payload a NaN takes is the host's choice.
    const auto canonical = [](u32 word) { return (word & 0x7fffffff) > 0x7f800000 ? 0x7fc00000 : word; };
    for (u32 number = 0; number < kRegisters; ++number) {
      CHECK(std::ranges::equal(plain.wave.reg(number), fused.wave.reg(number), {}, canonical, canonical));
    }
  }
}

}  // namespace
}  // namespace gfxsim::test
