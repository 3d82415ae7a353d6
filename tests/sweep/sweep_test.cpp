// Our own form of sweep file, and all that does not depend on the form.
#include <fmt/format.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <sstream>

#include "sim/cli/cli.h"
#include "sim/support/files.h"
#include "tests/sweep/project.h"

namespace gfxsim::test {

using Json = nlohmann::json;

Strings of_cases(const Outcome& outcome, const std::string& pointer) {
  Strings values;
  for (const Json& each : Json::parse(outcome.output).value("cases", Json::array())) {
    const Json value = each.value(Json::json_pointer(pointer), Json(""));
    values.push_back(value.is_string() ? value.get<std::string>() : value.dump());
  }
  return values;
}

TEST_CASE("a case that is wrong, does not compile, faults or hangs stops no other") {
  const Project project;
  const std::string file = kOneProblem + std::string("params: {MODE: [1, 2, 3, 4, 0]}\n");
  const Outcome outcome = project.sweep(file, "--max-instructions 100000");
  expect(outcome, 1, {"1 passed, 3 failed, 1 rejected"});
  CHECK(of_cases(outcome, "/status") == Strings{"fail", "rejected", "fail", "fail", "pass"});
  const Strings messages = of_cases(outcome, "/message");
  CHECK(of_cases(outcome, "/validation/mismatches")[0] == "90");
  CHECK(has(messages[1], "does not compile"));
  CHECK(has(messages[2], "memory fault"));
  CHECK(of_cases(outcome, "/findings/0/kind")[3] == "hang");
  expect(project.sweep(file, "--max-instructions 100000 --strict"), 1, {"strict"});
  // The command of a case repeats it.
  expect(gfxsim(Json::parse(outcome.at("/cases/0/command")).get<Strings>()), 1);
}

TEST_CASE("the exit code tells nothing applying from nothing passing") {
  const Project project;
  expect(project.sweep(kOneProblem, "--target gfx906,gfx1100"), 77, {"2 skipped"});
  expect(project.sweep(kOneProblem, "--target gfx906 --target gfx942"), 0, {"1 passed, 1 skipped"});
  expect(project.sweep(kOneProblem, "--target gfx906,gfx942 --set MODE=1"), 1, {"nothing passed"});
  for (const char* options : {"-k 7", "--alpha 2", "--type f16"})
    expect(project.sweep(kOneProblem, options), 1, {"1 rejected", "nothing passed"});
}

TEST_CASE("a code object is skipped on the targets that it was not built for") {
  const std::string launch = (source_folder() / "tests/triton/gfx942-f16-ragged.yaml").string();
  const Outcome outcome = gfxsim({"sweep", launch}, "--target gfx90a,gfx942 -m 64 -n 64 -k 64 --no-time");
  CHECK(of_cases(outcome, "/status") == Strings{"skip", "pass"});
}

TEST_CASE("a dry run lists the cases and rejections, and compiles nothing") {
  const Project project;
  const Outcome outcome = project.sweep(kSixProblems, "--dry-run --set MODE=2 -m 5 --target gfx942,gfx906");
  expect(outcome, 0, {"dry run"});
  CHECK(of_cases(outcome, "/status") == Strings{"planned", "skip", "rejected", "skip", "planned", "skip"});
  CHECK(has(of_cases(outcome, "/message")[2], "k % 4 == 0"));
}

TEST_CASE("sizes multiply out, and the command line replaces them") {
  const Project project;
  const std::string file =
      "trans: NN\nproblems:\n- {m: {from: 8, to: 30, step: 8}, n: 4, k: 4, lda: 9}\n- [8, [1, 2], 4]\n";
  const auto problems = [&](const std::string& options) {
    return of_cases(project.sweep(file, "--dry-run " + options), "/problem");
  };
  CHECK(problems("") ==
        Strings{"NN 8x4x4 lda=9", "NN 16x4x4 lda=9", "NN 24x4x4 lda=9", "NN 8x1x4", "NN 8x2x4"});
  CHECK(problems("-m 3") == Strings{"NN 3x4x4", "NN 3x1x4", "NN 3x2x4"});
  CHECK(problems("-m 3 -n 5,6 -k 12") == Strings{"NN 3x5x12", "NN 3x6x12"});
}

TEST_CASE("a large problem is validated in part, and says so") {
  const Project project;
  const std::string large = "problems: [[8192, 8192, 64]]\ntime: false\n";
  CHECK(of_cases(project.sweep(large), "/validation/checked") == Strings{"512"});
  CHECK(of_cases(project.sweep(large, "--workgroups first,last"), "/validation/reduced") ==
        Strings{"on the workgroups first,last"});
  CHECK(of_cases(project.sweep(large + "validate_at: {m: 9, n: 7}"), "/validation/reduced") ==
        Strings{"at 9x7x64"});
}

TEST_CASE("a malformed file names the line") {
  const Project project;
  for (const auto& [text, phrase] : std::vector<std::pair<std::string, std::string>>{
           {"problem: []", "sweep.yaml:3: unknown key 'problem'; did you mean 'problems'?"},
           {"problems:\n- [1, 2]", "sweep.yaml:4: a problem is"},
           {"problems:\n- m:\n  - 1\n  - -2", "sweep.yaml:6: '-2' is not a whole number"},
           {"problems:\n- {m: {from: 1, to: 9, step: 0}}", "sweep.yaml:4: '0'"},
           {"params:\n  MOD: [1]", "sweep.yaml:4: no kernel has the parameter 'MOD'; did you mean 'MODE'?"},
           {"params:\n  MODE: []", "sweep.yaml:4: at least one value"},
           {"type: f17", "sweep.yaml:3: the type 'f17'"},
           {"schema: 2", "sweep.yaml:3: it has schema 2"},
           {"a: b: c", "sweep.yaml:3: this is not valid YAML"}})
    expect(project.sweep(text), 2, {phrase});
  expect(
      gfxsim({"sweep", project.folder.write("s.yaml", "\xef\xbb\xbfKernels: [mfma]\r\nTARGETS: [gfx1]\r\n")}),
      2, {"s.yaml:2:", "gfx1"});
  expect(project.sweep("", "--shard 0/2"), 2, {"--shard 0/2", "from 1 to 2"});
  expect(project.sweep("", "--csv " + project.folder / "sweep.yaml"), 2, {"overwrite"});
}

TEST_CASE("too many cases are refused with their count") {
  const Project project;
  expect(project.sweep(
             "problems: [{m: {from: 1, to: 1000000}, n: {from: 1, to: 1000000}}]\nparams: {MODE: [0, 1]}"),
         2, {"2000000000000 cases", "limit is 100000"});
  expect(project.sweep("params: {PAUSE: {from: 0, to: 100000}}"), 2, {"100001 cases"});
}

TEST_CASE("a sweep resumes from its journal, unless the kernel has changed") {
  const Project project;
  const std::string journal = project.folder / "journal";
  const Outcome whole = project.sweep(kSixProblems, "--journal " + journal);
  // As if it had been killed while writing the last line.
  const std::string lines = read_file(journal);
  write_file(journal, lines.substr(0, lines.size() - 40));
  const Outcome resumed = project.sweep(kSixProblems, "--journal " + journal);
  CHECK(resumed.at("/resumed") == "3");
  CHECK(resumed.at("/cases") == whole.at("/cases"));
  CHECK(project.sweep(kSixProblems, "--journal " + journal).at("/resumed") == "4");
  CHECK(project.sweep(kSixProblems, "--restart --journal " + journal).at("/resumed").empty());
  project.edit(1, 0);
  expect(project.sweep(kSixProblems, "--journal " + journal), 1, {"4 failed"});
  expect(project.sweep(kSixProblems, "--journal " + project.folder / "gemm.hip"), 2, {"overwrite the input"});
  expect(project.sweep(kSixProblems, "--journal " + project.folder.write("notes", "mine")), 2,
         {"not the journal"});
  CHECK(read_file(project.folder / "gemm.hip") == kSource);
}

TEST_CASE("merged shards equal the whole sweep, and must be exactly its shards") {
  const Project project;
  const std::string file = kSixProblems + std::string("params: {PAUSE: [300, 0]}");
  const auto path = [&](int shard) { return project.folder / fmt::format("{}.json", shard); };
  for (int shard = 1; shard <= 3; ++shard)
    project.sweep(file, fmt::format("--shard {}/3 --output {}", shard, path(shard)));
  project.sweep(file, "--shard 3/3 -n 9 --output " + path(4));
  CHECK(gfxsim({"sweep", "--merge", path(3), path(1), path(2)}).output == project.sweep(file).output);
  expect(gfxsim({"sweep", "--merge", path(1), path(3)}), 2, {"shard 2/3 is missing"});
  expect(gfxsim({"sweep", "--merge", path(1), path(2), path(3), path(2)}), 2, {"shard 2/3 is doubled"});
  expect(gfxsim({"sweep", "--merge", path(1), path(2), path(4)}), 2, {"another sweep"});
  Json cut = Json::parse(read_file(path(2)));
  cut["cases"].erase(1);
  write_file(path(2), cut.dump());
  expect(gfxsim({"sweep", "--merge", path(1), path(2), path(3)}), 2, {"case 4 is missing"});
  expect(gfxsim({"sweep", "--merge", project.folder.write("bad.json", "{\n\"a\": ")}), 2,
         {"bad.json", "line 2"});
}

TEST_CASE("a baseline catches a case that no longer passes") {
  const Project project;
  const std::string old = project.folder / "old.json";
  project.sweep(kSixProblems, "--output " + old);
  expect(project.sweep(kSixProblems, "--baseline " + old), 0);
  expect(project.sweep(kOneProblem, "--baseline " + old), 2, {"no case in common"});
  project.folder.write("gemm.yaml", replaced(read_file(project.folder / "gemm.yaml"), "k % 4", "k % 8"));
  expect(project.sweep(kSixProblems, "--baseline " + old), 1, {"2 passed", "2 worse"});
}

TEST_CASE("the faster case ranks first, and a baseline catches a slower one") {
  const Project project;
  const std::string winners = project.folder / "winners.csv";
  const Outcome ranked = project.sweep(kOneProblem, "--set PAUSE=300,0 --winners " + winners);
  CHECK(of_cases(ranked, "/rank") == Strings{"2", "1"});
  CHECK(ranked.number("/cases/0/timing/us") > ranked.number("/cases/1/timing/us"));
  CHECK((has(read_file(winners), "\n1,pass,") && !has(read_file(winners), "\n0,pass,")));

  const std::string old = project.folder / "old.json";
  project.sweep(kOneProblem, "--output " + old);
  project.edit(0, 300);
  const Outcome slower = project.sweep(kOneProblem, "--baseline " + old);
  expect(slower, 1, {"1 worse"});
  CHECK(has(of_cases(slower, "/regression")[0], "slower than in the baseline"));
  expect(project.sweep(kOneProblem, "--threshold 1000 --baseline " + old), 0);
}

TEST_CASE("cases that the model cannot tell apart are ties, and keep their ranks") {
  const Outcome ranked = Project().sweep(kOneProblem, "--set PAUSE=301,0,300");
  CHECK(of_cases(ranked, "/rank") == Strings{"3", "1", "2"});
  CHECK(of_cases(ranked, "/tied_rank") == Strings{"2", "", "2"});
  CHECK(ranked.number("/cases/1/timing/interval_us/1") > ranked.number("/cases/1/timing/us"));
}

TEST_CASE("against the times of an older model, only a large slowdown is a regression") {
  const Project project;
  const std::string old = project.folder / "old.json";
  project.sweep(kOneProblem, "--output " + old);
  const auto against = [&](double factor) {
    Json results = Json::parse(read_file(old));
    Json& timing = results["cases"][0]["timing"];
    timing.erase("interval_us");
    timing["us"] = timing["us"].get<double>() / factor;
    return project.sweep(kOneProblem, "--baseline " + project.folder.write("older.json", results.dump()));
  };
  expect(against(1.3), 0);
  expect(against(2), 1, {"1 worse"});
}

TEST_CASE("a case whose time cannot be predicted passes without a rank") {
  const Outcome outcome = Project().sweep("problems: [[8, 8, [8, 1073741824]]]\nvalidate_at: {k: 8}");
  expect(outcome, 0, {"2 passed"});
  CHECK(of_cases(outcome, "/rank") == Strings{"1", ""});
  CHECK(has(of_cases(outcome, "/message")[1], "no predicted time"));
}

TEST_CASE("every report has every case, and users' text stays text") {
  const Project project;
  const Folder& folder = project.folder;
  const std::string file =
      folder.write("s.yaml",
                   "kernels: [{launch: gemm.yaml, name: '=<i>,\"'}]\nparams: {MODE: [0, 1, 2]}\n"
                   "targets: [gfx942, gfx906]\nproblems: [[8, 8, 8]]");
  std::ostringstream table;
  CHECK(cli::run_program({"sweep", file, "--csv", folder / "r.csv", "--junit", folder / "r.xml", "--html",
                          folder / "r.html"},
                         table, table) == 1);
  CHECK(has(table.str(), "it does not compile: static assertion failed"));
  CHECK(has(table.str(), "to repeat it: gfxsim check "));
  CHECK(has(table.str(), "6 cases: 1 passed, 1 failed, 1 rejected, 3 skipped"));
  CHECK(has(read_file(folder / "r.csv"), "\n3,skip,gfx906,8x8x8,8,8,8,1,\"'=<i>,\"\"\","));
  const std::string junit = read_file(folder / "r.xml");
  CHECK(has(junit, R"(name="gfx942" tests="3" failures="1" errors="0" skipped="1")"));
  CHECK(has(junit, R"(name="gfx906" tests="3" failures="0" errors="0" skipped="3")"));
  const std::string page = read_file(folder / "r.html");
  CHECK(has(page, "<th>gfx942</th><th>gfx906</th>"));
  for (const std::string& text : {junit, page}) {
    CHECK(has(text, "planted &#60;b&#62;&#38;"));
    CHECK_FALSE(has(text, "<i>"));
  }
}

TEST_CASE("the parity suite passes where there is WMMA, and is skipped elsewhere") {
  const std::string suite = (source_folder() / "kernels/sweeps/wmma_parity.yaml").string();
  const Outcome outcome =
      gfxsim({"sweep", suite}, std::getenv("GFXSIM_EXHAUSTIVE") != nullptr ? "" : "--shard 1/3");
  expect(outcome, 0);
  CHECK(outcome.number("/sweep/total") > 2 * 400);
  CHECK(outcome.number("/counts/pass") == of_cases(outcome, "/status").size());
  expect(gfxsim({"sweep", suite}, "--target gfx906,gfx1030"), 77);
}

}  // namespace gfxsim::test
