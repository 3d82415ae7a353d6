// The user's own Tensile kernels, and which of them is which solution.
#pragma once

#include "sim/sweep/tensile/solution.h"

namespace gfxsim::sweep::tensile {

/// A kernel that stands for a solution.
struct Match {
  fs::path file;
  std::string kernel;
  /// With what the name says in place of what was left to be chosen.
  Solution solution;
  /// The params of the calling convention.
  std::map<std::string, std::string> settings;
};

class CodeObjects {
 public:
  /// Files, or folders that are searched for .co and .hsaco files. Throws `InputError`.
  explicit CodeObjects(const std::vector<fs::path>& paths);

  std::vector<TargetId> targets() const;
  std::vector<Match> find(const Solution& solution, const TargetId& target) const;
  /// The errors of the files in folders that could not be loaded.
  const std::vector<std::string>& passed_over() const { return passed_over_; }

 private:
  struct Entry {
    fs::path file;
    std::string name;
    TargetId device;
    i64 threads = 0;
    i64 lanes = 0;
    /// Whether it was built with a WorkGroupMapping past 1; not known if it takes that as an argument.
    std::optional<bool> maps_workgroups;
  };

  void add_file(const fs::path& file);
  static bool has_types(const Entry& entry, const ProblemType& type);

  std::vector<Entry> entries_;
  std::vector<std::string> passed_over_;
};

}  // namespace gfxsim::sweep::tensile
