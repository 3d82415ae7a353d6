// Runs every code object in $GFXSIM_CORPUS/tensile and /tensilelite.
// sim/launch/tensile/README.md describes the folders.
#include <cstdlib>
#include <set>

#include "sim/support/files.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

std::set<fs::path> code_objects(const std::string& folder) {
  std::set<fs::path> found;
  const char* corpus = std::getenv("GFXSIM_CORPUS");
  if (corpus == nullptr) return found;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(fs::path(corpus) / folder, absent)) {
    if (entry.path().extension() == ".co") found.insert(entry.path());
  }
  return found;
}

fs::path beside(fs::path object, const char* extension) { return object.replace_extension(extension); }

Outcome run(const fs::path& object, const std::string& problem) {
  const fs::path options = beside(object, ".options");
  return gfxsim({"run", object.string()}, problem + " " + (fs::exists(options) ? read_file(options) : ""));
}

void run_every_problem(const fs::path& object) {
  INFO(object.filename().string());
  expect(run(object, "-m 144 -n 112 -k 160 --alpha 2 --beta 3 --batch 2"), 0);
  expect(run(object, "-m 16 -n 16 -k 32 --alpha 0 --beta 2"), 0);

  // A kernel may refuse odd sizes, but it may not get them wrong.
  const Outcome odd =
      run(object,
          "-m 131 -n 77 -k 93 --beta 1 --lda 140 --ldb 150 --ldc 135 --ldd 133 --set PersistentWorkgroups=5");
  if (fs::exists(beside(object, ".reads-padding"))) {
    expect(odd, 1, {"NaN"});
  } else {
    expect(odd, odd.says("the kernel requires") ? 2 : 0);
  }

  // Stream-K and persistent kernels have no tile map.
  const std::string many_tiles = "-m 336 -n 368 -k 64 --batch 2 --set PersistentWorkgroups=7";
  const Outcome part = run(object, many_tiles + " --workgroups 7");
  expect(part.says("`tile` map") ? run(object, many_tiles) : part, 0);

  if (const fs::path solution = beside(object, ".yaml"); fs::exists(solution))
    expect(gfxsim({"run", object.string(), "--solution", solution.string()}, "-m 80 -n 96 -k 288"), 0);
}

TEST_CASE("Tensile's kernels validate") {
  const std::set<fs::path> objects = code_objects("tensile");
  SKIP_UNLESS(!objects.empty(), "code objects in $GFXSIM_CORPUS/tensile");
  for (const fs::path& object : objects) run_every_problem(object);
}

TEST_CASE("TensileLite's kernels validate") {
  const std::set<fs::path> objects = code_objects("tensilelite");
  SKIP_UNLESS(!objects.empty(), "code objects in $GFXSIM_CORPUS/tensilelite");
  for (const fs::path& object : objects) run_every_problem(object);
}

TEST_CASE("32-bit offsets wrap in Tensile's 32 x 32 x 32 half kernel") {
  std::set<fs::path> objects = code_objects("tensile");
  std::erase_if(objects, [](const fs::path& object) {
    return read_file(object).find("Cijk_Ailk_Bljk_HB_MT32x32x32_") == std::string::npos;
  });
  SKIP_UNLESS(!objects.empty(), "that kernel in $GFXSIM_CORPUS/tensile");
  for (const fs::path& object : objects) {
    INFO(object.filename().string());
    expect(run(object, "-m 32 -n 32 -k 64 --lda 67108864"), 1, {"are wrong"});
    expect(run(object, "-m 32 -n 32 -k 64 --lda 67108862"), 0);
    expect(run(object, "-m 67108864 -n 32 -k 32 --workgroups first,last"), 0);
  }
}

}  // namespace
}  // namespace gfxsim::test
