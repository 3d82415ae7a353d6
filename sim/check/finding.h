// What the checks find, as users see it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "sim/code/kernel.h"

namespace gfxsim {

enum class FindingKind : u8 { wait, race, hazard, bounds, undefined, overflow, hang, launch };

constexpr std::array<std::string_view, 8> kFindingKinds = {"wait",      "race",     "hazard", "bounds",
                                                           "undefined", "overflow", "hang",   "launch"};

constexpr std::string_view name_of(FindingKind kind) { return kFindingKinds[static_cast<std::size_t>(kind)]; }

enum class Severity : u8 {
  error,
  suspicion,  // a note, which becomes an error if the run goes wrong
  note,
};

struct CodePlace {
  u64 pc = 0;  // as the code object's own addresses count
  std::string instruction;
  std::string source;  // "file:line", if the code object says
};

struct Finding {
  FindingKind kind = FindingKind::wait;
  Severity severity = Severity::error;
  std::string rule;  // such as "register-in-flight"
  std::string kernel;
  std::string message;
  std::string fix;
  std::optional<CodePlace> place;
  std::optional<CodePlace> other;
  std::string other_role;  // such as "loaded by"
  // Of its first occurrence.
  std::optional<Dim3> workgroup;
  std::optional<u32> wave;
  std::optional<u32> lane;
  u64 count = 1;
  bool suppressed = false;

  bool is_error() const { return severity == Severity::error && !suppressed; }
};

/// Throws `std::invalid_argument`.
FindingKind parse_finding_kind(std::string_view name);

}  // namespace gfxsim
