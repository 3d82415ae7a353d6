// Compiles a case, and sees that it fits its target.
#pragma once

#include "sim/code/loader.h"
#include "sim/sweep/plan.h"

namespace gfxsim::sweep {

struct Built {
  std::vector<LoadedKernel> kernels;
  /// Whether part of its grid can be run.
  bool has_tile_map = false;

  bool has_code_of(const Built& other) const;
};

/// Throws `Rejection` if the launch file refuses the request. It compiles nothing.
void require_fitting_launch(const Request& request);

/// Throws `Rejection` too for what does not fit. What cannot be built is `Unusable` if the request
/// `is_candidate`, one choice of parameters among several, and otherwise an `InputError`.
Built build(const Request& request, bool is_candidate);

/// They may run other code, which a journal must know of before it takes a result for unchanged.
void build_awkward_problems(const Request& request);

}  // namespace gfxsim::sweep
