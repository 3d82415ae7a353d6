// What a sweep's pass, and its winner, can be trusted to mean.
#include <nlohmann/json.hpp>

#include "sim/support/files.h"
#include "tests/sweep/project.h"

namespace gfxsim::test {
namespace {

Outcome repeat_case(const Outcome& sweep, int index) {
  return gfxsim(nlohmann::json::parse(sweep.at(fmt::format("/cases/{}/command", index))).get<Strings>());
}

/// The project with another launch file.
struct Relaunched : Project {
  Relaunched(const std::string& grid, const std::string& more) {
    folder.write("gemm.yaml", fmt::format(R"(code: gemm.hip
params: {{MODE: 0, PAUSE: 0, DIV: 1}}
gemm: {{a: f32, d: f32, order: row, trans: NN}}
grid: {}
block: [8, 8]
args: [a, b, d, m, n, k, lda, ldb, ldd]
{}
)",
                                          grid, more));
  }
};

const std::string kTileMap = "tile: {row: y * 8, col: x * 8, rows: 8, cols: 8}";

}  // namespace

TEST_CASE("a sweep runs the checks unless it is told not to, so a missing wait does not win") {
  const Folder folder;
  const std::string start = fmt::format(
      "kernels: [{}]\ntargets: [gfx942]\nproblems: [[2, 64, 4]]\nparams: {{LOADS_IN_FLIGHT: [0, 1]}}\n",
      (source_folder() / "tests/formats/samples/launch.yaml").string());
  const auto sweep = [&](const std::string& more, const std::string& options) {
    return gfxsim({"sweep", folder.write("sweep.yaml", start + more)}, options);
  };
  const Outcome checked = sweep("", "");
  expect(checked, 1, {"1 passed, 1 failed"});
  CHECK(of_cases(checked, "/rank") == Strings{"1", ""});
  CHECK(of_cases(checked, "/findings/0/kind") == Strings{"", "wait"});
  expect(repeat_case(checked, 1), 1, {"wait"});
  expect(sweep("", "--no-check"), 0);
  expect(sweep("check: false", ""), 0);
  expect(sweep("check: false", "--check"), 1);
  expect(sweep("", "--kinds race"), 0);
  expect(repeat_case(sweep("", "--suppress wait"), 1), 0, {"suppressed"});
  expect(sweep("", "--no-check --kinds wait"), 2, {"--kinds does not go with --no-check"});
}

TEST_CASE("a failure is exit 1 unless the baseline has it, when resumed and when merged too") {
  const Project project;
  const Folder& folder = project.folder;
  const auto sweep = [&](const std::string& options) {
    return project.sweep(kOneProblem, "--no-time " + options);
  };
  expect(sweep("--set MODE=0 --output " + folder / "clean.json"), 0);
  expect(sweep("--set MODE=0,1 --output " + folder / "known.json"), 1);
  const std::string known = " --baseline " + folder / "known.json";
  expect(sweep("--set MODE=0,1 --baseline " + folder / "clean.json"), 1);
  const Outcome excused = sweep("--set MODE=0,1" + known);
  expect(excused, 0, {"1 failed in the baseline too"});
  CHECK(of_cases(excused, "/known_failure") == Strings{"", "true"});
  expect(sweep("--set MODE=0,1,3" + known), 1, {"2 failed"});
  expect(sweep("--set MODE=0,1 --strict" + known), 1, {"strict"});
  expect(sweep("--set MODE=1" + known), 1, {"nothing passed"});

  const std::string journalled = "--set MODE=0,1 --journal " + folder / "journal";
  expect(sweep(journalled + known), 0);
  const Outcome resumed = sweep(journalled);
  expect(resumed, 1);
  CHECK(resumed.at("/resumed") == "2");

  for (const int shard : {1, 2})
    sweep(
        fmt::format("--set MODE=0,1 --shard {0}/2 --output {1}{0}.json{2}", shard, folder / "shard", known));
  const Strings merge = {"sweep", "--merge", folder / "shard1.json", folder / "shard2.json"};
  expect(gfxsim(merge), 1);
  expect(gfxsim(merge, known), 0);
}

