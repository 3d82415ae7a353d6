// What needs no Triton. tests/python/test_tune_gemm.py has the rest.
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

constexpr const char* kCube = "- {'M': 8192, 'N': 8192, 'K': 8192, 'rowMajorA': 'N', 'rowMajorB': 'N'}\n";

Outcome dry_run(const std::string& text, const std::string& options) {
  const Folder folder;
  return gfxsim({"sweep", folder.write("sizes.yaml", text), "--dry-run"}, options);
}

int occurrences(const Outcome& outcome, const std::string& words) {
  const std::string cases = outcome.at("/cases");
  int count = 0;
  for (std::size_t at = cases.find(words); at != std::string::npos; at = cases.find(words, at + 1)) ++count;
  return count;
}

TEST_CASE("the space is tune_gemm's") {
  // tune_gemm itself tries 1,152 here, which are those that fit the LDS.
  const Outcome outcome = dry_run(kCube, "--target gfx950");
  expect(outcome, 0);
  CHECK(occurrences(outcome, "\"status\"") - occurrences(outcome, "LDS: ") == 1152);
  CHECK(occurrences(outcome, "kpack: 2 is not used") == 576);
  CHECK(occurrences(outcome, "\"planned\"") == 576);
}

TEST_CASE("each target prunes by its own facts") {
  const std::string narrow = " --set GROUP_SIZE_M=1 --set BLOCK_SIZE_K=64 --set num_warps=4";
  CHECK(occurrences(dry_run(kCube, "--target gfx942" + narrow), "\"rejected\"") == 0);
  const Outcome rdna = dry_run(kCube, "--target gfx1201" + narrow);
  CHECK(occurrences(rdna, "is for MFMA") == 27);
  CHECK(occurrences(rdna, "registers: ") == 3);
  expect(dry_run(kCube, "--target gfx906" + narrow), 0, {"36 skipped"});
}

TEST_CASE("a bad size file names the line") {
  const std::string first = kCube;
  expect(dry_run(first + "- {M: 1, N: 1, K: 1, rowMajorA: T}\n", "--target gfx950"), 2,
         {"sizes.yaml:2", "rowMajorB"});
  expect(dry_run(first + "- {M: 1, N: x, K: 1, rowMajorA: T, rowMajorB: T}\n", "--target gfx950"), 2,
         {"sizes.yaml:2"});
  expect(
      dry_run(first + "- {M: 1, N: 1, K: 1, rowMajorA: T, rowMajorB: T, num_warps: 3}\n", "--target gfx950"),
      2, {"sizes.yaml:2", "power of two"});
  expect(dry_run(first, ""), 2, {"--target"});
  expect(dry_run(first, "--target gfx950 --set num_warp=4"), 2, {"num_warps"});
  expect(dry_run(first, "--target gfx950 --batch 2"), 2, {"--batch"});
}

TEST_CASE("an unknown key is named, and too many cases are refused") {
  const Outcome named =
      dry_run("- {M: 16, N: 16, K: 16, rowMajorA: t, rowMajorB: n, NUM_XCDS: 4}\r\n", "--target gfx942");
  expect(named, 0);
  CHECK(named.output.find("NUM_XCDS") != std::string::npos);
  expect(dry_run(kCube,
                 "--target gfx950 --set num_stages=1,2,3,4,5,6,7,8,9,10 --set waves_per_eu=0,1,2,3,4,5,6,7"),
         2, {"103"});
}

}  // namespace
}  // namespace gfxsim::test
