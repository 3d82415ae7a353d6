// What compiled code and the C++ that runs it agree on.
#pragma once

#include <limits>

#include "isa_models/instruction.h"

namespace gfxsim::jit {

/// Accesses at constant distances from one address that compiled code computes.
struct Site {
  isa::Space space;
  isa::Direction direction;
  // They lie between these distances.
  i64 low = std::numeric_limits<i64>::max();
  i64 high = std::numeric_limits<i64>::min();
};

/// No `Site` reaches further.
constexpr i64 kMostReach = 1 << 25;

/// The addresses from which a site stays inside one allocation, or the LDS. Compiled code forms host pointers
/// from these alone.
struct Window {
  u64 first = 0;
  u64 count = 0;
  u64 to_host = 0;  // what is added
  u64 latest = 0;   // the address that the site last had
};

struct Frame {
  /// The wave stops at the end of the block in which it passes this count of instructions.
  u64 end = 0;
  u64 first_pc = 0;           // of the region's first block
  Window* windows = nullptr;  // by site
  /// What a site loads from if it is outside its window, until the segment is given up.
  const std::byte* nothing = nullptr;
  /// Runs a `Call`, and returns false if that throws.
  bool (*call)(isa::Wave& wave, Frame& frame, u32 index) = nullptr;
};

/// Instructions that take effect together. If a guess about them is wrong they have none, and can be run
/// again.
struct Segment {
  u32 block;
  u32 first_instruction;
  u32 first_site;
  u32 end_site;
};

/// Steps that compiled code runs as they are.
struct Call {
  std::vector<isa::Step> steps;
  std::vector<const isa::Instruction*> owners;  // for each step that may throw
  std::shared_ptr<const void> detail;
};

/// In the low bits of what compiled code returns. The others number the last block, or else the segment.
enum class Exit : u8 { left, missed_access, met_unusual, threw };
constexpr u32 kExitBits = 2;

using Code = u32 (*)(isa::Wave* wave, Frame* frame, u32 segment);

/// The tables that go with a region's code.
struct Layout {
  std::vector<Site> sites;
  std::vector<Segment> segments;
  std::vector<Call> calls;
  std::vector<u32> first_segments;  // by block
  u64 called_instructions = 0;
};

}  // namespace gfxsim::jit
