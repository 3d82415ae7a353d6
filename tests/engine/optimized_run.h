// Runs a block plainly on one wave of a pair, and optimized on the other.
#pragma once

#include <fmt/format.h>

#include "isa_models/errors.h"
#include "isa_models/quick/optimizer.h"
#include "tests/engine/wave_pair.h"

namespace gfxsim::test {

/// A block that is decoded once, and run on many states.
class DecodedBlock {
 public:
  DecodedBlock(BareWave& bench, std::span<const isa::Disassembly> code, bool optimizes)
      : wave_(bench.wave), instructions_(code.size()) {
    isa::BlockState block{isa::Context::of(wave_)};
    for (u32 index = 0; index < code.size(); ++index) {
      isa::decode(code[index], bench.shape, block, instructions_[index]);
      list_.append(instructions_[index].steps, index);
    }
    if (optimizes) list_ = isa::optimize_block(instructions_, wave_.lanes);
  }

  /// Returns the fault and the index of its instruction, if there is one.
  std::string run() const {
    for (std::size_t index = 0; index < list_.steps.size(); ++index) {
      try {
        list_.steps[index].run(wave_, list_.steps[index]);
      } catch (const isa::Fault& fault) {
        return fmt::format("{}: {}", list_.owners[index], fault.what());
      }
    }
    return "";
  }

  std::size_t step_count() const { return list_.steps.size(); }

 private:
  isa::Wave& wave_;
  std::vector<isa::Instruction> instructions_;
  isa::StepList list_;
};

struct BlockPair {
  BlockPair(WavePair& waves, std::span<const isa::Disassembly> code)
      : plain(waves.plain, code, false), quick(waves.quick, code, true) {}

  DecodedBlock plain;
  DecodedBlock quick;
};

}  // namespace gfxsim::test