TEST_CASE("a candidate that cannot be built or does not fit is rejected, but a broken kernel is exit 1") {
  const Project project;
  const Folder& folder = project.folder;
  const std::string launch = read_file(folder / "gemm.yaml");
  expect(project.sweep(kOneProblem, "--set MODE=0,2"), 0, {"1 passed, 1 rejected"});

  folder.write("big.hip", replaced(kSource, "float sum",
                                   "volatile __shared__ float room[PAUSE + 1]; room[row] = 0; float sum"));
  folder.write("big.yaml", replaced(launch, "gemm.hip", "big.hip"));
  folder.write("wide.yaml", replaced(launch, "block: [8, 8", "block: [8, 8 + PAUSE"));
  folder.write("broken.hip", "this is no kernel");
  folder.write("broken.yaml", replaced(launch, "gemm.hip", "broken.hip"));
  const auto beside_a_right_one = [&](const std::string& kernel, const std::string& options = "") {
    const std::string text =
        fmt::format("kernels: [gemm.yaml, {}]\ntargets: [gfx942]\ntime: false\n{}", kernel, kOneProblem);
    return gfxsim({"sweep", folder.write("sweep.yaml", text)}, options);
  };
  expect(beside_a_right_one("{launch: big.yaml, params: {PAUSE: 20000}}"), 0, {"1 passed, 1 rejected"});
  expect(beside_a_right_one("{launch: wide.yaml, params: {PAUSE: [0, 200]}}"), 0, {"2 passed, 1 rejected"});
  expect(beside_a_right_one("{launch: gemm.yaml, name: other, params: {MODE: 2}}"), 0, {"1 rejected"});
  expect(beside_a_right_one("broken.yaml"), 1, {"1 passed, 1 failed"});
  const std::string broken = "{launch: broken.yaml, params: {PAUSE: [0, 1]}}";
  expect(beside_a_right_one(broken, "--output " + folder / "old.json"), 1,
         {"2 rejected", "no candidate of broken.yaml"});
  expect(gfxsim({"sweep", "--merge", folder / "old.json"}), 1, {"no candidate of broken.yaml"});
  expect(beside_a_right_one(broken, "--baseline " + folder / "old.json"), 0);
}

TEST_CASE("a case that is validated in part fails if its grid does not cover D") {
  const std::string smaller = "validate_at: {m: 16, n: 16, k: 64}";
  for (const auto& [map, file, options] :
       std::vector<std::array<std::string, 3>>{{kTileMap, "", "--workgroups 2"},
                                               {kTileMap, smaller, ""},
                                               {"", smaller, ""},
                                               {"", "", "--workgroups 2"}}) {
    INFO(map, file, options);
    const Relaunched project(R"(["n > 16 ? n / 8 / DIV : n / 8", m / 8])", map);
    const Outcome outcome =
        project.sweep("problems: [{m: 32, n: [64, 68], k: 128}]\n" + file, options + " --set DIV=1,2");
    expect(outcome, 1);
    CHECK(of_cases(outcome, "/status") == Strings{"pass", "fail", "fail", "fail"});
    CHECK(of_cases(outcome, "/rank")[0] == "1");
    if (!map.empty()) CHECK(has(of_cases(outcome, "/message")[2], "none of them owes row 0, column 64"));
    expect(repeat_case(outcome, 1), 1);
  }
  const Relaunched large("[n / 8, m / 8]", kTileMap);
  CHECK(of_cases(large.sweep("problems: [[[8192, 8196], 8192, 64]]\ntime: false"), "/status") ==
        Strings{"pass", "fail"});
}

TEST_CASE("the run that shows a grid to cover D has a k that the kernel takes") {
  const Relaunched project("[n / 8, m / 8]", "");
  project.folder.write("gemm.hip", replaced(kSource, "i < k", "i < k / 32 * 32"));
  expect(project.sweep("problems: [[32, 32, 256]]\nvalidate_at: {m: 8, n: 8}"), 0);
}

TEST_CASE("a smaller problem does not stand in for one that runs other code") {
  const Project project;
  project.folder.write("gemm.yaml",
                       replaced(read_file(project.folder / "gemm.yaml"), "MODE: 0", "MODE: m > 16"));
  CHECK(of_cases(project.sweep("problems: [[[16, 32], 8, 8]]\nvalidate_at: {m: 8}"), "/status") ==
        Strings{"pass", "fail"});
}

TEST_CASE("a case that is given no size runs awkward problems too, and its journal knows their code") {
  const Project project;
  const Folder& folder = project.folder;
  folder.write("gemm.yaml", read_file(folder / "gemm.yaml") + "cases: [{when: m != 256, code: edges.hip}]\n");
  folder.write("edges.hip", kSource);
  const std::string options = "--no-time --journal " + folder / "journal";
  expect(project.sweep("", options), 0);
  folder.write("edges.hip", replaced(kSource, "* lda", "* ldb"));
  const Outcome outcome = project.sweep("", options);
  expect(outcome, 1);
  expect(repeat_case(outcome, 0), 1, {"awkward problem"});
  expect(project.sweep("", options + " -k 256"), 0);
  expect(project.sweep("m: 256", options), 0);
}

TEST_CASE("a case that nothing validates has no rank, and does not win") {
  const Project project;
  project.folder.write("idle.hip", "extern \"C\" __global__ void idle() {}");
  project.folder.write("idle.yaml", "code: idle.hip\ngrid: [1]\nblock: [64]\n");
  const std::string file = "kernels: [idle.yaml, gemm.yaml]\ntargets: [gfx942]\n" + std::string(kOneProblem);
  const Outcome outcome =
      gfxsim({"sweep", project.folder.write("s.yaml", file), "--winners", project.folder / "best.csv"});
  CHECK(outcome.number("/cases/0/timing/us") < outcome.number("/cases/1/timing/us"));
  CHECK(of_cases(outcome, "/rank") == Strings{"", "1"});
  CHECK(has(of_cases(outcome, "/message")[0], "nothing validates it"));
  CHECK_FALSE(has(read_file(project.folder / "best.csv"), "idle"));
}

