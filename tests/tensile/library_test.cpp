// A library of our own in TensileLite's form: its .dat file, its fused epilogues, and a sweep of all of it.
#include <nlohmann/json.hpp>

#include "sim/support/files.h"
#include "sim/support/process.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

using nlohmann::json;

const std::string& library_bytes() {
  static const std::string bytes = [] {
    const Folder folder;
    // Without the last option, clang leaves the arguments' names out of the metadata.
    Process clang(
        {GFXSIM_CLANG, (source_folder() / "tests/tensile/lite_gemm.hip").string(), "-o", folder / "out",
         "-isystem", (source_folder() / "kernels/include").string(), "-O2", "--offload-arch=gfx90a",
         "--cuda-device-only", "-nogpuinc", "-nogpulib", "-fno-discard-value-names"},
        {});
    REQUIRE(clang.wait().exit_code == 0);
    return read_file(folder / "out");
  }();
  return bytes;
}

json custom_solution() {
  return json::parse(R"({
    "name": "a solution", "kernelName": "Custom_short",
    "problemType": {"operationIdentifier": "Contraction_l_Ailk_Bljk_Cijk_Dijk",
                    "aType": "Float", "bType": "Float", "dType": "Float", "computeType": "Float"},
    "problemPredicate": {"type": "And", "value": [
      {"type": "BoundSizeMultiple", "index": -1, "value": 4}, {"type": "SizeLessThan", "index": 0, "value": 100},
      {"type": "StrideAEqual", "index": 0, "value": 1}]},
    "sizeMapping": {"macroTile": [64, 1, 1], "workGroup": [64, 1, 1], "depthU": 4, "globalSplitU": 1,
                    "workGroupMapping": 1, "globalAccumulation": 0},
    "internalArgsSupport": {"version": 0}})");
}

std::string packed(const json& solution) {
  std::string bytes;
  json::to_msgpack({{"library", {{"type", "Problem"}}}, {"solutions", json::array({solution})}}, bytes);
  return bytes;
}

struct Library {
  Folder folder;
  std::string code = folder.write("Library_gfx90a.co", library_bytes());

  void describe(const json& solution) const { folder.write("Library_gfx90a.dat", packed(solution)); }
  Outcome run(const std::string& kernel, const std::string& words = "") const {
    return gfxsim({"run", code, "--kernel", kernel}, words);
  }
};

TEST_CASE("with no size given, each activation, type of bias, further output and split is validated") {
  const Library library;
  expect(library.run("_right"), 0);
  expect(library.run("_gelu"), 1, {"--set Activation=gelu"});
  expect(library.run("_auxiliary"), 1, {"elements of e are wrong"});
  expect(library.run("_bias"), 1, {"--set BiasType=f16"});
  expect(library.run("_split"), 1, {"--set GlobalSplitU=3"});

  const std::string small = "-m 9 -n 5 -k 14 --beta 2 ";
  expect(library.run("_gelu", small), 0);
  expect(library.run("_gelu", small + "--set Relu=1"), 0);
  expect(library.run("_right", small + "--set activation=GELU --set BiasType=f16 --set GlobalSplitU=2"), 0);
  expect(library.run("_right", small + "--set Activation=tanh"), 2, {"none, gelu, relu"});
  expect(library.run("_right", small + "--set Activaton=relu"), 2, {"Activation"});
}

TEST_CASE("the gradient of a bias is validated as the sums of A") {
  const Library library;
  expect(library.run("BiasSrcA"), 0);
  expect(library.run("BiasSrcA", "-m 8 -n 8 -k 8 --batch 2"), 2, {"batch to be at most 1"});
}

TEST_CASE("--kernel takes a number, or a part of one name") {
  const Library library;
  const std::string small = "-m 9 -n 5 -k 6";
  const Outcome listed = gfxsim({"inspect", library.code, "--list"});
  CHECK(library.run("3", small).at("/kernel") == listed.at("/kernels/3/name"));
  expect(library.run("WGM1_RIGHT", small), 0);
  expect(library.run("AuxS", small), 2, {"choose one", "_right", "_split"});
  expect(library.run("8", small), 2, {"no kernel '8'"});
}

