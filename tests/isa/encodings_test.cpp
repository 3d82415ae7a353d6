// Bytes that hardware runs and LLVM refuses.
#include <fmt/ranges.h>
#include <llvm/Support/CrashRecoveryContext.h>

#include <random>

#include "tests/support/bare_wave.h"
#include "tests/support/sample_kernels.h"
#include "tests/support/targets.h"

namespace gfxsim::test {
namespace {

using Code = std::array<u32, 6>;

std::span<const std::byte> bytes_of_code(const Code& code) { return std::as_bytes(std::span(code)); }

/// LLVM crashes on some bytes. The disassembler recovers through signal handlers, which doctest has replaced.
isa::Disassembler disassembler_for(const std::string& name) {
  llvm::CrashRecoveryContext::Disable();
  llvm::CrashRecoveryContext::Enable();
  const isa::Target& target = *isa::find_target(name);
  return {target, target.default_lanes()};
}

struct Sample {
  const char* target;
  Code code;
  const char* text;
};

}  // namespace

TEST_CASE("what an unused field holds makes no difference") {
  const auto samples = std::to_array<Sample>({
      {"gfx1100", {0xd8000000, 0x05090201}, "ds_add_u32 v1, v2"},
      {"gfx1100", {0xd8400000, 0x04030201}, "ds_cmpstore_b32 v1, v2, v3"},
      {"gfx906", {0xda6c0004, 0x03070701}, "ds_read_b32 v3, v1 offset:4"},
      {"gfx942", {0xd81a0000, 0x05050201}, "ds_write_b32 v1, v2"},
      {"gfx1030", {0xd8d90000, 0x03070701}, "ds_read_b32 v3, v1"},
      {"gfx1201", {0xd8360000, 0x05050201}, "ds_store_b32 v1, v2"},
      {"gfx942", {0xbf8a0005}, "s_barrier"},
      {"gfx942", {0x7e0a0105}, "v_nop"},
      {"gfx942",
       {0x7e0202f9, 0x06051602},
       "v_mov_b32_sdwa v1, v2 dst_sel:DWORD dst_unused:UNUSED_PRESERVE src0_sel:WORD_1"},
      {"gfx942", {0xd1010401, 0x84160702}, "v_add_f32_e64 v1, v2, v3"},
      {"gfx1100", {0xd5810001, 0x04160702}, "v_mov_b32_e64 v1, v2"},
      {"gfx1030", {0xd4d20000, 0x00020702}, "v_cmpx_eq_u32_e64 v2, v3"},
      {"gfx1201", {0xcc0f4001, 0x1c160702}, "v_pk_add_f16 v1, v2, v3"},
      {"gfx1100", {0xca200485, 0x02000300}, "v_dual_mov_b32 v2, 5 :: v_dual_add_nc_u32 v1, v0, v1"},
      {"gfx942", {0xdc502000, 0x037f0900}, "flat_load_dword v3, v[0:1]"},
      {"gfx1030", {0xdc308000, 0x037f0000}, "global_load_dword v3, v[0:1], off"},
      {"gfx1100", {0xdc520000, 0x03fc0900}, "global_load_b32 v3, v[0:1], off"},
      {"gfx1201", {0xee05007c, 0x04820003, 0}, "global_load_b32 v3, v[0:1], off"},
      {"gfx1201", {0xc4050004, 0x00000003, 9}, "buffer_load_b32 v3, off, s[0:3], s4"},
      {"gfx1250", {0xd0310000, 0x05000007, 0x7c7c0400}, "tensor_load_to_lds s[0:3], s[4:11]"},
  });
  for (const Sample& sample : samples) {
    const auto found = disassembler_for(sample.target).disassemble(bytes_of_code(sample.code));
    CHECK(found.value_or(isa::Disassembly{}).text == std::string(sample.text));
  }
}

TEST_CASE("a field that may matter is never dropped") {
  const auto samples = std::to_array<Sample>({
      {"gfx942", {0xd1010001, 0x000206d1}, "v_add_f32 with a reserved source"},
      {"gfx942", {0xd1340001, 0x20020702}, "v_add_u32 with neg"},
      {"gfx942", {0xd13b0001, 0x80020702}, "v_fmac_f32 with neg on its accumulator"},
      {"gfx942", {0xd8ec0000, 0xff000001}, "ds_read_b64 past the last register"},
      {"gfx1100", {0xcd000004, 0x040c0501}, "v_interp_p10_f32 with a scalar source"},
  });
  for (const Sample& sample : samples) {
    INFO(std::string(sample.text));
    const isa::Disassembler disassembler = disassembler_for(sample.target);
    CHECK(disassembler.disassemble(bytes_of_code(sample.code)).value_or(isa::Disassembly{}).text == "");
    CHECK(disassembler.knows_opcode(bytes_of_code(sample.code)));
  }
}

TEST_CASE("the table of encodings finds the opcode of every instruction") {
  for (const isa::Target& target : tested_targets()) {
    const isa::Disassembler disassembler = disassembler_for(target.name);
    std::mt19937 random(1);
    std::set<std::string> missed;
    for (u32 attempt = 0; attempt < 8000; ++attempt) {
      // Encodings with two words start with two set bits, and most want many clear ones.
      Code code{};
      for (u32& word : code) word = low_word(random());
      for (u32& word : code) word &= attempt % 2 == 0 ? ~0U : low_word(random());
      if (attempt % 8 != 0) code[0] = 0xc0000000 | (low_word(random()) & 0x3fffc000) | field(code[0], 0, 14);
      const auto found = disassembler.disassemble(bytes_of_code(code));
      // LLVM also takes GCN 5's v_fma_mix on RDNA, which has no such encoding.
      if (found && !found->text.starts_with("v_fma_mix") && !disassembler.knows_opcode(bytes_of_code(code)))
        missed.insert(found->text.substr(0, found->text.find(' ')));
    }
    CHECK_MESSAGE(missed.empty(), target.name << ": " << fmt::format("{}", fmt::join(missed, " ")));
  }
}

TEST_CASE("only an opcode that the target lacks is the kernel's fault") {
  const auto run = [](const std::string& words) {
    return run_files("k.s", assembly_kernel(".long " + words),
                     "code: k.s\ngrid: [1]\nblock: [64]\nargs: []\n", "--target gfx942");
  };
  expect(run("0xd81a0000, 0x05050201"), 0);
  expect(run("0xd1340001, 0x20020702"), 3, {"gfx942 has this opcode"});
  expect(run("0xd3d40000, 0x04020100"), 1, {"not an instruction of gfx942"});
}

}  // namespace gfxsim::test
