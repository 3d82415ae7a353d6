// Findings that the user has accepted.
#pragma once

#include <filesystem>

#include "sim/check/finding.h"

namespace gfxsim {

/// `KIND`, `RULE`, `PLACE`, or one of the first two and `@PLACE`. A place is a PC such as 0x1a4, or
/// `FILE:LINE`. Any of them may be followed by ` in KERNEL`, where `*` stands for any text. For a fault of a
/// program's calls, the place may be the host's line, and the kernel a call or a function of the host.
class Suppression {
 public:
  /// Throws `std::invalid_argument`.
  explicit Suppression(std::string_view text);

  bool matches(const Finding& finding) const;

 private:
  bool matches(const std::optional<CodePlace>& place) const;
  bool matches_line(const std::string& line) const;

  std::string name_;
  std::optional<u64> pc_;
  std::string source_;
  std::string kernel_;
};

/// A file has one on each line, and comments after `#`. Throws `InputError`.
std::vector<std::string> read_suppressions(const std::filesystem::path& file);
/// The text of a file that accepts the errors among these.
std::string suppressions_for(std::span<const Finding> findings);

}  // namespace gfxsim
