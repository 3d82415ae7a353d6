// How the reader of a file hands over its cases.
#pragma once

#include <functional>

#include "sim/launch/request.h"
#include "sim/support/errors.h"
#include "sim/support/node.h"
#include "sim/sweep/results.h"

namespace gfxsim::sweep {

constexpr u64 kMostCases = 100'000;

/// The parameters do not go together, or do not suit the target or the problem.
struct Rejection : FormattedError {
  using FormattedError::FormattedError;
};

/// A candidate cannot be built, or cannot be launched as it was built. Unless another candidate of its kernel
/// can, the cause may lie in the kernel and not in the parameters.
struct Unusable : Rejection {
  using Rejection::Rejection;
};

struct Runs {
  Request timed;
  /// A smaller problem to validate and check in its place.
  std::optional<Request> validated;
};

struct Case {
  /// With the parameters, it tells the case from the others of its target and problem. Baselines match by
  /// both, so neither may hold a path that changes between machines.
  std::string kernel;
  Parameters params;
  /// The target, which must be set, and the problem at its full size.
  Request request;
  /// In words, where `prepare` chooses the problem.
  std::string problem;
  /// Where the code comes from, if the file does not name it: "template", "code object", "Triton 3.6.0".
  std::string source;
  /// Kept in the result, for `Format::write_winners`. Cases with the same `kLaunchTag` are candidates of one
  /// kernel, and so are all that have none.
  std::map<std::string, std::string> tags;

  /// `rejected` or `skip` settles the case before anything is compiled, in a dry run too.
  CaseStatus status = CaseStatus::planned;
  /// Why it is settled. For a case that runs, a remark that is added to its message.
  std::string reason;

  /// Compiles, and gives what to run; without it `request` is run. It is called from several threads at once,
  /// never in a dry run, and again when a sweep resumes. `Rejection` rejects the case, `NotApplicable` skips
  /// it, and any other exception fails it.
  std::function<Runs(const Request& request)> prepare;
  /// `prepare` compiles nothing, so a dry run calls it too.
  bool only_loads = false;
};

struct Plan {
  /// Of several with the same id, only the first is kept.
  std::vector<Case> cases;
  Remarks remarks;
  // What the file asks for.
  /// As it writes them, since the name of a product also chooses the device.
  std::vector<std::string> target_names;
  bool check = true;
  bool time = true;
  bool strict = false;
};

/// The case's names, and its status if it is settled.
Result describe_case(const Case& planned);

/// What the command line says about the cases.
struct Overrides {
  std::vector<TargetId> targets;
  /// The values given for each of `problem_keys()`, which replace the file's.
  std::map<std::string, std::vector<std::string>> problem;
  /// From `--set NAME=A,B`, which replaces the file's values of a parameter.
  std::map<std::string, std::vector<std::string>> params;

  /// As for `run`, or `all`, which also keeps a reader from making a huge problem smaller.
  std::string workgroups;

  // For Tensile's configs.
  std::map<std::string, std::string> global_parameters;
  std::vector<fs::path> code_objects;
  bool force = false;
};

struct Format {
  std::string_view name;
  bool (*recognises)(const Node& root);
  /// Throws `InputError`, with the line.
  Plan (*read)(const Node& root, const Overrides& overrides);
  /// The text of `--winners FILE`, from ranked results, which may be those of merged shards. Optional.
  std::string (*write_winners)(const Results& results) = nullptr;
};

/// Throws `InputError` past `kMostCases`. A reader calls it before it makes the cases.
void check_case_count(f64 count, const fs::path& file);

/// Throws `std::invalid_argument`.
f64 parse_real(const std::string& text);

/// The file's problems with every combination of the command line's values put in, and without repeats. A new
/// size drops the file's leading dimensions, and all of m, n and k together drop its batch too.
std::vector<Request> override_problems(const std::vector<Request>& problems, const Overrides& overrides,
                                       const fs::path& file);
/// The problem keys, besides m, n and k, whose values are not the defaults.
Parameters problem_options(const Request& request);
/// "f16 NT 128x128x64 batch=2", with whatever else is not the default.
std::string describe_problem(const Request& request);

}  // namespace gfxsim::sweep
