// The paths through a listing. A function appears once for each call of it, so that it returns to its caller.
#pragma once

#include <ranges>

#include "sim/check/lint/listing.h"

namespace gfxsim::lint {

struct Edge {
  u32 to = 0;
  /// It depends on a value, so it may never be taken after some of the paths that lead to it.
  bool is_chosen = false;
  /// It is taken only where no lane is on.
  bool is_idle = false;
  /// It is a jump ahead on a value that an earlier branch has tested, which may have ruled it out altogether.
  bool may_be_dead = false;
  /// A conditional branch takes it, and an `s_branch` follows that.
  bool skips_branch = false;
};

/// A few instructions that always run together.
struct Node {
  u32 first = 0;  // of the sites
  u32 count = 0;
  std::vector<Edge> edges;
  u32 ways_in = 0;
  bool is_root = false;  // nothing is known of what ran before it
};

struct FlowGraph {
  const Listing& listing;
  /// Each comes before those that it leads to, but for loops.
  std::vector<Node> nodes;

  auto instructions_of(const Node& node) const {
    const auto first = listing.sites.begin() + node.first;
    return std::views::transform(std::ranges::subrange(first, first + node.count), &Site::instruction);
  }
};

FlowGraph make_flow_graph(const Listing& listing);

}  // namespace gfxsim::lint
