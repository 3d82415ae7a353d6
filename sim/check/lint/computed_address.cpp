#include "sim/check/lint/computed_address.h"

#include <bitset>

#include "sim/code/disassembly.h"

namespace gfxsim::lint {
namespace {

constexpr u32 kLongestComputation = 16;

class KnownScalars {
 public:
  explicit KnownScalars(u32 lanes) { wave_.lanes = lanes; }

  bool has(const isa::RegisterRange& range) const {
    for (u32 slot = range.first; slot < range.first + range.count; ++slot) {
      if (range.vector || !known_[slot]) return false;
    }
    return true;
  }
  u64 pair(u32 slot) const { return wave_.pair(slot); }
  u64 pc() const { return wave_.pc; }

  /// Returns whether it could run the instruction. If not, its results are unknown.
  bool run(const isa::Instruction& instruction) {
    using enum isa::Control;
    const isa::Control control = instruction.control;
    const bool only_computes =
        instruction.pipe == isa::Pipe::scalar && control == none &&
        !instruction.is(isa::trait::kIndirect | isa::trait::kGetRegister | isa::trait::kSetRegister);
    const bool only_jumps = control == jump || control == call || control == branch ||
                            (control == conditional_branch && instruction.writes.empty());
    const bool can_run =
        (only_computes || only_jumps) &&
        std::ranges::all_of(instruction.reads, [&](const isa::Use& use) { return has(use); });
    wave_.pc = instruction.pc + instruction.size;
    if (can_run) {
      for (const isa::Step& step : instruction.steps) step.run(wave_, step);
    }
    for (const isa::Use& use : instruction.writes) {
      for (u32 slot = use.first; !use.vector && slot < use.first + use.count; ++slot) known_[slot] = can_run;
    }
    return can_run;
  }

 private:
  isa::Wave wave_;
  std::bitset<isa::slot::kCount> known_;
};

}  // namespace

std::optional<ComputedAddress> compute_address(const CodeObject& object, u64 pc,
                                               const isa::Disassembler& disassembler,
                                               const isa::KernelShape& shape) {
  KnownScalars scalars(shape.lanes);
  ComputedAddress computed;
  bool has_address = false;
  for (u32 count = 0; count < kLongestComputation; ++count, pc = scalars.pc()) {
    const std::span<const std::byte> code = object.code_at(pc);
    const auto line = code.size() >= 4 ? disassembler.disassemble(code) : std::nullopt;
    isa::Instruction instruction{.pc = pc};
    if (!line || !decode_line(*line, shape, instruction)) break;
    if (count == 0 && !instruction.writes.empty()) {
      computed.slot = instruction.writes.front().first;
    } else if (instruction.is(isa::trait::kReadsPc) && !instruction.writes.empty() &&
               instruction.writes.front().first == computed.slot) {
      break;
    }
    const bool has_run = scalars.run(instruction);
    const isa::Control control = instruction.control;
    if (control == isa::Control::jump || control == isa::Control::call) {
      if (has_run)
        return ComputedAddress{scalars.pc(), computed.slot, pc, control == isa::Control::call,
                               std::move(computed.decided)};
      break;
    }
    if (control == isa::Control::conditional_branch) {
      if (!has_run) break;
      computed.decided.emplace_back(pc, scalars.pc() != pc + instruction.size);
    }
    // What follows these may be reached in other ways too.
    if (control == isa::Control::end || control == isa::Control::branch) break;
    const auto writes_high_word = [&](const isa::Use& use) {
      return use.overlaps({false, computed.slot + 1, 1});
    };
    if (count != 0 && scalars.has({false, computed.slot, 2}) &&
        std::ranges::any_of(instruction.writes, writes_high_word)) {
      computed.address = scalars.pair(computed.slot);
      has_address = true;
    }
  }
  computed.decided.clear();
  return has_address ? std::optional(std::move(computed)) : std::nullopt;
}

}  // namespace gfxsim::lint
