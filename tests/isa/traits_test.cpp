// What lowering records of instructions that never run.
#include "tests/support/bare_wave.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

std::vector<isa::Instruction> lowered(const std::string& name, const std::string& code) {
  const isa::Target& target = *isa::find_target(name);
  const isa::KernelShape shape{&target, target.default_lanes(), 512, 256};
  std::vector<isa::Instruction> instructions;
  for (const isa::Disassembly& line : assemble(name, shape.lanes, code)) {
    isa::BlockState block;
    isa::decode(line, shape, block, instructions.emplace_back());
  }
  return instructions;
}

/// The first of the registers that it reads in that role.
std::vector<u32> read_as(const isa::Instruction& instruction, isa::Role role) {
  std::vector<u32> firsts;
  for (const isa::Use& use : instruction.reads) {
    if (use.has(role)) firsts.push_back(use.first);
  }
  return firsts;
}

TEST_CASE("registers have roles") {
  using enum isa::Role;
  using Firsts = std::vector<u32>;
  const auto code = lowered("gfx942", R"(v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[8:11]
v_dot2c_f32_f16 v1, v2, v3
v_cndmask_b32 v0, v1, v2, s[6:7]
v_writelane_b32 v0, 1, s9
buffer_store_dwordx4 v[4:7], v1, s[0:3], s4 offen
ds_write_b16_d16_hi v1, v2)");
  CHECK(read_as(code[0], factor) == Firsts{4, 6});
  CHECK(read_as(code[0], addend) == Firsts{8});
  CHECK(read_as(code[1], factor) == Firsts{2, 3});
  CHECK(read_as(code[1], addend) == Firsts{1});
  CHECK(read_as(code[2], mask) == Firsts{6});
  CHECK(read_as(code[2], scalar_constant).empty());
  CHECK(read_as(code[3], lane_select) == Firsts{9});
  CHECK(read_as(code[4], stored) == Firsts{4});
  CHECK(read_as(code[4], scalar_source) == Firsts{0, 4});
  CHECK(code[4].is(isa::trait::kWideStore));
  CHECK(code[5].reads.back().bits == isa::kHighHalf);
}

TEST_CASE("a copy between the LDS and global memory has the direction of its global side") {
  const auto code = lowered(
      "gfx1250",
      "global_load_async_to_lds_b32 v0, v[2:3], off\nglobal_store_async_from_lds_b32 v[2:3], v0, off");
  CHECK(code[0].direction == isa::Direction::load);
  CHECK(code[1].direction == isa::Direction::store);
}

TEST_CASE("both halves of a dual-issue instruction count as work") {
  const auto code = lowered("gfx1100",
                            "v_dual_mov_b32 v0, v2 :: v_dual_fmac_f32 v1, v3, v4\n"
                            "v_dual_fmac_f32 v0, v2, v5 :: v_dual_dot2acc_f32_f16 v1, v3, v4");
  CHECK(code[0].flops == 2 * 32);
  CHECK(code[1].flops == 6 * 32);
}

TEST_CASE("waits, NOPs and branches say how long and where to") {
  const auto old = lowered("gfx942", "s_waitcnt vmcnt(33)\ns_nop 17\ns_cbranch_scc0 3");
  CHECK(old[0].waits[static_cast<u32>(isa::Counter::load)] == 33);
  CHECK(old[0].waits[static_cast<u32>(isa::Counter::lds)] == isa::kNoWait);
  CHECK(old[1].wait_states == 2);
  CHECK(old[2].control == isa::Control::conditional_branch);
  CHECK(old[2].target == 16);
  CHECK(lowered("gfx1201", "s_nop 17")[0].wait_states == 18);
}

}  // namespace
}  // namespace gfxsim::test
