// Deletes or weakens one wait, barrier or NOP at a time in a kernel's assembly, and sees what notices.
#pragma once

#include <string>
#include <vector>

#include "sim/support/files.h"

namespace gfxsim::mutation {

enum class Kind : u8 { wait, barrier, matrix_nop, other_nop, dependency_wait };
constexpr u32 kKinds = 5;

struct Mutant {
  Kind kind;
  std::size_t line;         // from 0
  std::string replacement;  // empty to delete it
  std::size_t partner = 0;  // a line that is deleted with it, if not 0
};

struct Effect {
  bool changes_output = false;  // under the late schedule; a fault or a hang counts
  bool is_error = false;        // of a finding
  bool is_note = false;         // of a hazard that the original lacks

  bool is_wait_or_hazard = false;  // an error of one of those kinds
  bool is_lint_error = false;

  bool is_missed() const { return changes_output && !is_error; }
};

/// A launch file, with the assembly of its code object beside it as `.amdgcn`.
class Subject {
 public:
  /// Its files are made in `scratch`.
  Subject(const fs::path& launch, const fs::path& scratch);

  std::vector<Mutant> mutants() const;
  const std::string& line(const Mutant& mutant) const { return lines_[mutant.line]; }
  Effect test(const Mutant& mutant) const;
  /// Without the late schedule.
  Effect check_and_lint(const Mutant& mutant) const;
  /// Whether any wave runs the mutant's line.
  bool reaches(const Mutant& mutant) const;

 private:
  void build(const Mutant& mutant) const;
  bool lint_fails() const;
  bool follows_matrix_instruction(std::size_t line) const;

  std::vector<std::string> lines_;
  fs::path source_;
  fs::path launch_;
  std::size_t own_hazards_ = 0;
};

/// The launch files of a folder that have assembly beside them, sorted.
std::vector<fs::path> launches_in(const fs::path& folder);

}  // namespace gfxsim::mutation
