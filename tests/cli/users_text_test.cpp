// Files and names as users save and type them are understood, and stay text in every report.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "sim/cli/cli.h"
#include "sim/report/printable.h"
#include "sim/support/files.h"
#include "sim/support/text.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

const std::string kSmall = "--target gfx942 -m 9 -n 9 -k 9 ";

std::string as_on_windows(const std::string& text) {
  std::string saved = "\xef\xbb\xbf";
  for (const char letter : text) saved += letter == '\n' ? "\r\n" : std::string(1, letter);
  return saved;
}

std::string upper_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
  return text;
}

std::string example(const std::string& name) {
  return read_file(source_folder() / "examples/own-kernel" / name);
}

TEST_CASE("a launch file in capitals reads as a clean one") {
  const std::string launch = replaced(kNaiveLaunch, "cdiv(n, 8)", "cdiv(n, side) * has(mfma)") +
                             "let: {side: 8}\nzero: [d]\nlockstep: false\nepilogue: max(product, product)\n"
                             "tile: {row: y * 8, col: x * 8, rows: 8, cols: 8}\n";
  const Outcome clean = run_files("gemm.hip", kNaiveGemm, launch, kSmall + "--workgroups last");
  const Folder folder;
  folder.write("GEMM.HIP", as_on_windows(kNaiveGemm));
  const std::string capitals = replaced(upper_case(launch), "{SIDE", "{Side");
  expect(gfxsim({"run", folder.write("GEMM.YML", as_on_windows(capitals))}, kSmall + "--workgroups LAST"), 0,
         {clean.message});
  expect(gfxsim({"run", folder.write("gemm.yaml", launch)}, kSmall), 2, {"did you mean 'GEMM.HIP'"});
}

TEST_CASE("a name of the file's own keeps its meaning beside one in another letter case") {
  const std::string launch = std::string(kNaiveLaunch) + "let: {K: 5}\nrequire: [K == 5, k == 9, N == 9]\n";
  expect(run_files("gemm.hip", kNaiveGemm, launch, kSmall), 0);
}

TEST_CASE("assembly from Windows keeps its source lines") {
  const Folder folder;
  folder.write("rows.s", as_on_windows(example("rows.s")));
  const std::string launch = folder.write("rows.yaml", example("rows.yaml"));
  const Outcome outcome = gfxsim({"check", launch}, "-m 1 -n 64 -k 2 --set loads_in_flight=1");
  CHECK(outcome.at("/findings/0/source") == '"' + folder / "rows.s:21\"");
  folder.write("rows.s", as_on_windows(replaced(example("rows.s"), "v_fma_f32", "v_fma")));
  expect(gfxsim({"run", launch}), 2, {folder / "rows.s:21:"});
}

TEST_CASE("types, orders and products have their usual names") {
  for (const char* type : {"FP16", "half", "torch.float16"})
    expect(gfxsim({"inspect", "--type", type, "--order", "Row-Major", "--target", "AMD Instinct MI300X"}), 0);
  for (const auto& [name, target] : {std::pair("mi300", "gfx942"),
                                     {"MI-355X", "gfx950"},
                                     {"MI250", "gfx90a"},
                                     {"Radeon RX 7900", "gfx1100"},
                                     {"MI455X", "gfx1250"},
                                     {"GFX90A", "gfx90a"}})
    CHECK(gfxsim({"targets", name}).at("/targets/0/name") == '"' + std::string(target) + '"');
  for (const char* name : {"mi3", "mi30", "AMD", ""}) expect(gfxsim({"targets", name}), 2, {"not modelled"});
}

TEST_CASE("a product that names the target is the device too") {
  const Folder folder;
  folder.write("rows.s", example("rows.s"));
  const std::string launch = folder.write("rows.yaml", example("rows.yaml"));
  const auto device = [&](const std::string& options) {
    return gfxsim({"time", launch}, "-m 1 -n 64 -k 2 " + options).at("/timing/device");
  };
  CHECK(device("--target MI308X") == "\"mi308x\"");
  CHECK(device("--target MI308X --device MI325") == "\"mi325x\"");
  CHECK(device("--device GFX942") == "\"mi300x\"");
  const std::string sweep = folder.write(
      "SWEEP.YAML",
      as_on_windows("TARGETS: [MI325X]\nKERNELS: [rows.yaml]\nPARAMS: {loads_in_flight: 0}\nCHECK: Yes\n"
                    "PROBLEMS: [{M: 1, N: 64, K: 2, TYPE: FLOAT}]\n"));
  const Outcome outcome = gfxsim({"sweep", sweep});
  CHECK(outcome.at("/cases/0/timing/device") == "\"mi325x\"");
  CHECK(outcome.at("/cases/0/params/LOADS_IN_FLIGHT") == "\"0\"");
  expect(gfxsim({"sweep", sweep}, "--target MI300X,MI308X"), 2, {"both gfx942"});
}