TEST_CASE("a journal notices a change in any file that a result depends on") {
  const Folder folder;
  folder.write("fill.hip", R"(#include "value.h"
extern "C" __global__ void fill(const int* in, int* out) {
  int more;
  asm(".include \"" FOLDER "more.inc\"\nv_mov_b32 %0, MORE" : "=v"(more));
  out[threadIdx.x] = in[threadIdx.x] + kValue + more;
}
extern "C" __global__ void other(const int*, int* out) { out[threadIdx.x] = 0; })");
  const std::string header = fmt::format("#define FOLDER \"{}\"\nconstexpr int kValue = ", folder / "");
  const auto word = [](char value) { return std::string{value, 0, 0, 0}; };
  const std::string launch =
      "code: fill.hip\ngrid: [1]\nblock: [1]\nargs: [in, out]\nbuffers:\n"
      "  in: {type: i32, shape: [1], fill: in.bin}\n  out: {type: i32, shape: [1], expect: out.bin}\n";
  const std::string sweep = "targets: [gfx942]\nkernels: [{launch: fill.yaml, name: mine, kernel: fill}]\n";
  const std::string device = read_file(source_folder() / "tests/formats/samples/device.yaml");
  const std::vector<std::array<std::string, 3>> files = {
      {"value.h", header + "1;", header + "2;"},
      {"more.inc", ".set MORE, 2", ".set MORE, 3"},
      {"in.bin", word(4), word(5)},
      {"out.bin", word(7), word(8)},
      {"fill.yaml", launch, replaced(launch, "[in, out]", "[out, out]")},
      {"sweep.yaml", sweep, replaced(sweep, "kernel: fill", "kernel: other")},
      {"device.yaml", device, replaced(device, "clock_mhz: 2100", "clock_mhz: 1000")}};
  for (const auto& [name, before, after] : files) folder.write(name, before);
  const auto run = [&] {
    return gfxsim({"sweep", folder / "sweep.yaml", "--journal", folder / "journal", "--device",
                   folder / "device.yaml"});
  };
  expect(run(), 0);
  for (const auto& [name, before, after] : files) {
    INFO(std::string(name));
    CHECK(run().at("/resumed") == "1");
    folder.write(name, after);
    const Outcome changed = run();
    CHECK(changed.at("/resumed").empty());
    expect(changed, name == "device.yaml" ? 0 : 1);
    folder.write(name, before);
  }
}

TEST_CASE("a comma that looks like a thousands separator is refused, and a list is read") {
  const Project project;
  for (const std::string list :
       {"1,024", "1,000,000", "512,2,048", "8,192", "1,500", "16,384", "262,144", "512,32,768"})
    expect(project.sweep("", "--dry-run -m " + list), 2, {"-m " + list, "thousands separator"});
  for (const char* options : {"--set PAUSE=1,000", "--alpha=-1,000.5", "--workgroups 1,024", "--batch 4,096"})
    expect(project.sweep("", std::string("--dry-run ") + options), 2, {"thousands separator"});
  for (const char* list : {"128,256", "1,128", "64,192", "100,200", "256,384", "192,8", "0,100", "8,1024"})
    expect(project.sweep("", std::string("--dry-run -m ") + list), 0, {"2 to run"});

  for (const char* text : {"m: [1,024]", "m: 4,096", "problems: [[8,192, 64]]", "params: {PAUSE: 1,500}"})
    expect(project.sweep(text, "--dry-run"), 2, {"sweep.yaml:3", "; write "});
  expect(project.sweep("m: [8, 192]\nn: [128,256]  # not 1,024\n", "--dry-run"), 0, {"4 to run"});
  const auto other_form = [&](const std::string& text) {
    return gfxsim({"sweep", project.folder.write("other.yaml", text), "--dry-run", "--target", "gfx942"});
  };
  expect(other_form("- {'M': 1,024, 'N': 64, 'K': 64, 'rowMajorA': 'T', 'rowMajorB': 'N'}"), 2,
         {"other.yaml:1", "write 1024"});
  const std::string config =
      "BenchmarkProblems:\n- - {OperationType: GEMM, DataType: s, Batched: True}\n"
      "  - BenchmarkFinalParameters: [ProblemSizes: [Exact: SIZES]]\n";
  expect(other_form(replaced(config, "SIZES", "[2,048, 1, 64]")), 2, {"other.yaml:3", "write 2048"});
  expect(other_form(replaced(config, "SIZES", "[784,512,8,192]")), 0, {"1 case"});
}

}  // namespace gfxsim::test
