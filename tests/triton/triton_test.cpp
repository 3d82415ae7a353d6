// Kernels from another compiler than the one that builds ours.
#include <fmt/format.h>

#include "sim/support/files.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

/// Runs each launch file with partial tiles and padded rows, and returns how many there were.
int run_all_in(const fs::path& folder) {
  int count = 0;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() != ".yaml") continue;
    ++count;
    std::vector<std::string> problems = {"-m 16 -n 16 -k 16",
                                         "-m 208 -n 144 -k 176 --lda 224 --ldb 192 --ldd 160",
                                         "-m 48 -n 272 -k 528 --data integer --threads 3"};
    if (read_file(entry.path()).find("require") == std::string::npos)
      problems.insert(problems.end(), {"-m 1 -n 1 -k 1", "-m 33 -n 65 -k 0",
                                       "-m 67 -n 31 -k 101 --lda 103 --ldb 107 --ldd 37"});
    for (const std::string& problem : problems) {
      INFO(entry.path().filename().string() << " " << problem);
      expect(gfxsim({"run", entry.path().string()}, problem), 0);
    }
  }
  return count;
}

TEST_CASE("the Triton kernels kept with the tests pass") {
  CHECK(run_all_in(source_folder() / "tests/triton") >= 6);
}

TEST_CASE("the shared Triton kernels pass") {
  const auto folder = shared_data("triton");
  SKIP_UNLESS(folder, "../shared/data/triton");
  CHECK(run_all_in(*folder) >= 21);
}

TEST_CASE("Triton's assembly runs as its code object does") {
  const auto shared = shared_data("triton");
  SKIP_UNLESS(shared, "../shared/data/triton");
  for (const std::string name : {"gfx942-f16-nn", "gfx1100-f16-nn"}) {
    const Folder folder;
    std::string launch = read_file(*shared / (name + ".yaml"));
    launch.replace(0, launch.find('\n'), fmt::format("code: {}", (*shared / (name + ".amdgcn")).string()));
    const Outcome assembled = gfxsim({"run", folder.write("k.yaml", launch)});
    expect(assembled, 0);
    CHECK(assembled.message == gfxsim({"run", (*shared / (name + ".yaml")).string()}).message);
  }
}

}  // namespace
}  // namespace gfxsim::test
