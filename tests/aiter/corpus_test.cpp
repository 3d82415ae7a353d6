// AITER's own code objects, if $GFXSIM_CORPUS/aiter has them. README.md says how to put them there.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

std::optional<fs::path> corpus() {
  const char* root = std::getenv("GFXSIM_CORPUS");
  if (root == nullptr || !fs::is_directory(fs::path(root) / "aiter")) return std::nullopt;
  return fs::path(root) / "aiter";
}

/// Several tiles each way and ragged edges, as far as the kernel takes them, and its shortest k.
std::vector<std::string> problems_for(const fs::path& file) {
  const auto named = [name = file.filename().string()](const char* part) {
    return name.find(part) != std::string::npos;
  };
  if (named("_64x512_4x1_")) return {"-m 70 -n 4096 -k 896", "-m 2 -n 2048 -k 128"};
  if (named("f8gemm_bf16_mxfp8")) return {"-m 1000 -n 1024 -k 896", "-m 1024 -n 2048 -k 128"};
  if (named("_4x4_ps")) return {"-m 1024 -n 1024 -k 1280", "-m 2048 -n 1024 -k 256"};
  if (named("noBpreShuffle")) return {"-m 512 -n 512 -k 1280", "-m 256 -n 256 -k 256"};
  if (named("per1x32Fp4")) {
    const bool splits = named("_256x256") || named("_128x512");
    if (!splits && !named("_192x256") && !named("_224x256"))
      return {"-m 270 -n 1056 -k 1280", "-m 1 -n 32 -k 256"};
    return {"-m 270 -n 1024 -k 1280", "-m 2 -n 512 -k 256",
            fmt::format("-m 270 -n 512 -k 1280 --set split_k={}", splits ? 4 : 1)};
  }
  if (named("bf16gemm_bf16_"))
    return {"-m 300 -n 512 -k 576", "-m 2 -n 256 -k 64", "-m 300 -n 512 -k 576 --out-type f32"};
  if (named("bf16gemm_fp32bf16_")) {
    std::vector<std::string> problems = {"-m 170 -n 128 -k 576", "-m 3 -n 64 -k 64",
                                         "-m 170 -n 128 -k 576 --set bias=1 --out-type f32"};
    if (named("_clean")) {
      problems.insert(problems.end(), {"-m 170 -n 128 -k 832 --set split_k=3 --set bias=1",
                                       "-m 170 -n 128 -k 1024 --set split_k=16 --out-type f32"});
    }
    return problems;
  }
  if (!named("perTokenI8") && !named("blockscale_BpreShuffle")) return {};
  return {"-m 170 -n 512 -k 640", "-m 1 -n 256 -k 128",
          fmt::format("-m 170 -n 256 -k 640 --set bias=1 --set split_k={}", named("_112x256") ? 1 : 3)};
}

TEST_CASE("every GEMM code object of AITER validates, on one thread and on two") {
  const auto folder = corpus();
  SKIP_UNLESS(folder, "AITER's code objects in $GFXSIM_CORPUS/aiter");
  int files = 0;
  int runs = 0;
  for (const auto& entry : fs::recursive_directory_iterator(*folder)) {
    if (entry.path().extension() != ".co") continue;
    INFO(entry.path().string());
    const std::vector<std::string> problems = problems_for(entry.path());
    CHECK_MESSAGE(!problems.empty(), "this is of no known family");
    ++files;
    for (const std::string& problem : problems) {
      for (const char* threads : {"1", "2"}) {
        INFO(problem << " --threads " << std::string(threads));
        expect(gfxsim({"run", entry.path().string(), "--threads", threads}, problem), 0);
        ++runs;
      }
    }
  }
  CHECK(files > 0);
  MESSAGE(files << " code objects, " << runs << " runs");
}

TEST_CASE("on a wide grid, each workgroup makes the tile that its convention says") {
  const auto folder = corpus();
  SKIP_UNLESS(folder, "AITER's code objects in $GFXSIM_CORPUS/aiter");
  for (const auto& entry : fs::recursive_directory_iterator(*folder)) {
    const std::string path = entry.path().string();
    if (!path.ends_with(".co") || path.find("/gfx1250/") != std::string::npos) continue;
    INFO(path);
    // More than 32 tiles of the widest, and few enough of the narrow ones for their semaphores.
    const bool is_narrow = path.find("_fp32bf16_") != std::string::npos;
    expect(gfxsim({"run", path},
                  is_narrow ? "-m 512 -n 2304 --workgroups 7" : "-m 4096 -n 36864 --workgroups 23"),
           0);
  }
}

std::vector<std::string> fields_of(const std::string& line) {
  std::vector<std::string> fields;
  std::istringstream stream(line);
  for (std::string field; std::getline(stream, field, ',');) fields.push_back(field);
  return fields;
}

TEST_CASE("the last tile of every problem that AITER has timed validates") {
  const auto folder = corpus();
  const auto timing = shared_data("timing");
  SKIP_UNLESS(folder && timing, "AITER's code objects in $GFXSIM_CORPUS/aiter, and the table of its timings");
  std::ifstream table(*timing / "aiter-gemm.csv");
  std::string line;
  REQUIRE(std::getline(table, line));
  const std::vector<std::string> columns = fields_of(line);
  while (std::getline(table, line)) {
    INFO(line);
    const std::vector<std::string> fields = fields_of(line);
    const auto at = [&](const char* column) {
      return fields.at(static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin()));
    };
    expect(
        gfxsim({"run", (*folder / at("code_object")).string()},
               fmt::format("-m {} -n {} -k {} --set split_k={} --set bias={} --out-type {} --workgroups last",
                           at("m"), at("n"), at("k"), at("split_k"), at("bias"), at("out_type"))),
        0);
  }
}

}  // namespace
}  // namespace gfxsim::test
