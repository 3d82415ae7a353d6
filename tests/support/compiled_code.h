// Straight code that is compiled for the host, and runs on a bare wave.
#pragma once

#include <map>

#include "sim/jit/region.h"
#include "tests/support/bare_wave.h"

namespace gfxsim::test {

/// An instruction's PC is its offset in the code. Jumps are not followed.
class CompiledCode {
 public:
  /// No block has more than `longest_block` instructions.
  explicit CompiledCode(std::vector<isa::Disassembly> code, std::size_t longest_block = 4096)
      : code_(std::move(code)), longest_block_(longest_block) {}

  /// These run the block that starts with that instruction, and return the index of the one after it.
  std::size_t sample(BareWave& bare, std::size_t first);
  /// As steps, unless the block was sampled in this context.
  std::size_t run(BareWave& bare, std::size_t first, jit::Visitor& visitor);

  void compile(const jit::Shape& shape);
  const jit::Region& region() const { return *region_; }

 private:
  struct Block {
    jit::Source source;
    std::vector<isa::Instruction> instructions;
    std::optional<jit::Profile> profile;
    std::optional<u32> index;
  };

  Block& block_at(const BareWave& bare, std::size_t first);

  std::vector<isa::Disassembly> code_;
  std::size_t longest_block_;
  std::map<std::pair<std::size_t, u64>, Block> blocks_;
  std::unique_ptr<jit::Region> region_;
};

}  // namespace gfxsim::test
