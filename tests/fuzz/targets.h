// What the fuzzers run, and what the tests replay their cases through.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "isa_models/target.h"

namespace gfxsim::fuzz {

/// The input was refused with a library's words, which name neither the file nor the cause.
struct UnclearRefusal : std::logic_error {
  using std::logic_error::logic_error;
};

struct Target {
  std::string_view name;
  /// Returns the verdict: "pass", or why the input was refused or failed. Any exception is a finding.
  std::string (*run)(std::string_view input);
};

std::span<const Target> all_targets();

// An input of the target `instruction` starts with a letter.
const isa::Target& target_of_letter(char letter);
inline bool holds_machine_code(std::string_view input) { return input.size() >= 2 && input[0] < 'a'; }

/// An input of the target `code_object` is a digit that picks one of these, a launch file that names
/// k.hsaco, a zero byte, and that file.
constexpr std::string_view kCodeObjectCommands[] = {
    "run", "check", "time", "inspect", "run --numerics exact", "run --schedule late", "run --explain 0,0"};

}  // namespace gfxsim::fuzz