TEST_CASE("the .dat file beside a library gives a kernel's types, tile and conditions") {
  const Library library;
  expect(library.run("Custom"), 2, {"calling convention is not known"});
  json solution = custom_solution();
  library.describe(solution);
  const Outcome outcome = library.run("Custom");
  expect(outcome, 0);
  CHECK(outcome.number("/stats/flops") == 2 * 99 * 256 * 256);
  expect(library.run("Custom", "-m 8 -n 8 -k 6"), 2, {"k to be a multiple of 4"});
  // The library only chooses by this one, so the kernel may be tried.
  expect(library.run("Custom", "-m 200 -n 8 -k 8"), 0);
  expect(gfxsim({"sweep", library.code, "--top", "0"}, "-m 200 -n 8 -k 8 --no-check"), 1);

  solution["problemPredicate"]["value"][0] = {{"type", "NewCheck"}};
  library.describe(solution);
  expect(library.run("Custom"), 1, {"cannot test: NewCheck"});
  expect(library.run("Custom", "--solution " + library.folder.write("other.DAT", packed(custom_solution()))),
         0);
}

TEST_CASE("a damaged .dat file is refused by name, wherever it is damaged") {
  const Library library;
  const std::string whole = packed(custom_solution());
  const auto run_with = [&](const std::string& bytes) {
    library.folder.write("Library_gfx90a.dat", bytes);
    return library.run("Custom", "-m 2 -n 2 -k 4");
  };
  for (std::size_t length = 0; length < whole.size(); length += 37)
    expect(run_with(whole.substr(0, length)), 2, {"Library_gfx90a.dat"});
  const json leaves = custom_solution().flatten();
  for (const auto& leaf : leaves.items()) {
    for (const json& value : {json(-7), json(u64{1} << 63), json("Text"), json::array()}) {
      json solution = custom_solution();
      solution[json::json_pointer(leaf.key())] = value;
      const Outcome outcome = run_with(packed(solution));
      INFO(leaf.key(), " is ", value.dump(), ": ", outcome.message);
      CHECK((outcome.exit_code <= 1 || (outcome.exit_code == 2 && outcome.says("Library_gfx90a"))));
    }
  }
}

TEST_CASE("a sweep of a library, or of its folder, names the kernels that fail") {
  const Library library;
  library.describe(custom_solution());
  const std::string options = "--journal " + library.folder / "journal";
  const Outcome outcome = gfxsim({"sweep", library.code}, options);
  expect(outcome, 1, {"7 cases: 3 passed, 4 failed"});
  const json cases = json::parse(outcome.at("/cases"));
  for (const json& each : cases) {
    const std::string name = each["kernel"];
    CHECK((each["status"] == "pass") ==
          (name.ends_with("right") || !name.starts_with("Cijk_Ailk_Bljk_S_B_Bias_")));
  }
  const std::string journal = read_file(library.folder / "journal");
  CHECK(gfxsim({"sweep", library.code}, options).at("/cases") == outcome.at("/cases"));
  CHECK(read_file(library.folder / "journal") == journal);

  // The results rest on the .dat file too.
  json careless = custom_solution();
  careless["problemPredicate"] = {{"type", "TruePred"}};
  library.describe(careless);
  expect(gfxsim({"sweep", library.code}, options), 1, {"2 passed, 5 failed"});

  library.folder.write("Library_gfx803.co", "");
  const Outcome folder =
      gfxsim({"sweep", library.folder / ""}, "-m 8 -n 8 -k 8 --set Activation=gelu --no-check");
  expect(folder, 1, {"3 passed, 2 failed", "2 rejected"});
  CHECK(folder.at("/notes").find("gfx803") != std::string::npos);
}

}  // namespace
}  // namespace gfxsim::test
