// What the checks find, as users see it.
#pragma once

#include <array>
#include <optional>
#include <span>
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
  /// If that line was inlined, the lines of the calls that led to it, with the kernel's own last.
  std::vector<std::string> callers;

  /// From the line and then its callers.
  void set_sources(std::span<const std::string> chain) {
    source = chain.empty() ? "" : chain.front();
    callers.assign(chain.begin() + (chain.empty() ? 0 : 1), chain.end());
  }
};

/// Something that a HIP program did: a call of the runtime, or an access of its own.
struct ProgramCall {
  std::string role;  // the word that introduces it, such as "in"
  std::string name;  // such as "hipMemcpyAsync"
  std::string stream;
  /// Where the program did it, and then the callers. Each is "file:line", or else a function or an address.
  std::vector<std::string> stack;
  // Of a launch, which a process numbers from 1.
  u64 launch = 0;
  std::string kernel;
  Dim3 grid{};
  Dim3 block{};
  std::vector<std::string> arguments;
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
  std::string file;  // that holds the kernel, where a command takes several
  std::vector<ProgramCall> calls;

  bool is_error() const { return severity == Severity::error && !suppressed; }
};

/// Whether an entry of a call's stack is "file:line".
bool is_source_line(std::string_view text);

/// Throws `std::invalid_argument`.
FindingKind parse_finding_kind(std::string_view name);

}  // namespace gfxsim
