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
  bool multiplies = false;

  bool uses_scratch = false;
  std::optional<bool> data_steers;
  bool skipped = false;  // some visit ran only the bookkeeping
  /// The steps of all but its matrix, LDS and vector memory instructions.
  std::vector<isa::Step> bookkeeping;
  ListedBlock* successor = nullptr;  // the last that followed it
};

class Listing {
 public:
  Listing(const Program& program, const Device& device, Recording& recording)
      : program_(program), device_(device), recording_(recording) {}

  ListedBlock& list(const Block& block);
  const ListedBlock& operator[](u32 index) const { return blocks_[index]; }
  /// Whether data from vector loads decides a branch in the loop that a wave's stream of blocks ends in.
  bool data_steers(ListedBlock& last, std::span<const u32> stream) {
    if (!last.data_steers) examine_loop(stream);
    return *last.data_steers;
  }

 private:
  void examine_loop(std::span<const u32> stream);

  const Program& program_;
  const Device& device_;
  Recording& recording_;
  std::deque<ListedBlock> blocks_;
  std::unordered_map<const Block*, ListedBlock*> by_address_;
};

/// A recording never multiplies: no product decides an address. One that cannot run still stops the wave.
inline bool is_left_out(const isa::Instruction& instruction) {
  return instruction.pipe == isa::Pipe::matrix && !instruction.ends_block;
}

}  // namespace gfxsim::timing
