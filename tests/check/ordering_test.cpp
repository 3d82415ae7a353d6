// The kinds wait, race and hang, and hazards along branches.
#include "tests/check/checked_kernel.h"

namespace gfxsim::test {
namespace {

using fmt::format;

const std::string kTwoLoads = "global_load_dword v2, v1, s[4:5]\nglobal_load_dword v3, v1, s[4:5]\n";

TEST_CASE("a register in flight is found, with the count that would have been enough") {
  for (const std::string target :
       {"gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"}) {
    const auto wait = [&](int count) {
      return target.starts_with("gfx12") ? format("s_wait_loadcnt {}", count)
                                         : format("s_waitcnt vmcnt({})", count);
    };
    expect_errors({target, kTwoLoads + wait(1) + "\nv_mov_b32 v4, v2"}, "");
    expect_errors({target, kTwoLoads + wait(2) + "\nv_mov_b32 v4, v2"}, "register-in-flight",
                  {"v2 is read", wait(1)});
    expect_errors({target, kTwoLoads + wait(1) + "\nv_mov_b32 v3, 0"}, "register-in-flight",
                  {"v3 is overwritten", wait(0)});
  }
}

TEST_CASE("each counter keeps its own order") {
  const std::string store =
      "global_load_dword v2, v1, s[4:5]\nglobal_store_dword v1, v1, s[4:5]\ns_waitcnt vmcnt(1)\nv_mov_b32 "
      "v3, v2";
  expect_errors({"gfx942", store}, "");
  expect_errors({"gfx1030", store}, "register-in-flight");

  const std::string scalar =
      "s_load_dword s8, s[4:5], 0\ns_load_dword s9, s[4:5], 0\ns_waitcnt lgkmcnt(1)\ns_mov_b32 s10, s8";
  expect_errors({"gfx942", scalar}, "register-in-flight", {"lgkmcnt(0)", "any order"});
  // The scalar load may be the one that has completed.
  const std::string mixed = "ds_read_b32 v2, v1\n{}\ns_waitcnt lgkmcnt(1)\nv_mov_b32 v3, v2";
  expect_errors({"gfx942", format(fmt::runtime(mixed), "s_load_dword s8, s[4:5], 0")}, "register-in-flight");
  expect_errors({"gfx942", format(fmt::runtime(mixed), "ds_read_b32 v4, v1")}, "");

  const std::string flat =
      "v_mov_b32 v2, s4\nv_mov_b32 v3, s5\nflat_load_dword v4, v[2:3]\nflat_load_dword v5, v[2:3]\ns_waitcnt "
      "{}\nv_mov_b32 v6, v4";
  expect_errors({"gfx942", format(fmt::runtime(flat), "vmcnt(0)")}, "register-in-flight", {"lgkmcnt(0)"});
  expect_errors({"gfx942", format(fmt::runtime(flat), "vmcnt(1) lgkmcnt(1)")}, "register-in-flight");
  expect_errors({"gfx1030", format(fmt::runtime(flat), "vmcnt(1) lgkmcnt(1)")}, "");

  // A full counter holds back the next instruction.
  expect_errors({"gfx942", "ds_read_b32 v2, v1\n.rept 15\nds_read_b32 v3, v1\n.endr\nv_mov_b32 v4, v2"}, "");
  expect_errors({"gfx942", "ds_read_b32 v2, v1\n.rept 14\nds_read_b32 v3, v1\n.endr\nv_mov_b32 v4, v2"},
                "register-in-flight", {"lgkmcnt(14)"});
}

TEST_CASE("loads that share a register but no bits, or that land in order, do not clash") {
  const std::string twice = "global_load_dword v2, v1, s[4:5]\nglobal_load_dword v2, v1, s[4:5]";
  expect_errors({"gfx942", twice}, "");
  expect_errors({"gfx1201", twice}, "register-in-flight");
  expect_errors({"gfx942", "global_load_dword v2, v1, s[4:5]\nds_read_b32 v2, v1"}, "register-in-flight");
  expect_errors({"gfx1201", "global_load_d16_b16 v2, v1, s[4:5]\nglobal_load_d16_hi_b16 v2, v1, s[4:5]"}, "");
  expect_errors(
      {"gfx942", "s_mov_b64 exec, 1\nglobal_load_dword v2, v1, s[4:5]\ns_mov_b64 exec, 2\nv_mov_b32 v2, 0"},
      "");
}

TEST_CASE("a narrow store takes one half of its register, while a load may be filling the other") {
  const auto store = [](const char* target, const char* load, const char* store) {
    return CheckedKernel{target, format("v_mov_b32 v2, 0\n{} v2, v1, s[4:5]\n{}", load, store)};
  };
  const char* low = "global_load_d16_b16";
  const char* high = "global_load_d16_hi_b16";
  for (const char* of_low :
       {"ds_store_b16 v1, v2", "ds_store_b8 v1, v2", "global_store_b16 v1, v2, s[4:5]"}) {
    expect_errors(store("gfx1100", high, of_low), "");
    expect_errors(store("gfx1100", low, of_low), "register-in-flight");
  }
  expect_errors(store("gfx1100", low, "ds_store_b16_d16_hi v1, v2"), "");
  expect_errors(store("gfx1100", high, "ds_store_b16_d16_hi v1, v2"), "register-in-flight");
  expect_errors(store("gfx1100", high, "ds_store_b32 v1, v2"), "register-in-flight");
  expect_errors(store("gfx1100", high, "ds_store_b16 v2, v1"), "register-in-flight");
  expect_errors(store("gfx1030", "global_load_short_d16_hi", "ds_write_b16 v1, v2"), "");
  // With ECC, the load clears the other half.
  expect_errors(store("gfx90a", "global_load_short_d16_hi", "ds_write_b16 v1, v2"), "register-in-flight");
}

TEST_CASE("one weak wait in a loop is one finding, with the lowest count") {
  const Outcome outcome =
      expect_errors({"gfx942",
                     "s_mov_b32 s8, 5\nloop:\n" + kTwoLoads +
                         "s_waitcnt vmcnt(2)\nv_mov_b32 v4, v2\nv_mov_b32 v4, v3\ns_sub_u32 s8, s8, "
                         "1\ns_cmp_lg_u32 s8, 0\ns_cbranch_scc1 loop",
                     2, 3},
                    "register-in-flight", {"vmcnt(0)", "k.s:"});
  CHECK(outcome.at("/findings/1").empty());
  CHECK(outcome.number("/findings/0/count") == 2 * 5 * 2 * 3);
}

TEST_CASE("copies to LDS are in flight until their own counter says otherwise") {
  const std::string direct =
      "v_readfirstlane_b32 s8, v1\ns_mov_b32 m0, s8\ns_nop 4\nglobal_load_lds_dword v1, s[4:5]\n";
  expect_errors({"gfx942", direct + "ds_read_b32 v2, v1"}, "lds-in-flight", {"vmcnt(0)"});
  expect_errors({"gfx942", direct + "s_waitcnt vmcnt(0)\nds_read_b32 v2, v1"}, "");
  const std::string other = "v_xor_b32 v3, 256, v1\nds_read_b32 v2, v3";
  expect_errors({"gfx942", direct + "s_barrier\ns_waitcnt vmcnt(0)\n" + other, 2}, "lds-in-flight",
                {"barrier"});
  expect_errors({"gfx942", direct + "s_waitcnt vmcnt(0)\ns_barrier\n" + other, 2}, "");

  const std::string asynchronous = "global_load_async_to_lds_b32 v1, v1, s[4:5]\n";
  expect_errors({"gfx1250", asynchronous + "s_wait_loadcnt 0\nds_load_b32 v2, v1"}, "lds-in-flight",
                {"s_wait_asynccnt 0"});
  expect_errors({"gfx1250", asynchronous + "s_wait_asynccnt 0\nds_load_b32 v2, v1"}, "");
}

TEST_CASE("waves need a barrier and a wait between their accesses to the same LDS bytes") {
  const std::string store = "v_xor_b32 v3, 256, v1\nds_write_b32 v1, v1\n";
  const std::string load = "ds_read_b32 v2, v3\n";
  const std::string barrier = "s_waitcnt lgkmcnt(0)\ns_barrier\n";
  expect_errors({"gfx942", store + "s_waitcnt lgkmcnt(0)\n" + load, 2}, "missing-barrier");
  expect_errors({"gfx942", store + "s_barrier\n" + load, 2}, "pending-at-barrier", {"lgkmcnt(0)"});
  expect_errors({"gfx942", store + barrier + load, 2}, "");
  expect_errors({"gfx942", store + barrier + load + barrier + "ds_write_b32 v1, v0", 2}, "");
  // Neighbouring bytes are not the same bytes, and atomics may meet.
  expect_errors({"gfx942",
                 "v_and_b32 v2, 63, v0\nv_lshrrev_b32 v3, 6, v0\nv_lshl_add_u32 v2, v2, 1, v3\nds_write_b8 "
                 "v2, v0\nds_read_u8 v4, v2",
                 2},
                "");
  expect_errors({"gfx942", "v_mov_b32 v2, 0\nds_add_u32 v2, v0", 2}, "");
}

TEST_CASE("a read that is pending at a barrier races only if its result is used") {
  const auto then = [](const std::string& code) {
    return CheckedKernel{"gfx942",
                         "ds_write_b32 v1, v1\nv_xor_b32 v3, 256, v1\ns_waitcnt lgkmcnt(0)\ns_barrier\n"
                         "ds_read_b32 v2, v3\ns_barrier\nds_write_b32 v1, v0\ns_waitcnt lgkmcnt(0)\n" +
                             code,
                         2};
  };
  const std::string use = "\nglobal_store_dword v1, v2, s[4:5]";
  for (const std::string& code : {use, "s_barrier" + use, "v_add_u32 v2, v2, v0" + use,
                                  "s_mov_b64 exec, 1\nv_mov_b32 v2, 0\ns_mov_b64 exec, -1" + use,
                                  "v_mov_b32_sdwa v2, v0 dst_sel:WORD_0 dst_unused:UNUSED_PRESERVE" + use,
                                  "v_writelane_b32 v2, 0, 0" + use})
    expect_errors(then(code), "pending-at-barrier", {"lgkmcnt(0)"});
  // One wave uses it, whether it runs before the store or after.
  for (const char* compare : {"gt", "le"}) {
    expect_errors(then(format("v_cmp_{}_u32 vcc, 64, v0\ns_cbranch_vccz end{}\nend:", compare, use)),
                  "pending-at-barrier");
  }
  for (const std::string& code :
       {std::string(), "v_mov_b32 v2, 0" + use, "global_load_dword v2, v1, s[4:5]\ns_waitcnt 0" + use,
        "s_mov_b64 exec, 1\nv_mov_b32 v2, 0\ns_mov_b64 exec, -2\nv_mov_b32 v2, 1\ns_mov_b64 exec, -1" + use})
    expect_errors(then(code), "");
}

TEST_CASE("a read that is pending in a ping-pong schedule is a race, and Triton's setting is named") {
  const auto ping_pong = [](const char* wait) {
    return CheckedKernel{"gfx942",
                         format(R"(ds_write_b32 v1, v1
v_xor_b32 v3, 256, v1
s_waitcnt lgkmcnt(0)
s_barrier
v_cmp_gt_u32 vcc, 64, v0
s_cbranch_vccnz read
s_barrier
read: ds_read_b32 v2, v3
{}
s_barrier
s_waitcnt lgkmcnt(0)
s_barrier
ds_write_b32 v1, v2
s_cbranch_vccz done
s_barrier
done:)",
                                wait),
                         2};
  };
  expect_errors(ping_pong(""), "pending-at-barrier", {"lgkmcnt(0)", "TRITON_HIP_USE_BLOCK_PINGPONG=0"});
  expect_errors(ping_pong("s_waitcnt lgkmcnt(0)"), "");
  const std::string in_step =
      "v_xor_b32 v3, 256, v1\nds_read_b32 v2, v3\ns_barrier\nds_write_b32 v1, v0\ns_waitcnt 0\nv_mov_b32 v4, "
      "v2";
  CHECK(expect_errors({"gfx942", in_step, 2}, "pending-at-barrier").output.find("ping-pong") ==
        std::string::npos);
}

TEST_CASE("a split barrier orders what precedes its signal before what follows its wait") {
  const std::string store = "ds_store_b32 v1, v1\ns_wait_dscnt 0\n";
  const std::string load = "v_xor_b32 v3, 128, v1\nds_load_b32 v2, v3\n";
  const std::string signal = "s_barrier_signal -1\n";
  const std::string wait = "s_barrier_wait -1\n";
  expect_errors({"gfx1201", store + signal + wait + load, 2}, "");
  expect_errors({"gfx1201", signal + store + wait + load, 2}, "missing-barrier");
  expect_errors({"gfx1201", store + signal + load + wait, 2}, "missing-barrier");
  expect_errors({"gfx1201", store + signal + load, 2}, "missing-barrier");
}

TEST_CASE("stores that race are a fault only if they differ and the value is used") {
  const auto race = [](const char* value, const char* use) {
    return CheckedKernel{
        "gfx942",
        format("v_and_b32 v2, 255, v1\nds_write_b32 v2, {}\ns_waitcnt lgkmcnt(0)\ns_barrier\nds_read_b32 v3, "
               "v2\ns_waitcnt lgkmcnt(0)\nglobal_store_dword v1, {}, s[4:5]",
               value, use),
        2};
  };
  expect_errors(race("v2", "v3"), "");
  CHECK(rules(expect_errors(race("v1", "v1"), ""), "note") == "unordered-lds-stores");
  expect_errors(race("v1", "v3"), "raced-value-used");
}

TEST_CASE("a counter in LDS that a wave polls orders the data before it") {
  const std::string code = R"(v_mov_b32 v2, 900
v_mov_b32 v4, 0
v_mov_b32 v5, 1
ds_write_b32 v2, v4
s_waitcnt lgkmcnt(0)
s_barrier
ds_write_b32 v1, v1
ds_add_u32 v2, v5
spin: ds_read_b32 v3, v2
s_waitcnt lgkmcnt(0)
v_cmp_gt_u32 vcc, {}, v3
s_cbranch_vccnz spin
v_xor_b32 v3, 256, v1
ds_read_b32 v3, v3)";
  expect_errors({"gfx942", format(fmt::runtime(code), 128), 2}, "");
  expect_errors({"gfx942", format(fmt::runtime(code), 64), 2}, "missing-barrier");
}

