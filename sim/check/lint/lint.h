// Finds missing waits, hazards and bad operands on every path of a kernel, without running it.
#pragma once

#include "sim/check/checker.h"
#include "sim/code/loader.h"

namespace gfxsim::lint {

struct KernelResult {
  LoadedKernel kernel;
  u64 instructions = 0;  // that a path reaches, in the kernel and in what it calls
  std::vector<Finding> findings;
  std::set<std::string> unsupported;  // what is not modelled, in sentences
};

/// In the same order, worked out on all the threads of the arena.
std::vector<KernelResult> lint_kernels(std::span<const LoadedKernel> kernels, const CheckOptions& options);

}  // namespace gfxsim::lint
