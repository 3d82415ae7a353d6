// Kernels of a few instructions, for the tests of what `lint` finds.
#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/support/support.h"

namespace gfxsim::test {

/// `body` has semicolons between its instructions.
inline std::string kernel_text(const std::string& name, std::string body, const std::string& target) {
  std::ranges::replace(body, ';', '\n');
  const bool is_unified =
      target.starts_with("gfx90a") || target.starts_with("gfx94") || target.starts_with("gfx95");
  const bool has_wave32 = target.starts_with("gfx1") && !target.starts_with("gfx125");
  return fmt::format(
      ".text\n.globl {0}\n.p2align 8\n.type {0},@function\n{0}:\n{1}\ns_endpgm\n.rodata\n.p2align 6\n"
      ".amdhsa_kernel {0}\n.amdhsa_next_free_vgpr 128\n.amdhsa_next_free_sgpr 48\n.amdhsa_user_sgpr_count "
      "15\n"
      "{2}{3}.end_amdhsa_kernel\n",
      name, body, is_unified ? ".amdhsa_accum_offset 64\n" : "",
      has_wave32 ? ".amdhsa_wavefront_size32 1\n" : "");
}

struct LintCase {
  std::string body;
  std::string findings;  // such as "error register-in-flight", with commas between
};

/// Lints them all as one file, so that the assembler runs once.
inline void check_cases(const std::string& target, const std::vector<LintCase>& cases) {
  std::string text;
  for (std::size_t index = 0; index < cases.size(); ++index)
    text += kernel_text(fmt::format("k{}", index), cases[index].body, target);
  const Folder folder;
  const Outcome outcome = gfxsim({"lint", folder.write("cases.s", text), "--target", target});
  REQUIRE_MESSAGE(outcome.exit_code <= 1, outcome.message);
  const nlohmann::json findings = nlohmann::json::parse(outcome.output).at("findings");
  for (std::size_t index = 0; index < cases.size(); ++index) {
    std::string found;
    for (const auto& finding : findings) {
      if (finding.at("kernel") != fmt::format("k{}", index)) continue;
      found += fmt::format("{}{} {}", found.empty() ? "" : ", ", finding.at("severity").get<std::string>(),
                           finding.at("rule").get<std::string>());
    }
    CHECK_MESSAGE(found == cases[index].findings, target << ": " << cases[index].body);
  }
}

}  // namespace gfxsim::test