TEST_CASE("a plain store that another wave branches on may be a flag, or a missing barrier") {
  const std::string code =
      "v_mov_b32 v2, 0\nv_cmp_gt_u32 vcc, 64, v0\ns_cbranch_vccz read\nds_write_b32 v2, v2\nread: "
      "ds_read_b32 v3, v2\ns_waitcnt 0\nv_cmp_eq_u32 vcc, 0, v3\ns_cbranch_vccz read";
  CHECK(rules(expect_errors({"gfx942", code, 2}, ""), "note") == "lds-flag");
}

TEST_CASE("workgroups may share global bytes only through atomics, or if they store the same") {
  expect_errors({"gfx942", "v_mov_b32 v2, s2\nglobal_store_dword v1, v2, s[4:5]", 1, 2},
                "unordered-workgroups");
  expect_errors({"gfx942", "v_mov_b32 v2, s2\nglobal_atomic_add v1, v2, s[4:5]", 1, 2}, "");
  CHECK(rules(expect_errors({"gfx942", "global_store_dword v1, v1, s[4:5]", 1, 2}, ""), "note") ==
        "same-value-stores");
  expect_errors({"gfx942", "v_add_u32 v2, s2, v1\nglobal_store_byte v2, v2, s[4:5]", 1, 4}, "");
  expect_errors({"gfx942",
                 "s_cmp_eq_u32 s2, 0\ns_cbranch_scc1 add\nglobal_store_dword v1, v0, s[4:5]\nadd: "
                 "global_atomic_add v1, v0, s[4:5]",
                 1, 2},
                "unordered-workgroups");
}

