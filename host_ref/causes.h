// Names the likely cause of a wrong result, by trying common faults on a few of its wrong elements.
#pragma once

#include "host_ref/gemm.h"
#include "host_ref/verdict.h"

namespace gfxsim::ref {

/// Empty if no fault that it knows fits.
std::string likely_cause(const Gemm& gemm, const Verdict& verdict);

}  // namespace gfxsim::ref
