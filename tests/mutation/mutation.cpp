#include "tests/mutation/mutation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "isa_models/decode/syntax.h"
#include "sim/cli/cli.h"
#include "sim/code/compiler.h"

namespace gfxsim::mutation {
namespace {

/// No rule asks for more wait states after a matrix instruction.
constexpr int kLongestHazard = 20;

std::vector<std::string> trimmed_lines(const fs::path& path) {
  std::istringstream text(read_file(path));
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);)
    lines.push_back(line.starts_with('\t') ? line.substr(1) : line);
  return lines;
}

/// A few tiles, and enough of k for every stage of a pipelined loop.
nlohmann::json run(const char* command, const fs::path& launch, const char* schedule) {
  std::ostringstream output;
  const int exit_code = cli::run_program({command, launch.string(), "-m", "128", "-n", "128", "-k", "528",
                                          "--threads", "1", "--schedule", schedule, "--json"},
                                         output, output);
  nlohmann::json report = nlohmann::json::parse(output.str());
  if (exit_code > 1) throw std::runtime_error(report.at("message"));
  return report;
}

std::size_t count_findings(const nlohmann::json& report, const char* key, const char* value) {
  const nlohmann::json& findings = report.at("findings");
  return std::count_if(findings.begin(), findings.end(),
                       [&](const auto& finding) { return finding.at(key) == value; });
}

/// The wait with each of its counts raised by one.
std::vector<std::string> weakened(const std::string& line) {
  std::vector<std::string> weaker;
  for (std::size_t open = line.find('('); open != std::string::npos; open = line.find('(', open + 1)) {
    weaker.push_back(fmt::format("{}{}{}", line.substr(0, open + 1), std::stoi(line.substr(open + 1)) + 1,
                                 line.substr(line.find(')', open))));
  }
  if (!weaker.empty()) return weaker;
  const std::size_t space = line.rfind(' ');
  const i64 count = isa::parse_integer(line.substr(space + 1));
  weaker.push_back(fmt::format("{} {}", line.substr(0, space), count + 1));
  if (line.find("cnt_dscnt") != std::string::npos)
    weaker.push_back(fmt::format("{} {}", line.substr(0, space), count + 0x100));
  return weaker;
}

}  // namespace

Subject::Subject(const fs::path& launch, const fs::path& scratch)
    : lines_(trimmed_lines(fs::path(launch).replace_extension(".amdgcn"))),
      source_(scratch / "mutant.amdgcn"),
      launch_(scratch / "mutant.yaml") {
  std::string text = "code: mutant.hsaco\n";
  for (const std::string& line : trimmed_lines(launch)) text += line.starts_with("code:") ? "" : line + "\n";
  write_file(launch_, text);
  build({Kind::wait, 0, lines_.at(0)});
  const nlohmann::json report = run("check", launch_, "late");
  if (report.at("status") != "pass")
    throw std::runtime_error(
        fmt::format("{} fails unchanged: {}", launch.string(), report.at("message").dump()));
  if (lint_fails()) throw std::runtime_error(fmt::format("{} fails lint unchanged", launch.string()));
  own_hazards_ = count_findings(report, "kind", "hazard");
}

bool Subject::follows_matrix_instruction(std::size_t line) const {
  for (int distance = 0; distance < kLongestHazard && line-- != 0;) {
    const std::string& text = lines_[line];
    if (text.starts_with("v_mfma") || text.starts_with("v_smfmac") || text.starts_with("v_wmma")) return true;
    const bool is_instruction = !text.empty() && text[0] >= 'a' && text[0] <= 'z';
    distance += text.starts_with("s_nop") ? std::stoi(text.substr(6)) + 1 : is_instruction ? 1 : 0;
  }
  return false;
}

std::vector<Mutant> Subject::mutants() const {
  std::vector<Mutant> all;
  for (std::size_t index = 0; index < lines_.size(); ++index) {
    const std::string& line = lines_[index];
    if (line.starts_with("s_wait_alu") || line.starts_with("s_waitcnt_depctr") ||
        line.starts_with("s_wait_xcnt")) {
      all.push_back({Kind::dependency_wait, index});
    } else if (line.starts_with("s_wait")) {
      all.push_back({Kind::wait, index});
      for (std::string& weaker : weakened(line)) all.push_back({Kind::wait, index, std::move(weaker)});
    } else if (line.starts_with("s_barrier")) {
      all.push_back({Kind::barrier, index});
      if (!line.starts_with("s_barrier_signal")) continue;
      std::size_t wait = index;
      while (!lines_.at(wait).starts_with("s_barrier_wait")) ++wait;
      all.push_back({Kind::barrier, index, "", wait});
    } else if (line.starts_with("s_nop") || line == "v_nop") {
      const Kind kind = follows_matrix_instruction(index) ? Kind::matrix_nop : Kind::other_nop;
      all.push_back({kind, index});
      if (line != "v_nop" && line != "s_nop 0")
        all.push_back({kind, index, fmt::format("s_nop {}", std::stoi(line.substr(6)) - 1)});
    }
  }
  return all;
}

void Subject::build(const Mutant& mutant) const {
  std::vector<std::string> lines = lines_;
  lines[mutant.line] = mutant.replacement;
  if (mutant.partner != 0) lines[mutant.partner].clear();
  write_file(source_, fmt::format("{}\n", fmt::join(lines, "\n")));
  write_file(fs::path(source_).replace_extension(".hsaco"),
             compile(source_, declared_target(source_).value(), {}));
}

bool Subject::lint_fails() const {
  std::ostringstream output;
  const int exit_code =
      cli::run_program({"lint", fs::path(source_).replace_extension(".hsaco").string()}, output, output);
  if (exit_code > 1) throw std::runtime_error(output.str());
  return exit_code == 1;
}

Effect Subject::check_and_lint(const Mutant& mutant) const {
  build(mutant);
  const nlohmann::json checked = run("check", launch_, "early");
  const auto is_wait_or_hazard = [](const nlohmann::json& finding) {
    return finding.at("severity") == "error" &&
           (finding.at("kind") == "wait" || finding.at("kind") == "hazard");
  };
  return {.is_error = count_findings(checked, "severity", "error") != 0,
          .is_note = count_findings(checked, "kind", "hazard") > own_hazards_,
          .is_wait_or_hazard = std::ranges::any_of(checked.at("findings"), is_wait_or_hazard),
          .is_lint_error = lint_fails()};
}

Effect Subject::test(const Mutant& mutant) const {
  Effect effect = check_and_lint(mutant);
  effect.changes_output = run("run", launch_, "late").at("status") != "pass";
  return effect;
}

bool Subject::reaches(const Mutant& mutant) const {
  build({mutant.kind, mutant.line, "s_trap 2"});
  return run("run", launch_, "early").at("status") != "pass";
}

std::vector<fs::path> launches_in(const fs::path& folder) {
  std::vector<fs::path> launches;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".amdgcn")
      launches.push_back(fs::path(entry.path()).replace_extension(".yaml"));
  }
  std::ranges::sort(launches);
  return launches;
}

}  // namespace gfxsim::mutation
