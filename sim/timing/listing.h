// Turns the blocks that waves reach into the operations of a recording.
#pragma once

#include <deque>
#include <unordered_map>

#include "sim/engine/program.h"
#include "sim/timing/recording.h"

namespace gfxsim::timing {

struct ListedBlock {
  const Block* block = nullptr;
  u32 index = 0;  // in `Recording::blocks`
  u32 accesses = 0;
  bool loads = false;  // with a vector instruction
  bool repeats = false;
  bool uses_scratch = false;
  /// The steps of all but its matrix, LDS and vector memory instructions.
  std::vector<isa::Step> bookkeeping;
  ListedBlock* successor = nullptr;  // the last that followed it
};

class Listing {
 public:
  Listing(const Program& program, Recording& recording) : program_(program), recording_(recording) {}

  ListedBlock& list(const Block& block);
  void note_repeat(ListedBlock& block);
  /// Whether, in the blocks that repeat, data from vector loads may decide a branch.
  bool data_steers();

 private:
  const Program& program_;
  Recording& recording_;
  std::deque<ListedBlock> blocks_;
  std::unordered_map<const Block*, ListedBlock*> by_address_;
  std::optional<bool> data_steers_;
};

/// A recording never multiplies: no product decides an address. One that cannot run still stops the wave.
inline bool is_left_out(const isa::Instruction& instruction) {
  return instruction.pipe == isa::Pipe::matrix && !instruction.ends_block;
}

}  // namespace gfxsim::timing