/// Each workgroup does its own word to the same bytes: `l` loads them, `a` adds to them, and a digit is
/// stored.
CheckedKernel taking_turns(const std::vector<std::string>& words) {
  std::string code;
  for (std::size_t workgroup = 0; workgroup < words.size(); ++workgroup) {
    code += format("s_cmp_eq_u32 s2, {0}\ns_cbranch_scc0 past{0}\n", workgroup);
    for (const char letter : words[workgroup]) {
      code += letter == 'l'   ? "global_load_dword v3, v1, s[4:5]"
              : letter == 'a' ? "global_atomic_add v1, v1, s[4:5]"
                              : format("v_mov_b32 v2, {}\nglobal_store_dword v1, v2, s[4:5]", letter);
      code += "\ns_waitcnt vmcnt(0)\n";
    }
    code += format("past{}:\n", workgroup);
  }
  return {"gfx942", code, 1, static_cast<int>(words.size())};
}

TEST_CASE("workgroups may load what they all store, unless some order gives them another value") {
  using Words = std::vector<std::string>;
  for (const Words& words : {Words{"1l", "1l"}, {"1l", "1", "1l1l"}, {"21l", "1"}})
    CHECK(rules(expect_errors(taking_turns(words), ""), "note") == "same-value-stores");
  for (const Words& words : {Words{"1l", "2l"},
                             {"1l", "l"},
                             {"1", "1", "l1"},
                             {"l1", "1"},
                             {"1l", "12"},
                             {"1", "1a"},
                             {"a1", "1"},
                             {"21", "1l"},
                             {"2l1", "1"},
                             {"21l", "21l"}})
    expect_errors(taking_turns(words), "unordered-workgroups");
}

