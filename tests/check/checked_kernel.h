// A few lines of assembly, run under `check`.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "isa_models/target.h"
#include "tests/support/support.h"

namespace gfxsim::test {

/// The code starts with `out` in s[4:5], `flags` in s[6:7], and 4 times the work-item's id in v1. Before
/// gfx12 the workgroup's id is in s2.
struct CheckedKernel {
  std::string target;
  std::string code;
  int waves = 1;
  int workgroups = 1;
  std::string options;
  std::string out = "{type: i32, shape: [1001], fill: zero}";
  int vgprs = 32;

  Outcome run(const std::string& command = "check") const { return run_in(Folder(), command); }

  Outcome run_in(const Folder& folder, const std::string& command = "check") const {
    using isa::Feature;
    const isa::Target& model = *isa::find_target(target);
    folder.write(
        "k.s",
        fmt::format(R"(.text
.globl k
.p2align 8
.type k,@function
k: s_load_dwordx4 s[4:7], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
{}
{}
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_group_segment_fixed_size 1000
.amdhsa_private_segment_fixed_size 16
.amdhsa_next_free_vgpr {}
.amdhsa_next_free_sgpr 24
{}
.end_amdhsa_kernel
)",
                    model.has(Feature::split_counters) ? "s_wait_kmcnt 0" : "s_waitcnt lgkmcnt(0)", code,
                    vgprs,
                    model.has(Feature::unified_accumulators)                   ? ".amdhsa_accum_offset 32"
                    : model.has(Feature::wave32) && model.has(Feature::wave64) ? ".amdhsa_wavefront_size32 1"
                                                                               : ""));
    const std::string launch = fmt::format(
        "code: k.s\ngrid: [{}]\nblock: [{}]\nargs: [out, flags]\n"
        "buffers: {{out: {}, flags: {{type: i32, shape: [64], fill: zero}}}}\n",
        workgroups, waves * model.default_lanes(), out);
    return gfxsim({command, folder.write("k.yaml", launch), "--target", target}, options);
  }
};

/// The rules of the findings with that severity, in alphabetical order.
inline std::string rules(const Outcome& outcome, const std::string& severity = "error") {
  std::set<std::string> found;
  for (int index = 0;; ++index) {
    const std::string rule = outcome.at(fmt::format("/findings/{}/rule", index));
    if (rule.empty()) return fmt::to_string(fmt::join(found, " "));
    if (outcome.at(fmt::format("/findings/{}/severity", index)) == '"' + severity + '"')
      found.insert(rule.substr(1, rule.size() - 2));
  }
}

/// Checks that the errors are just these, and that the findings have each of the phrases.
inline Outcome expect_errors(const CheckedKernel& kernel, const std::string& errors,
                             const std::vector<std::string>& phrases = {}) {
  Outcome outcome = kernel.run();
  INFO(kernel.target << ":\n" << kernel.code << "\n" << outcome.output);
  CHECK(outcome.exit_code == (errors.empty() ? 0 : 1));
  CHECK(rules(outcome) == errors);
  for (const std::string& phrase : phrases)
    CHECK_MESSAGE(outcome.at("/findings").find(phrase) != std::string::npos, phrase);
  return outcome;
}

}  // namespace gfxsim::test
