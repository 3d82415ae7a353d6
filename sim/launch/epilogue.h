// The element-wise `epilogue` of a launch file, as a function for the reference.
#pragma once

#include "host_ref/gemm.h"
#include "sim/launch/scope.h"

namespace gfxsim {

/// `find_tensor` gives the buffer of a name, or null.
ref::Epilogue read_epilogue(const Node& node, const Scope& scope, const ref::Gemm& gemm,
                            const std::function<const ref::Tensor*(const std::string&)>& find_tensor);

}  // namespace gfxsim
