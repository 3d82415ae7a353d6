// What became of each case of a sweep. Every report, the baseline and the merge work from this alone.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "isa_models/types.h"

namespace gfxsim::sweep {

/// `planned` is a case that a dry run would have run.
enum class CaseStatus : u8 { pass, fail, rejected, skip, planned };

constexpr const char* kLaunchTag = "launch";

/// Names and values, in the order in which they are shown.
using Parameters = std::vector<std::pair<std::string, std::string>>;

struct CaseTiming {
  std::string device;
  f64 us = 0;
  f64 cycles = 0;
  std::string bound;
  /// Results of format 1 may have none. Their times are from another model.
  std::optional<std::array<f64, 2>> interval_us;
};

struct CaseFinding {
  std::string kind;
  std::string severity;
  u64 pc = 0;
  std::string instruction;
  std::string source;
  std::string message;
};

struct CaseValidation {
  i64 mismatches = 0;
  f64 max_error = 0;
  i64 checked = 0;
  /// How the validated run differed from the whole problem; empty if it did not.
  std::string reduced;
};

struct Result {
  u64 index = 0;  // in the whole sweep
  std::string target;
  std::string kernel;
  Parameters params;
  std::string problem;  // in words
  i64 m = 0;
  i64 n = 0;
  i64 k = 0;
  i64 batch = 1;
  std::string source;
  std::map<std::string, std::string> tags;

  CaseStatus status = CaseStatus::planned;
  std::string message;
  /// It is rejected because it cannot be built, or cannot be launched as it was built.
  bool unusable = false;
  /// The arguments of `gfxsim` that repeat its validation.
  std::vector<std::string> command;
  std::optional<CaseValidation> validation;
  std::vector<CaseFinding> findings;
  std::optional<CaseTiming> timing;
  /// From 1, by predicted time, among the cases of one target and problem that `can_rank`; 0 for the others.
  u64 rank = 0;
  /// The first rank of the cases whose times the model cannot tell from its own; 0 if there is no other.
  u64 tied_rank = 0;
  /// How it is worse than in the baseline; empty if it is not.
  std::string regression;
  /// It fails or is unusable, and was so in the baseline.
  bool known_failure = false;

  /// The kernel and its parameters.
  std::string candidate() const;
  /// The same in every run of the sweep.
  std::string id() const;
  f64 tflops() const;
  /// Such as "3", or "1=" for a tie. Empty if it has no rank.
  std::string rank_text() const;
  bool is_validated() const { return validation && validation->checked != 0; }
  bool can_rank() const { return status == CaseStatus::pass && timing && is_validated(); }
};

struct Shard {
  u64 index = 1;  // from 1
  u64 count = 1;

  bool holds(u64 case_index) const { return case_index % count == index - 1; }
};

/// What a reader has to say about the file as a whole.
struct Remarks {
  std::vector<std::string> notes;
  std::vector<std::string> not_honoured;
  std::map<std::string, std::string> global_parameters;
};

struct Results {
  std::string file;  // its name, without the folder
  std::string format;
  /// Of the whole sweep's cases and settings: the same in all its shards.
  std::string digest;
  u64 total = 0;
  Shard shard;
  bool strict = false;
  bool timed = false;
  bool dry_run = false;
  Remarks remarks;
  /// What the comparison with a baseline has to say, which a merge does not keep.
  std::vector<std::string> baseline_notes;
  std::vector<Result> cases;

  u64 count(CaseStatus status) const;
};

std::string_view name_of(CaseStatus status);

/// The cases of each target and problem, in the order of the sweep; within each, the best comes first.
std::vector<std::vector<const Result*>> contests(const Results& results);
void rank(Results& results);

/// An unusable case, and not a known one, whose kernel has no candidate that ran on its target and problem.
const Result* find_unusable_kernel(const Results& results);

/// Marks the cases that passed in the baseline and no longer do, or are slower by more than `percent`, and
/// the known failures.
void compare_with_baseline(Results& results, const Results& baseline, f64 percent);

/// From shards, each with the name of its file. Throws `InputError` unless they are exactly one sweep's.
Results merge(std::vector<std::pair<std::string, Results>> shards);

}  // namespace gfxsim::sweep
