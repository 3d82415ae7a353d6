// What the tests of installs and of the help share.
#pragma once

#include "tests/hip/programs.h"

namespace gfxsim::test {

/// Returns the standard output of a program that must succeed.
inline std::string output_of(const Words& words) {
  const Outcome outcome = start(words);
  REQUIRE_MESSAGE(outcome.exit_code == 0, words.front() << ": " << outcome.output << outcome.message);
  return outcome.output;
}

inline bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

/// A HIP program for gfx942 that names the build's stand-in in its RPATH. It prints "right" if its GEMM is.
inline const std::string& hip_program() {
  static const std::string program =
      build(bare_clang("--offload-arch=gfx942"), "gemm",
            link_with(7) + Words{"-Wl,--disable-new-dtags,-rpath," + hip::runtime_folder().string()});
  return program;
}

}  // namespace gfxsim::test
