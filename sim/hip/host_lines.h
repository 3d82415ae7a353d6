// Turns the addresses on a program's stack into its source lines, or else its functions.
#pragma once

#include <memory>

#include "sim/check/finding.h"

namespace llvm::symbolize {
class LLVMSymbolizer;
}

namespace gfxsim::hip {

class HostLines {
 public:
  HostLines();
  ~HostLines();

  /// Leaves out the frames of the system and of HIP's headers, and all but the entry of a library without
  /// lines.
  void resolve(ProgramCall& call);

 private:
  std::unique_ptr<llvm::symbolize::LLVMSymbolizer> symbolizer_;
};

}  // namespace gfxsim::hip