TEST_CASE("a workgroup may load what it stored, although others have stored the same while it waited") {
  const auto meeting = [](const char* store) {
    return CheckedKernel{"gfx942",
                         format(R"({}
global_store_dword v1, v1, s[4:5]
meet: v_mov_b32 v2, 0
v_mov_b32 v3, 1
global_atomic_add v2, v3, s[6:7]
spin: global_load_dword v3, v2, s[6:7] sc1
s_waitcnt vmcnt(0)
v_cmp_gt_u32 vcc, 4 * 64, v3
s_cbranch_vccnz spin
global_load_dword v4, v1, s[4:5])",
                                store),
                         1, 4};
  };
  expect_errors(meeting(""), "");
  expect_errors(meeting("s_cmp_eq_u32 s2, 1\ns_cbranch_scc1 meet"), "published-early");
}

TEST_CASE("data that a flag announces needs a wait, and the scope of the target") {
  const auto hand_over = [](const char* target, const char* store, const char* release, const char* acquire,
                            const char* load) {
    const bool is_gfx942 = std::string(target) == "gfx942";
    return CheckedKernel{
        target,
        format(R"(v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_cmp_eq_u32 s2, 0
s_cbranch_scc1 spin
global_store_dword v1, v0, s[4:5] {}
{}
global_store_dword v2, v3, s[6:7] {}
s_endpgm
spin: global_load_dword v3, v2, s[6:7] {}
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v3
s_cbranch_vccnz spin
{}
global_load_dword v4, v1, s[4:5] {})",
               store, release, is_gfx942 ? "sc1" : "", is_gfx942 ? "sc1" : "glc", acquire, load),
        1, 2};
  };
  const char* wait = "s_waitcnt vmcnt(0)";
  expect_errors(hand_over("gfx942", "sc1", wait, "", "sc1"), "");
  expect_errors(hand_over("gfx942", "", "buffer_wbl2 sc1\ns_waitcnt vmcnt(0)", "buffer_inv sc1", ""), "");
  expect_errors(hand_over("gfx942", "sc1", "", "", "sc1"), "published-early", {"vmcnt(0)"});
  expect_errors(hand_over("gfx942", "sc0", wait, "", "sc1"), "published-without-scope", {"buffer_wbl2"});
  // A copy can be stale only if the line was loaded before: here, for the word before the data.
  const auto cached = [](CheckedKernel kernel) {
    kernel.code = "v_add_u32 v1, 4, v1\nv_mov_b32 v2, 0\nglobal_load_dword v5, v2, s[4:5]\n" + kernel.code;
    return kernel;
  };
  expect_errors(cached(hand_over("gfx942", "sc1", wait, "buffer_inv sc0", "sc0")), "read-without-scope",
                {"buffer_inv sc1"});
  expect_errors(cached(hand_over("gfx90a", "", wait, "buffer_wbinvl1_vol", "")), "");
  expect_errors(cached(hand_over("gfx90a", "", wait, "", "")), "read-without-scope", {"glc"});
  CHECK(rules(expect_errors(hand_over("gfx90a", "", wait, "", ""), ""), "note") ==
        "first-read-without-scope");
}

