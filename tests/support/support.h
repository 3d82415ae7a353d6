// What every suite uses: the command line in-process, scratch files, and the outside data.
#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

/// Ends the test, and says so, where what it needs is absent.
#define SKIP_UNLESS(condition, needed)                    \
  if (!(condition)) {                                     \
    MESSAGE("skipped: it needs " << std::string(needed)); \
    return;                                               \
  }

namespace gfxsim::test {

namespace fs = std::filesystem;

/// Tests that hold the compiler's own output to account are for this version.
constexpr bool kHasUsualLlvm = GFXSIM_USUAL_LLVM;

struct Outcome {
  int exit_code = 0;
  std::string output;  // standard output: with --json, one object
  std::string message;

  /// The value at a JSON pointer such as "/validation/mismatches", as JSON text; empty if there is none.
  std::string at(const std::string& pointer) const;
  double number(const std::string& pointer) const { return std::stod(at(pointer)); }
  bool says(const std::string& words) const { return message.find(words) != std::string::npos; }
};

/// Runs gfxsim with `--json`. `words` are split at spaces and follow `arguments`, which are not.
Outcome gfxsim(std::vector<std::string> arguments, const std::string& words = "");

/// Checks the exit code, and that the message has each of the phrases.
void expect(const Outcome& outcome, int exit_code, const std::vector<std::string>& phrases = {});

fs::path source_folder();
/// A folder of ../shared/data, if it is there.
std::optional<fs::path> shared_data(const std::string& name);

/// Removed with its contents at the end of the scope.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  std::string operator/(const std::string& name) const { return (path_ / name).string(); }
  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& contents) const;

 private:
  fs::path path_;
};

}  // namespace gfxsim::test
