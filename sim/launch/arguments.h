// The `args` of a launch file, as the bytes that the kernel reads.
#pragma once

#include "host_ref/gemm.h"
#include "sim/launch/selection.h"

namespace gfxsim {

/// What a launch file passes on to its kernels.
struct ArgumentUse {
  /// Those in the arguments, grids, parameters and buffers' fills.
  std::set<std::string> names;
  /// For alpha and beta, if they are passed: their type, or null for the compute type.
  std::map<std::string, const ref::Element*> scalar_types;
};

ArgumentUse scan_arguments(const Selection& selection);

struct PackedArguments {
  std::vector<std::byte> bytes;
  /// The first place where typed arguments depart from the metadata, if there is one.
  std::string mismatch;
};

/// `gemm` may be null.
PackedArguments pack_arguments(const Node& args, const Kernel& kernel, const Scope& scope,
                               const ref::Gemm* gemm);

}  // namespace gfxsim
