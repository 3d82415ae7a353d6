// gfxsim_mutate FOLDER|LAUNCH: tests every mutant, prints each one that no finding of severity error catches,
// and counts them. It exits with 1 if such a one changes the output.
#include <fmt/format.h>

#include <array>
#include <cstdlib>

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

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) throw std::runtime_error("usage: gfxsim_mutate FOLDER|LAUNCH");
  setenv("GFXSIM_CACHE", "", 1);
  std::string scratch = (fs::temp_directory_path() / "gfxsim-mutate-XXXXXX").string();
  if (mkdtemp(scratch.data()) == nullptr) throw std::runtime_error("cannot make " + scratch);
  const fs::path operand = arguments[1];
  std::array<Counts, kKinds> by_kind{};
  for (const fs::path& launch : fs::is_directory(operand) ? launches_in(operand) : std::vector{operand})
    test_all(launch, scratch, by_kind);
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
