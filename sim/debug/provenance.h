// Follows bytes that a workgroup stored back through the last writer of each operand.
#pragma once

#include "sim/debug/history.h"
#include "sim/debug/tool.h"

namespace gfxsim::debug {

/// It leaves the kernel and the workgroup to the caller.
Provenance trace_back(const History& history, const Dispatch& dispatch, std::span<const PlacedTensor> tensors,
                      u64 address, u32 bytes);

}  // namespace gfxsim::debug
