// Whatever bytes a kernel holds, an instruction either runs or stops the run with a reason.
#include <llvm/Support/CrashRecoveryContext.h>

#include <random>
#include <set>

#include "isa_models/errors.h"
#include "tests/support/bare_wave.h"
#include "tests/support/support.h"
#include "tests/support/targets.h"

namespace gfxsim::test {

TEST_CASE("random instructions run, fault or are named as unmodelled") {
  constexpr u32 kTries = 60'000;
  // LLVM crashes on some bytes. The disassembler recovers through signal handlers, which doctest has
  // replaced.
  llvm::CrashRecoveryContext::Disable();
  llvm::CrashRecoveryContext::Enable();
  for (const isa::Target& target : tested_targets()) {
    std::mt19937 random(1);
    const auto word = [&] { return static_cast<u32>(random()); };
    const isa::Disassembler disassembler(target, target.default_lanes());
    BareWave bare(target.name, target.default_lanes());
    std::set<std::string> ran;
    for (u32 attempt = 0; attempt < kTries; ++attempt) {
      // Most opcodes have the top bit set, and most encodings need some fields to be zero.
      std::array<u32, 5> words{word() | (attempt % 8 == 0 ? 0 : 0x80000000 | attempt << 29), word(), word(),
                               word(), word()};
      if (attempt % 3 == 0) words[0] = 0xd0000000 | word() >> 5;  // VOP3, which has the most opcodes
      words[0] &= word() % 2 == 0 ? 0xffff00ff : ~0U;
      words[1] &= low_word(low_bits(9 * (1 + word() % 4)));
      const auto code = disassembler.disassemble(std::as_bytes(std::span(words)));
      // A bare wave has no barriers.
      if (!code || code->text.find("barrier") != std::string::npos || code->text.starts_with("ds_gws_"))
        continue;
      INFO(target.name << ": " << code->text);
      bare.wave.mode = word() & 0x8003ff;
      bare.wave.set_pair(isa::slot::kExec, attempt % 2 == 0 ? bare.wave.all_lanes() : word());
      try {
        bare.run({&*code, 1});
        ran.insert(code->text.substr(0, code->text.find(' ')));
      } catch (const isa::Unsupported& error) {
        CHECK(std::string_view(error.what()).find("not modelled") != std::string_view::npos);
      } catch (const isa::Fault& error) {
        CHECK(*error.what() != '\0');
      }
    }
    CHECK(ran.size() > 500);
  }
}

}  // namespace gfxsim::test