TEST_CASE("a Tensile config in capitals reads as a clean one") {
  const Folder folder;
  const std::string clean = "GlobalParameters: {DataInitTypeBeta: Zero}\n" + example("tensile.yaml");
  const auto cases = [&](const std::string& text) {
    return gfxsim({"sweep", folder.write("config.yaml", text), "--dry-run"}).at("/cases");
  };
  CHECK(mentions(cases(clean), "planned"));
  CHECK(cases(as_on_windows(upper_case(replaced(replaced(clean, "DataType: h", "DataType: fp16"), "gfx942",
                                                "MI300X")))) == cases(clean));
}

TEST_CASE("a HIP kernel compiles with its host code beside it") {
  const std::string host = R"(
    #include <cassert>
    #include <vector>
    int main() {
      float* d = nullptr;
      assert(hipMalloc(&d, 4) == hipSuccess);
      std::vector<float> result(1);
      gemm<<<dim3(1, 1), dim3(8, 8)>>>(d, d, d, 1, 1, 1, 1, 1, 1);
      hipLaunchKernelGGL(gemm, 1, 64, 0, 0, d, d, d, 1, 1, 1, 1, 1, 1);
      return hipMemcpy(result.data(), d, 4, hipMemcpyDeviceToHost);
    })";
  expect(run_files("gemm.cpp", replaced(kNaiveGemm, "threadIdx.x", "hipThreadIdx_x") + host,
                   replaced(kNaiveLaunch, "gemm.hip", "gemm.cpp"), kSmall),
         0);
}

TEST_CASE("a newcomer's mistakes are named") {
  const Folder folder;
  expect(run_files("gemm.hip", kNaiveGemm, replaced(kNaiveLaunch, "\"cdiv(n, 8)\"", "cdiv(n, 8)"), kSmall), 2,
         {"launch.yaml:3", "needs quotes"});
  expect(gfxsim({"run", folder.write("pasted.yaml", "schema: 1\ncode:\xc2\xa0k.s\ngrid: [1]\n")}), 2,
         {"no-break space"});
  const std::string source = folder.write("gemm.hip", kNaiveGemm);
  expect(gfxsim({"run", source}, kSmall), 2, {"code: gemm.hip", "8 8 8 4 4 4"});
  expect(gfxsim({"sweep", source}), 2, {"it is code"});
  expect(gfxsim({"run", folder.write("sweep.yaml", "kernels: [mfma]\n")}), 2, {"gfxsim sweep"});
}

TEST_CASE("a kernel's name and path stay text in every report") {
  const std::string name = "=1+<i>&'\x1b[2J\x01\xff\xef\xbf\xbf";
  const Folder folder;
  std::string source = example("rows.s");
  for (const char* use : {".globl rows", ".type rows", "\nrows", ".amdhsa_kernel rows"})
    source = replaced(source, use, replaced(use, "rows", '"' + name + '"'));
  const std::string place = "a <b> \"c\" $d/";
  folder.write(place + "rows.s", source);
  const std::string launch = folder.write(place + name + ".yaml", example("rows.yaml"));
  const auto expect_text = [](const std::string& text) {
    CHECK(std::ranges::none_of(text, [](u8 byte) { return (byte < ' ' && byte != '\n') || byte == 0xff; }));
  };
  const auto run = [&](std::vector<std::string> words, int exit_code) {
    words.insert(words.end(), {launch, "-m1", "-n64", "-k2"});
    std::ostringstream output;
    CHECK(cli::run_program(words, output, output) == exit_code);
    CHECK(mentions(output.str(), "=1+<i>&'\\x1b[2J\\x01\\xff"));
    expect_text(output.str());
    CHECK(gfxsim(words).exit_code == exit_code);
  };
  run({"check", "--set=LOADS_IN_FLIGHT=1", "--sarif", folder / "check.json"}, 1);
  run({"time", "--html", folder / "time.html", "--trace", folder / "trace.json"}, 0);
  run({"sweep", "--target=gfx942", "--check", "--set=LOADS_IN_FLIGHT=0,1", "--html", folder / "sweep.html",
       "--junit", folder / "sweep.xml", "--csv", folder / "sweep.csv"},
      1);
  for (const char* file : {"check.json", "trace.json"})
    CHECK(nlohmann::json::accept(read_file(folder / file)));
  for (const char* file : {"time.html", "sweep.html", "sweep.xml"}) {
    const std::string page = read_file(folder / file);
    expect_text(page);
    CHECK(mentions(page, "=1+&#60;i&#62;&#38;&#39;\\x1b"));
    CHECK_FALSE((mentions(page, "1+<i>") || mentions(page, "a <b>") || mentions(page, "\xef\xbf\xbf")));
  }
  expect_text(read_file(folder / "sweep.csv"));
  CHECK(mentions(read_file(folder / "sweep.csv"), ",'=1+<i>"));
  CHECK(mentions(read_file(folder / "check.json"), "a%20%3Cb%3E%20%22c%22%20%24d/rows.s"));
}

TEST_CASE("a printed command quotes its words") {
  CHECK(shell_word("--set=BM=64") == "--set=BM=64");
  CHECK(shell_word("") == "''");
  CHECK(shell_word("it's $x é") == R"('it'\''s $x é')");
  CHECK(shell_word("a\n'\\\xff") == R"($'a\x0a\'\\\xff')");
}

}  // namespace
}  // namespace gfxsim::test
