// gfxsim_mutate FOLDER|LAUNCH: tests every mutant, prints each one that no finding of severity error catches,
// and counts them. It exits with 1 if such a one changes the output.
// gfxsim_mutate FOLDER|LAUNCH N: compares `lint` with `check` on one in N of the mutants of waits and NOPs.
#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <random>

#include "tests/mutation/mutation.h"

namespace {

using namespace gfxsim;
using namespace gfxsim::mutation;

constexpr std::array<const char*, kKinds> kNames = {"wait", "barrier", "NOP near a matrix instruction",
                                                    "other NOP", "dependency wait"};

struct Counts {
  int all = 0;
  int changed = 0;
  int missed = 0;
  int errors = 0;
  int notes = 0;
  int unreached = 0;
  int survived = 0;
};

void test_all(const fs::path& launch, const fs::path& scratch, std::array<Counts, kKinds>& by_kind) {
  const Subject subject(launch, scratch);
  for (const Mutant& mutant : subject.mutants()) {
    Counts& counts = by_kind[static_cast<u32>(mutant.kind)];
    const Effect effect = subject.test(mutant);
    ++counts.all;
    counts.changed += effect.changes_output ? 1 : 0;
    int& outcome = effect.is_error           ? counts.errors
                   : effect.is_missed()      ? counts.missed
                   : effect.is_note          ? counts.notes
                   : subject.reaches(mutant) ? counts.survived
                                             : counts.unreached;
    ++outcome;
    if (effect.is_error) continue;
    fmt::print("{} {}.amdgcn:{}: {}: {} -> {}\n",
               effect.is_missed()             ? "MISSED   "
               : effect.is_note               ? "note     "
               : &outcome == &counts.survived ? "survived "
                                              : "unreached",
               launch.stem().string(), mutant.line + 1, kNames[static_cast<u32>(mutant.kind)],
               subject.line(mutant),
               mutant.partner != 0          ? "deleted with its wait"
               : mutant.replacement.empty() ? "deleted"
                                            : mutant.replacement);
    std::fflush(stdout);
  }
}

/// Returns the exit code: 1 if lint finds under 95% of the waits and hazards that check does.
int compare_lint(const std::vector<fs::path>& launches, const fs::path& scratch, u32 one_in) {
  std::mt19937 random(1);
  int all = 0;
  int lint_alone = 0;
  std::array<int, 2> checked{};  // other errors, and then those of waits and hazards
  std::array<int, 2> linted{};
  for (const fs::path& launch : launches) {
    const Subject subject(launch, scratch);
    for (const Mutant& mutant : subject.mutants()) {
      if (mutant.kind == Kind::barrier || random() % one_in != 0) continue;
      const Effect effect = subject.check_and_lint(mutant);
      ++all;
      lint_alone += effect.is_lint_error && !effect.is_error ? 1 : 0;
      if (!effect.is_error) continue;
      const std::size_t kind = effect.is_wait_or_hazard ? 1 : 0;
      ++checked[kind];
      linted[kind] += effect.is_lint_error ? 1 : 0;
      if (effect.is_lint_error) continue;
      fmt::print("{} {}.amdgcn:{}: {} -> {}\n", effect.is_wait_or_hazard ? "missed" : "race  ",
                 launch.stem().string(), mutant.line + 1, subject.line(mutant),
                 mutant.replacement.empty() ? "deleted" : mutant.replacement);
    }
  }
  fmt::print("{} mutants: lint finds {} of check's {} waits and hazards, {} of its {} races, and {} more\n",
             all, linted[1], checked[1], linted[0], checked[0], lint_alone);
  return linted[1] * 100 >= checked[1] * 95 ? 0 : 1;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2 && count != 3) throw std::runtime_error("usage: gfxsim_mutate FOLDER|LAUNCH [N]");
  setenv("GFXSIM_CACHE", "", 1);
  std::string scratch = (fs::temp_directory_path() / "gfxsim-mutate-XXXXXX").string();
  if (mkdtemp(scratch.data()) == nullptr) throw std::runtime_error("cannot make " + scratch);
  const fs::path operand = arguments[1];
  const std::vector<fs::path> launches =
      fs::is_directory(operand) ? launches_in(operand) : std::vector{operand};
  if (count == 3) {
    const int exit_code = compare_lint(launches, scratch, std::max(std::stoi(arguments[2]), 1));
    fs::remove_all(scratch);
    return exit_code;
  }
  std::array<Counts, kKinds> by_kind{};
  for (const fs::path& launch : launches) test_all(launch, scratch, by_kind);
  fs::remove_all(scratch);

  constexpr const char* kRow = "{:<30} {:>7} {:>7} {:>7} {:>7} {:>7} {:>9} {:>8}\n";
  fmt::print(kRow, "", "mutants", "changed", "missed", "errors", "notes", "unreached", "survived");
  int missed = 0;
  for (u32 kind = 0; kind < kKinds; ++kind) {
    const Counts& counts = by_kind[kind];
    fmt::print(kRow, kNames[kind], counts.all, counts.changed, counts.missed, counts.errors, counts.notes,
               counts.unreached, counts.survived);
    missed += counts.missed;
  }
  return missed == 0 ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 2;
}
