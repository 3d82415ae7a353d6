#include "sim/engine/superblock.h"

#include <algorithm>

#include "isa_models/quick/hasten.h"

namespace gfxsim {
namespace {

constexpr std::size_t kMostParts = 32;
constexpr u64 kMostInstructions = 4096;
/// As a guard's count of instructions, it ends every superblock.
constexpr u32 kLastGuard = 0;

isa::Context context_of(const Block& block) { return std::bit_cast<isa::Context>(block.context); }

/// The follower, if a guard can tell that a wave has come to it.
const Block* follower_of(const Block& block) {
  const Block* next = block.follower.load(std::memory_order_acquire);
  const bool guardable = next != nullptr && context_of(*next).all_lanes != 0 &&
                         !bit(context_of(*next).mode, isa::mode::kGprIndexing);
  return guardable ? next : nullptr;
}

/// Whether all that the block does is to branch on EXEC, which its context has already settled.
bool is_foregone(const Block& block) {
  return block.steps.size() == 1 && block.instructions.back().mnemonic.starts_with("s_cbranch_exec") &&
         context_of(block).all_lanes != 0;
}

}  // namespace

Superblock::Superblock(const Block& first, u32 lanes) {
  std::vector<isa::Step> guards;
  for (const Block* block = &first; block != nullptr;) {
    parts_.push_back({block});
    instruction_count_ += block->length;
    const Block* reached = follower_of(*block);
    const bool passes_over = reached != nullptr && is_foregone(*reached) && follower_of(*reached) != nullptr;
    const Block* next = passes_over ? follower_of(*reached) : reached;
    isa::Step& guard = guards.emplace_back(isa::Step{.d = low_word(guards.size()), .c = kLastGuard});
    if (next == nullptr || parts_.size() == kMostParts ||
        instruction_count_ + next->length > kMostInstructions ||
        std::ranges::find(parts_, next, &Part::block) != parts_.end())
      break;
    guard.imm = reached->pc;
    guard.a = context_of(*reached).mode;
    guard.b = low_word(next->end_pc - reached->pc);
    guard.c = low_word(block->length + (passes_over ? reached->length : 0));
    block = next;
  }
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    add_part(index, lanes);
    steps_.push_back(guards[index]);
    owners_.push_back(nullptr);
  }
}

void Superblock::add_part(std::size_t index, u32 lanes) {
  const std::vector<isa::Instruction>& instructions = parts_[index].block->instructions;
  isa::StepList list = isa::hasten(instructions, lanes);
  for (std::size_t step = 0; step < list.steps.size(); ++step) {
    if (skips(list.steps[step], index, list.owners[step], lanes)) continue;
    steps_.push_back(list.steps[step]);
    owners_.push_back(&instructions[list.owners[step]]);
  }
  std::ranges::move(list.details, std::back_inserter(details_));
}

/// Compilers zero a register, and then load it in the lanes that are in range, which are usually all.
bool Superblock::skips(const isa::Step& step, std::size_t part, std::size_t instruction, u32 lanes) {
  const std::optional<u32> number = isa::register_set_to_constant(step, lanes);
  if (!number) return false;
  for (std::size_t later = part, from = instruction + 1; later < parts_.size(); ++later, from = 0) {
    const isa::Fate fate =
        isa::fate_of(*number, std::span(parts_[later].block->instructions).subspan(from), lanes);
    if (fate == isa::Fate::needed) return false;
    if (fate == isa::Fate::untouched) continue;
    for (; part < later; ++part) parts_[part].skipped.push_back(step);
    return true;
  }
  return false;
}

const Block& Superblock::run(isa::Wave& wave, u64 end, const isa::Step*& thrower) const {
  const isa::Step* step = steps_.data();
  // Word by word, since the host stalls on reading more than a store has just written.
  const u32* exec = &wave.sgpr[isa::slot::kExec];
  const u32* last_of_exec = exec + wave.lanes / 64;
  wave.pc = parts_.front().block->end_pc;
  try {
    for (;; ++step) {
      for (; step->run != nullptr; ++step) step->run(wave, *step);
      if (step->c == kLastGuard || wave.pc != step->imm || wave.mode != step->a ||
          (*exec & *last_of_exec) != ~0U || wave.status != isa::WaveStatus::running ||
          wave.instructions + step->c >= end)
        break;
      wave.instructions += step->c;
      wave.pc += static_cast<i32>(step->b);
    }
  } catch (const std::runtime_error&) {
    thrower = step;
    throw;
  }
  const Part& last = parts_[step->d];
  for (const isa::Step& skipped : last.skipped) skipped.run(wave, skipped);
  wave.instructions += last.block->length;
  return *last.block;
}

}  // namespace gfxsim
