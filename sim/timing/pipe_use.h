// What each vector and matrix instruction of a recording asks of its pipe, on one device.
#pragma once

#include "sim/timing/recording.h"

namespace gfxsim::timing {

/// For how long a vector or matrix instruction works in its pipe.
inline f64 pipe_cycles(const Operation& operation, const Device& device) {
  const Kind kind = operation.kind;
  if (kind == Kind::matrix) return operation.amount;
  return operation.issue_slots * (kind == Kind::simple_vector ? device.simple_vector_cycles
                                  : kind == Kind::slow_vector ? device.slow_vector_cycles
                                  : kind == Kind::f64_vector  ? device.f64_cycles
                                                              : device.vector_cycles);
}

struct PipeUse {
  f64 cycles = 0;  // until the next can start
  /// It follows the vector instruction before it with no stall, unless another wave takes the pipe. Most
  /// instructions of some kernels are such, and a replay has a short way for them.
  bool is_chained = false;
};

/// By operation, and one more.
std::vector<PipeUse> pipe_uses(const Recording& recording, const Device& device);

}  // namespace gfxsim::timing
