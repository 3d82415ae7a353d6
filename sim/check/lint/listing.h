// A kernel's instructions, found by following its branches and calls without running it.
#pragma once

#include <deque>
#include <set>

#include "sim/code/loader.h"

namespace gfxsim::lint {

constexpr u32 kNowhere = ~0U;

/// An instruction, in one setting of the bits of MODE that choose registers.
struct Site {
  isa::Instruction instruction;  // without steps, and at the code object's own address
  u32 next = kNowhere;           // if the wave can go straight on, or come back from a call
  std::vector<u32> targets;
  bool returns = false;    // it jumps to where a call came from
  bool is_joined = false;  // a branch leads here
};

struct Listing {
  /// All registers exist in it, so that kernels can share what is decoded.
  isa::KernelShape shape;
  std::deque<Site> sites;  // the entry first
  /// Instructions that are not modelled. No path is followed past one.
  std::set<std::string> unsupported;
  /// Other places where a path had to end, and why.
  std::vector<std::pair<u32, std::string>> loose_ends;
};

/// Quicker for each further kernel that the thread lists.
Listing list_kernel(const LoadedKernel& kernel);

}  // namespace gfxsim::lint
