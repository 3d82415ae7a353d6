// The wait counters: which ones an instruction raises, in what order it lowers them, and what a wait asks.
#pragma once

#include <array>
#include <string>

#include "isa_models/instruction.h"

namespace gfxsim::isa {

/// Where a target has no counter of its own for them, stores raise `load` (vmcnt) and scalar memory raises
/// `lds` (lgkmcnt).
enum class Counter : u8 { load, store, lds, scalar, asynchronous, tensor };
constexpr u32 kCounters = 6;

/// Instructions lower a counter in order with those of the same stream. So a wait for N has seen an
/// instruction complete if N later ones are in its stream, or if N is 0.
enum class Stream : u8 { unordered, main, asynchronous_stores };
constexpr u32 kStreams = 3;

struct Counting {
  struct Raise {
    Counter counter;
    Stream stream;
    bool operator==(const Raise&) const = default;
  };
  static constexpr u8 kNoWait = 0xff;

  /// Two for a flat instruction, which is complete when it has lowered both.
  std::vector<Raise> raises;
  /// By counter: the wave goes on when no more than this many are outstanding.
  std::array<u8, kCounters> waits = {kNoWait, kNoWait, kNoWait, kNoWait, kNoWait, kNoWait};

  bool is_wait() const;
};

/// It parses the instruction's text, so keep the result.
Counting counting_of(const Instruction& instruction, const Target& target);
/// The most that a counter holds. An instruction that would pass it waits to be issued.
u32 counter_limit(Counter counter, const Target& target);
/// Such as "s_waitcnt vmcnt(2)".
std::string wait_text(Counter counter, u32 count, const Target& target);

}  // namespace gfxsim::isa
