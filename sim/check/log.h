// Collects what the checks see, one entry for each rule and cause.
#pragma once

#include <map>

#include "isa_models/instruction.h"
#include "isa_models/memory/spaces.h"
#include "sim/check/rules.h"

namespace gfxsim::check {

/// One occurrence of a finding.
struct Sighting {
  const isa::Instruction* at = nullptr;
  u32 wave = 0;
  std::optional<u32> lane;
  std::string message;
  std::string fix;
  const isa::Instruction* other = nullptr;
  std::string other_role;
};

class Log {
 public:
  struct Entry {
    Sighting sighting;
    u64 workgroup = 0;
    u32 rank = 0;
    u64 count = 0;
  };
  using Entries = std::map<std::pair<Rule, u64>, Entry>;

  struct Weight {
    u64 count = 1;
    u32 rank = 0;  // the first sighting of the lowest rank stands for all
  };

  explicit Log(u64 workgroup = 0) : workgroup_(workgroup) {}

  /// `cause` tells findings of one rule apart. `describe` gives a `Sighting`, and is called only if it is
  /// kept.
  template <class Describe>
  void add(Rule rule, u64 cause, Describe describe, Weight weight = {1, 0}) {
    Entry& entry = entries_[{rule, cause}];
    if (entry.count == 0 || weight.rank < entry.rank)
      entry = {describe(), workgroup_, weight.rank, entry.count};
    entry.count += weight.count;
  }

  void append(Log&& later) {
    for (auto& [key, entry] : later.entries_) {
      workgroup_ = entry.workgroup;
      add(key.first, key.second, [&] { return std::move(entry.sighting); }, {entry.count, entry.rank});
    }
  }

  u64 workgroup() const { return workgroup_; }
  const Entries& entries() const { return entries_; }

 private:
  u64 workgroup_;
  Entries entries_;
};

inline std::optional<u32> first_lane(u64 lanes) {
  return lanes == 0 ? std::nullopt : std::optional<u32>(std::countr_zero(lanes));
}

}  // namespace gfxsim::check
