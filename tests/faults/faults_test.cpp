// Every example in kernels/faults fails as its kind says, and its mended twin passes.
#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

struct Example {
  std::string name;
  const char* target;
  const char* kind;  // of its finding; empty if it has none
  bool only_wrong_when_late = false;
  int exit_code = 1;
  const char* problem = "-m 32 -n 64 -k 32";
};

const std::vector<Example> kExamples = {
    {"weak_wait", "gfx942", "wait", true},
    {"scalar_load_order", "gfx90a", "wait", true},
    {"load_to_lds", "gfx950", "wait", true},
    {"async_load", "gfx1250", "wait", true},
    {"tensor_load", "gfx1250", "wait", true},
    {"missing_barrier", "gfx1100", "race"},
    {"pending_lds_read", "gfx942", "race", true},
    {"unordered_waves", "gfx942", "race"},
    {"split_barrier", "gfx1201", "race"},
    {"mfma_hazard", "gfx942", "hazard"},
    {"wmma_hazard", "gfx1250", "hazard"},
    {"dpp_hazard", "gfx908", "hazard"},
    {"expert_waits", "gfx1250", "hazard"},
    {"replayed_load", "gfx1250", "hazard"},
    {"wmma_overlap", "gfx1250", "hazard"},
    {"wmma_lanes_off", "gfx1250", "hazard", false, 1, "-m 32 -n 40 -k 32"},
    {"transpose_pitch", "gfx950", "hazard"},
    {"wrapped_offset", "gfx942", "overflow"},
    {"dropped_store", "gfx942", "overflow"},
    {"split_k_without_atomics", "gfx942", "race"},
    {"narrow_scope", "gfx942", "race"},
    {"stale_flag", "gfx942", "race"},
    {"endless_spin", "gfx942", "hang"},
    {"not_resident", "gfx90a", "hang"},
    {"unreached_barrier", "gfx1201", "hang"},
    {"edge_overread", "gfx1030", "bounds", false, 1, "-m 32 -n 32 -k 31"},
    {"lds_too_small", "gfx942", "bounds"},
    {"too_few_registers", "gfx906", "bounds"},
    {"complex_temporaries", "gfx1250", ""},
    {"beta_zero", "gfx942", ""},
    {"padding_times_zero", "gfx942", ""},
    {"empty_kernel", "gfx950", ""},
    {"flushed_denormals", "gfx90a", "", false, 1, ""},
    {"wrong_target", "gfx942", "", false, 2},
    {"wrong_generic", "gfx942", "", false, 2},
    {"argument_size", "gfx942", "launch"},
    {"missing_argument", "gfx942", "launch"},
    {"block_size", "gfx942", "launch"},
    {"lds_not_zeroed", "gfx942", "undefined"},
    {"unwritten_maximum", "gfx942", "undefined"},
    {"workgroup_id", "gfx1201", "undefined"},
    {"wave_size", "gfx1100", "", false, 1, "-m 4 -n 4 -k 64"},
    {"wmma_layout", "gfx1201", ""},
    {"fp8_flavour", "gfx950", ""},
};

fs::path folder() { return source_folder() / "kernels/faults"; }

Outcome run(const char* command, const Example& example, const std::string& suffix,
            const std::string& options = "") {
  return gfxsim(
      {command, (folder() / (example.name + suffix + ".yaml")).string(), "--target", example.target},
      std::string(example.problem) + " " + options);
}

std::set<std::string> error_kinds(const Outcome& outcome) {
  std::set<std::string> kinds;
  for (const auto& finding :
       nlohmann::json::parse(outcome.output).value("findings", nlohmann::json::array())) {
    if (finding.at("severity") == "error") kinds.insert(finding.at("kind").get<std::string>());
  }
  return kinds;
}

TEST_CASE("every faulty kernel fails the checks with its kind of finding") {
  for (const Example& example : kExamples) {
    INFO(example.name);
    const Outcome outcome = run("check", example, "");
    expect(outcome, example.exit_code);
    if (*example.kind != '\0') {
      CHECK_MESSAGE(error_kinds(outcome).contains(example.kind), outcome.at("/findings"));
    } else if (example.exit_code == 1) {
      CHECK(outcome.number("/validation/mismatches") > 0);
    }
  }
}

TEST_CASE("every mended twin passes the checks, and the late schedule") {
  for (const Example& example : kExamples) {
    INFO(example.name);
    expect(run("check", example, "_mended"), 0);
    expect(run("check", example, "_mended", "--schedule late"), 0);
  }
}

TEST_CASE("a weak wait passes a plain run, and gives a wrong result under the late schedule") {
  for (const Example& example : kExamples) {
    if (!example.only_wrong_when_late) continue;
    INFO(example.name);
    expect(run("run", example, ""), 0);
    expect(run("run", example, "", "--schedule late"), 1, {"are wrong"});
  }
}

TEST_CASE("no example is left out") {
  std::set<std::string> files;
  for (const auto& entry : fs::directory_iterator(folder())) {
    if (entry.path().extension() == ".yaml") files.insert(entry.path().stem().string());
  }
  std::set<std::string> listed;
  for (const Example& example : kExamples) listed.insert({example.name, example.name + "_mended"});
  CHECK(files == listed);
}

}  // namespace
}  // namespace gfxsim::test
