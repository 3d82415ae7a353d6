// Where this copy of gfxsim lies, and the files that belong to it.
#pragma once

#include "sim/support/files.h"

namespace gfxsim {

struct Installation {
  /// The program or shared library that holds the simulator.
  fs::path code_file;
  /// libgfxsim for `cpu`.
  fs::path library;
  /// What that was built for, as -march names it.
  std::string cpu;
  /// Holds kernels/ and devices/.
  fs::path data_folder;
  /// Holds what `exec` and `compare` start and load.
  fs::path hip_folder;
  /// The stand-in HIP runtime for `cpu`.
  fs::path stand_in;
  /// That of the LLVM which is linked.
  fs::path clang;
};

/// That under the prefix above the running code, wherever it has been moved; else that of the build.
const Installation& installation();

}  // namespace gfxsim
