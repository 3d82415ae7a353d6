// The shadow's way back to the kernel, after it has taken another branch or enabled other lanes.
#include "sim/check/shadow_execution.h"

namespace gfxsim::check {
namespace {

/// In instructions, of the shadow and the kernel together.
constexpr u32 kLongestDivergence = 1024;

bool only_computes(const Op& op) {
  return op.role == Op::Role::plain && op.waits.empty() && op.queues.empty() && !op.is_indirect &&
         op.instruction->pipe != isa::Pipe::matrix;
}

/// A copy of a wave, which runs ahead of it from the start of a block.
class Lookahead {
 public:
  Lookahead(const isa::Wave& wave, std::size_t words, Program& program, Plans& plans)
      : wave_(wave), registers_(wave.vgpr, wave.vgpr + words), program_(program), plans_(plans) {
    wave_.vgpr = registers_.data();
    wave_.listener = nullptr;
  }

  isa::Wave& wave() { return wave_; }
  u64 pc() const { return rest_.empty() ? wave_.pc : rest_.front().instruction->pc; }
  u32 instructions() const { return instructions_; }

  /// Runs the next instruction, unless that could do more than write registers and jump.
  bool advance(RegisterBits& written) {
    if (rest_.empty()) {
      const Block& block = program_.block_for(wave_);
      rest_ = plans_.of(block).ops;
      wave_.pc = block.end_pc;
    }
    const Op& op = rest_.front();
    if (!only_computes(op)) return false;
    try {
      for (const isa::Step& step : op.instruction->steps) step.run(wave_, step);
    } catch (const std::runtime_error&) {
      return false;
    }
    op.writes.add_to(written);
    rest_ = rest_.subspan(1);
    ++instructions_;
    return wave_.status == isa::WaveStatus::running;
  }

 private:
  isa::Wave wave_;
  std::vector<u32> registers_;
  Program& program_;
  Plans& plans_;
  std::span<const Op> rest_;  // of the block
  u32 instructions_ = 0;
};

}  // namespace

bool ShadowExecution::reconverges(const isa::Wave& wave) {
  if (!op_->instruction->ends_block) return false;
  WaveState& state = waves_[wave.index];
  Plans& plans = launch_.program_facts().get<Plans>();
  Lookahead kernel(wave, wave_words_, launch_.dispatch().program(), plans);
  Lookahead shadow(wave, wave_words_, launch_.dispatch().program(), plans);
  shadow.wave().pc = shadow_.pc;
  RegisterSet(state.tainted).for_each([&](u32 id) {
    if (id < kFirstVector) {
      shadow.wave().sgpr[id] = state.scalars[id];
    } else {
      std::ranges::copy(row(wave.index, id), shadow.wave().reg(id - kFirstVector).begin());
    }
  });

  // Paths mostly meet further on in the code, so the one that is behind goes first.
  RegisterBits written{};
  while (shadow.pc() != kernel.pc() || shadow.wave().exec() != kernel.wave().exec()) {
    if (shadow.instructions() + kernel.instructions() == kLongestDivergence) return false;
    if (!(shadow.pc() < kernel.pc() ? shadow : kernel).advance(written)) return false;
  }
  if (shadow.wave().mode != kernel.wave().mode) return false;

  RegisterSet(written).for_each([&](u32 id) {
    bool differs = false;
    if (id < kFirstVector) {
      state.scalars[id] = shadow.wave().sgpr[id];
      differs = state.scalars[id] != kernel.wave().sgpr[id];
    } else {
      const std::span<const u32> lanes = shadow.wave().reg(id - kFirstVector);
      std::ranges::copy(lanes, row(wave.index, id).begin());
      differs = !std::ranges::equal(lanes, kernel.wave().reg(id - kFirstVector));
    }
    assign(state.tainted, id, differs);
    if (differs) state.origins[id] = blamed(wave);
  });
  state.instructions_ahead = kernel.instructions();
  return true;
}

}  // namespace gfxsim::check
