// The wait counters: which ones an instruction raises, and in what order it lowers them.
#pragma once

#include <string>

#include "isa_models/instruction.h"

namespace gfxsim::isa {

/// Instructions lower a counter in order with those of the same stream. So a wait for N has seen an
/// instruction complete if N later ones are in its stream, or if N is 0.
enum class Stream : u8 { unordered, main, asynchronous_stores };
constexpr u32 kStreams = 3;

struct Raise {
  Counter counter;
  Stream stream;
  bool operator==(const Raise&) const = default;
};

/// Two for a flat instruction, which is complete when it has lowered both.
std::vector<Raise> raises_of(const Instruction& instruction, const Target& target);
/// The most that a counter holds. An instruction that would pass it waits to be issued.
u32 counter_limit(Counter counter, const Target& target);
/// Such as "s_waitcnt vmcnt(2)".
std::string wait_text(Counter counter, u32 count, const Target& target);

}  // namespace gfxsim::isa
