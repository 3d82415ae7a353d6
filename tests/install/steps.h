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

inline fs::path empty_folder(const std::string& name) {
  const fs::path folder = fs::canonical(GFXSIM_BUILD_DIR) / "tests/install" / name;
  fs::remove_all(folder);
  fs::create_directories(folder);
  return folder;
}

/// An install that has been moved since.
inline const fs::path& prefix() {
  static const fs::path moved = [] {
    const fs::path first = empty_folder("prefix");
    // Naming the component spares the manifest of a real install.
    output_of({GFXSIM_CMAKE, "--install", GFXSIM_BUILD_DIR, "--prefix", first, "--component", "Unspecified"});
    fs::path second = empty_folder("moved prefix");
    fs::rename(first, second);
    return second;
  }();
  return moved;
}

inline fs::path installed_library_folder() { return prefix() / GFXSIM_LIBDIR; }

inline fs::path configure(const fs::path& source, const std::string& name, const Words& options) {
  fs::path folder = empty_folder(name);
  output_of(Words{GFXSIM_CMAKE, "-G", GFXSIM_GENERATOR, "-S", source, "-B", folder} + options);
  return folder;
}

inline std::string ctest(const fs::path& folder, const std::string& option) {
  return output_of({fs::path(GFXSIM_CMAKE).replace_filename("ctest"), "--test-dir", folder, option});
}

/// A HIP program for gfx942 that names the build's stand-in in its RPATH. It prints "right" if its GEMM is.
inline const std::string& hip_program() {
  static const std::string program =
      build(bare_clang("--offload-arch=gfx942"), "gemm",
            link_with(7) + Words{"-Wl,--disable-new-dtags,-rpath," + hip::runtime_folder().string()});
  return program;
}

}  // namespace gfxsim::test
