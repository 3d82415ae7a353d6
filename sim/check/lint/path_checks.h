// The checks that follow a kernel's paths.
#pragma once

#include "sim/check/lint/flow_graph.h"
#include "sim/check/log.h"

namespace gfxsim::lint {

struct PathLogs {
  /// What happens on a path that some wave takes, provided that each branch can go both ways.
  check::Log certain;
  /// What happens only if several branches go a particular way, which their conditions may rule out.
  check::Log possible;
};

extern const check::Rule kPathNotFollowed;

/// The rules of hazards/, and instructions that need all lanes.
void find_hazards(const FlowGraph& graph, PathLogs& logs);
/// Registers that are used while a load to them is in flight, and LDS stores that a barrier does not order.
void find_missing_waits(const FlowGraph& graph, PathLogs& logs);

}  // namespace gfxsim::lint
