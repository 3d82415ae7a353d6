// Builds the HIP programs of programs/, and runs them under gfxsim exec.
#pragma once

#include <llvm/Support/Program.h>

#include <algorithm>
#include <sstream>

#include "sim/hip/session.h"
#include "sim/support/files.h"
#include "tests/support/support.h"

namespace gfxsim::test {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Words split(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

inline bool has_program(const char* name) { return static_cast<bool>(llvm::sys::findProgramByName(name)); }

/// The outcome's message is all of standard error.
inline Outcome start(const Words& words) {
  const Folder folder;
  const std::string output = folder / "output";
  const std::string errors = folder / "errors";
  const int exit_code = llvm::sys::ExecuteAndWait(*llvm::sys::findProgramByName(words[0]),
                                                  std::vector<llvm::StringRef>(words.begin(), words.end()),
                                                  std::nullopt, {std::nullopt, output, errors});
  return {exit_code, read_file(output), read_file(errors)};
}

inline Outcome exec(const std::string& options, const Words& program) {
  Outcome outcome = start(Words{GFXSIM_PROGRAM, "exec"} + split(options) + Words{"--"} + program);
  if (outcome.exit_code != 0) outcome.message += outcome.output;
  return outcome;
}

inline std::string source_of(const std::string& name) {
  return source_folder() / "tests/hip/programs" / (name + ".hip");
}

/// `libraries` follow the source. The result lasts as long as the tests.
inline std::string build(const Words& compiler, const std::string& name, const Words& libraries = {}) {
  static const Folder folder;
  static int count = 0;
  const std::string program = folder / (name + std::to_string(++count));
  const Outcome built = start(compiler + Words{source_of(name), "-o", program} + libraries);
  REQUIRE_MESSAGE(built.exit_code == 0, built.message);
  return program;
}

inline Words link_with(int release) {
  return {"-L" + hip::runtime_folder().string(),
          "-l:libamdhip64.so." + std::to_string(release),
          "-lm",
          "-lstdc++",
          "-lpthread",
          "-ldl"};
}

/// `program` is built from printing.hip.
inline void expect_printing(const std::string& program, const std::string& target) {
  CAPTURE(target);
  const Outcome outcome = exec("--check --target " + target, {program});
  expect(outcome, 0);
  CHECK(std::ranges::count(outcome.output, '\n') == 7);
  CHECK(outcome.output.find("that one packet holds -101 of 2:  2.50 1099511627776 z 100%\n") !=
        std::string::npos);
  expect(exec("--target " + target, {program, "fail"}), 1,
         {"printing.hip:", "threadIdx.x != 3", "wait hipErrorAssert"});
}

/// clang, with no ROCm at all.
inline Words bare_clang(const std::string& flags) {
  return Words{GFXSIM_CLANG} + split("-x hip -O2 -DBARE -nogpuinc -nogpulib -no-hip-rt " + flags);
}

}  // namespace gfxsim::test
