// Compares what a kernel left in memory with what it should have.
#pragma once

#include "host_ref/reference.h"
#include "host_ref/verdict.h"

namespace gfxsim::ref {

struct GemmOutput {
  Stored d;
  Stored d_scales;  // if the GEMM has them
};

/// Every matrix of D.
std::vector<Region> whole_output(const Gemm& gemm);

/// Checks the regions, which must not overlap, in parallel; and that no padding of D was written.
Verdict validate(const Gemm& gemm, const GemmOutput& output, const std::vector<Region>& regions);

struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

/// For any tensor. An expected value that the type cannot hold may be rounded either way.
Verdict compare(const Tensor& tensor, const Stored& stored, const Values& expected, Tolerance tolerance);

/// What a tensor's memory holds, times its scales if it has any.
Values values_in(const Tensor& tensor, const Stored& stored);
Values output_values(const Gemm& gemm, const GemmOutput& output);

}  // namespace gfxsim::ref
