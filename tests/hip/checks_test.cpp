// The checks of a program's own calls and accesses.
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "tests/hip/programs.h"

namespace gfxsim::test {
namespace {

const std::string& ordering() {
  static const std::string program = build(
      bare_clang("--offload-arch=gfx942 --offload-arch=gfx90a -gline-tables-only"), "ordering", link_with(7));
  return program;
}

/// Its rules of that severity, each once.
std::string rules_of(const Outcome& outcome, const std::string& severity = "error") {
  std::set<std::string> rules;
  const auto report = nlohmann::json::parse(outcome.output);
  for (const auto& finding : report.at("findings")) {
    if (finding.at("severity") == severity) rules.insert(finding.at("rule").get<std::string>());
  }
  return fmt::to_string(fmt::join(rules, " "));
}

TEST_CASE("each pattern passes, and fails by its rule when it is made faulty") {
  const std::map<std::string, std::string> patterns = {
      {"unordered-streams", "streams bytes atomics flags values synchronous_copy graph gpus"},
      {"host-does-not-wait", "query halves managed registered polling system_calls handlers host_function"},
      {"used-before-allocation", "allocation"},
      {"use-after-free", "after_free"},
      {"freed-in-use", "unregister"},
      {"unwritten-value-used", "garbage workspace"}};
  for (const auto& [rule, names] : patterns) {
    for (const std::string& name : split(names)) {
      INFO(name);
      expect(exec("--check --gpus 2 --target gfx90a", {ordering(), name}), 0);
      const Outcome faulty = exec("--json --check --gpus 2 --target gfx942", {ordering(), name, "faulty"});
      CHECK(rules_of(faulty) == rule);
      // Only a comparison shows the write to a page that registered memory shares.
      CHECK(faulty.at("/findings/0/calls/0/stack/0").empty() == (name == "registered"));
      CHECK(faulty.number("/program_exit_code") == 0);
    }
  }
  expect(exec("--target gfx942", {ordering(), "garbage"}), 0);
}

TEST_CASE("each example of kernels/faults/host has its finding, unless it is mended") {
  const std::map<std::string, std::string> rules = {
      {"unordered_streams", "unordered-streams"}, {"read_before_wait", "host-does-not-wait"},
      {"freed_in_use", "freed-in-use"},           {"not_cleared", "unwritten-value-used"},
      {"fine_grained_atomics", "dropped-atomic"}, {"leak", "leak"}};
  const std::string headers = source_folder() / "tests/hip/programs/bare";
  for (const fs::path& file : fs::directory_iterator(source_folder() / "kernels/faults/host")) {
    if (file.extension() != ".hip") continue;
    const std::string name = file.stem();
    INFO(name);
    const Folder folder;
    const std::string program = folder / name;
    expect(
        start(bare_clang("--offload-arch=gfx90a") + Words{"-I", headers, file, "-o", program} + link_with(7)),
        0);
    CHECK(rules_of(exec("--json --check --target gfx90a", {program}), name == "leak" ? "note" : "error") ==
          rules.at(name));
    const Outcome mended = exec("--json --check --target gfx90a", {program, "mended"});
    CHECK(mended.exit_code == 0);
    CHECK(mended.at("/findings") == "[]");
    if (name == "fine_grained_atomics") CHECK(exec("--target gfx90a", {program}).exit_code == 1);
  }
}

TEST_CASE("a race names both launches and their lines, and a file of suppressions accepts it alone") {
  const Folder folder;
  const std::string file = folder / "accepted";
  const Words racy = {ordering(), "streams", "faulty"};
  expect(exec("--check --target gfx942 --write-suppressions " + file, racy), 1,
         {"launch 3 reads byte 0 of buffer 1, which launch 2 writes",
          "in launch 3, copy<<<(1, 1, 1), (64, 1, 1)>>>(buffer 1 + 256, buffer 1), on stream 2",
          "and launch 2, set<<<(1, 1, 1), (64, 1, 1)>>>(buffer 1, 1), on stream 1", "launch 2 writes it at"});
  CHECK(read_file(file).find("\nunordered-streams@") != std::string::npos);
  expect(exec("--check --target gfx942 --suppressions " + file, racy), 0, {"1 suppressed"});
  expect(exec("--check --target gfx942 --suppressions " + file, {ordering(), "graph", "faulty"}), 1,
         {"on a graph of stream 1"});
}

TEST_CASE("a cooperative launch is captured as one") {
  const Folder folder;
  expect(exec("--target gfx942 --capture " + folder / "", {ordering(), "cooperative"}), 0);
  CHECK(read_file(folder / "002-set.yaml").find("cooperative: 1") != std::string::npos);
  expect(gfxsim({"check", folder / "002-set.yaml"}), 0);
}

}  // namespace
}  // namespace gfxsim::test