TEST_CASE(
    "workgroups that wait for each other hang if their registers keep them from being resident together") {
  // 8 waves of 256 registers fill one of the 80 compute units.
  const auto meet = [](int workgroups, int vgprs) {
    CheckedKernel kernel{"gfx1030",
                         format(R"(v_mov_b32 v2, 0
v_mov_b32 v3, 1
global_atomic_add v2, v3, s[6:7]
spin: global_load_dword v3, v2, s[6:7] glc dlc
s_waitcnt vmcnt(0)
v_cmp_gt_u32 vcc_lo, {}, v3
s_cbranch_vccnz spin)",
                                workgroups * 8 * 32),
                         8, workgroups};
    kernel.vgprs = vgprs;
    return kernel;
  };
  expect_errors(meet(73, 32), "");
  expect_errors(meet(72, 256), "");
  expect_errors(meet(73, 256), "no-progress", {"only 72 at once"});
}

TEST_CASE("a taken branch stands in for the `s_branch` after it, which LLVM counts as a wait state") {
  const auto after = [](const char* second, int nops) {
    return CheckedKernel{"gfx942", format(R"(s_cmp_eq_u32 0, 0
v_mfma_f32_16x16x4_f32 v[4:7], v1, v1, 0
s_cbranch_scc1 use
{}
use: s_nop {}
v_mov_b32 v2, v4
done:)",
                                          second, nops - 1)};
  };
  CHECK(rules(expect_errors(after("s_branch done", 9), ""), "note").empty());
  CHECK(rules(expect_errors(after("s_branch done", 8), ""), "note") == "cautionary-wait-states");
  expect_errors(after("s_branch done", 7), "missing-wait-states");
  expect_errors(after("s_endpgm", 8), "missing-wait-states");
}

TEST_CASE("a wave may end before a barrier, but not work on without it") {
  const std::string skip = "v_cmp_gt_u32 vcc, 64, v0\ns_cbranch_vccnz past\ns_barrier\n";
  const std::string work = "global_store_dword v1, v0, s[4:5]\n";
  CHECK(rules(expect_errors({"gfx942", skip + work + "past:", 2}, ""), "note") == "ended-before-barrier");
  expect_errors({"gfx942", skip + "past: " + work, 2}, "skipped-barrier");
  expect_errors({"gfx1201", "s_barrier_wait -1", 2}, "no-progress");
}

}  // namespace
}  // namespace gfxsim::test
