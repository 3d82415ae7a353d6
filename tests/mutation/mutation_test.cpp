// A seeded sample of what gfxsim_mutate tries in full.
#include "tests/mutation/mutation.h"

#include <algorithm>
#include <random>

#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

TEST_CASE(
    "a mutant of Triton's assembly whose output changes under the late schedule is caught, mostly by lint "
    "too") {
  const auto shared = shared_data("triton");
  SKIP_UNLESS(shared, "../shared/data/triton");
  const Folder folder;
  std::mt19937 random(5);
  int changed = 0;
  int checked = 0;
  int linted = 0;
  for (const fs::path& launch : mutation::launches_in(*shared)) {
    const mutation::Subject subject(launch, folder / "");
    const std::vector<mutation::Mutant> mutants = subject.mutants();
    for (int sample = 0; sample < 2; ++sample) {
      const mutation::Mutant& mutant = mutants[random() % mutants.size()];
      INFO(launch.string(), ", line ", mutant.line + 1, " becomes '", mutant.replacement, "'");
      const mutation::Effect effect = subject.test(mutant);
      CHECK(!effect.is_missed());
      changed += effect.changes_output ? 1 : 0;
      checked += effect.is_wait_or_hazard ? 1 : 0;
      linted += effect.is_wait_or_hazard && effect.is_lint_error ? 1 : 0;
    }
  }
  CHECK(changed >= 10);
  CHECK(checked >= 10);
  CHECK(linted * 10 >= checked * 9);
}

TEST_CASE("the loss of a NOP after an MFMA is an error") {
  const auto shared = shared_data("triton");
  SKIP_UNLESS(shared, "../shared/data/triton");
  const Folder folder;
  for (const char* name : {"gfx908-f16-nn.yaml", "gfx90a-f64-nn.yaml", "gfx950-f16-nn.yaml"}) {
    INFO(std::string(name));
    const mutation::Subject subject(*shared / name, folder / "");
    const std::vector<mutation::Mutant> mutants = subject.mutants();
    const auto last = std::ranges::find(mutants.rbegin(), mutants.rend(), mutation::Kind::matrix_nop,
                                        &mutation::Mutant::kind);
    REQUIRE(last != mutants.rend());
    const mutation::Effect effect = subject.test(*last);
    CHECK(effect.is_error);
    CHECK(effect.is_lint_error);
    CHECK(!effect.changes_output);
  }
}

}  // namespace
}  // namespace gfxsim::test
