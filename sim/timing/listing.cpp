#include "sim/timing/listing.h"

#include <algorithm>
#include <utility>

#include "isa_models/matrix/shape.h"
#include "sim/timing/taint.h"

namespace gfxsim::timing {
namespace {

using isa::Control;
using isa::Instruction;
using isa::Pipe;
using isa::Rate;

bool moves_data(const Instruction& instruction) { return instruction.is(isa::trait::kMemory); }

Kind control_kind(const Instruction& instruction) {
  if (std::ranges::min(instruction.waits) != isa::kNoWait) return Kind::wait;
  // Named and cluster barriers count as scalar instructions.
  const bool on_workgroup = instruction.barrier == isa::kWorkgroupBarrier;
  switch (instruction.control) {
    case Control::nop:
    case Control::sleep:
      return Kind::pause;
    case Control::priority:
      return Kind::priority;
    case Control::barrier:
      return Kind::barrier;
    case Control::barrier_signal:
      return on_workgroup ? Kind::barrier_signal : Kind::scalar;
    case Control::barrier_wait:
      return on_workgroup ? Kind::barrier_wait : Kind::scalar;
    case Control::end:
      return Kind::end;
    case Control::branch:
    case Control::conditional_branch:
    case Control::jump:
    case Control::call:
      return Kind::branch;
    case Control::hint:
      return Kind::hint;
    default:
      return Kind::scalar;
  }
}

Kind vector_kind(const Instruction& instruction, const isa::Target& target) {
  if (instruction.rate == Rate::f64) return Kind::f64_vector;
  if (instruction.rate == Rate::slow) return Kind::slow_vector;
  if (instruction.rate == Rate::packed && target.has(isa::Feature::mfma)) return Kind::packed_vector;
  const bool reads_scalars = std::ranges::any_of(instruction.reads, [](const isa::RegisterRange& range) {
    return !range.vector && range.first != isa::slot::kExec;
  });
  return instruction.rate == Rate::simple && !reads_scalars ? Kind::simple_vector : Kind::vector;
}

void note_registers(const Instruction& instruction, Operation& operation) {
  const auto written = std::ranges::find(instruction.writes, true, &isa::RegisterRange::vector);
  const bool computes = !moves_data(instruction) && written != instruction.writes.end();
  if (computes) {
    operation.result = static_cast<u16>(written->first + 1);
    operation.results = static_cast<u16>(written->count);
  }
  std::size_t next = 0;
  for (const isa::RegisterRange& read : instruction.reads) {
    const bool accumulates = computes && operation.kind == Kind::matrix && read == *written;
    if (read.vector && !accumulates && next < operation.sources.size())
      operation.sources[next++] = static_cast<u16>(read.first + 1);
  }
}

u8 words_moved(const Instruction& instruction) {
  u32 words = 0;
  for (const isa::Use& written : instruction.writes) words += written.vector ? written.count : 0;
  for (const isa::Use& read : instruction.reads)
    words += read.vector && read.has(isa::Role::stored) ? read.count : 0;
  return static_cast<u8>(words);
}

/// Registers lie in four banks in turn. One that the last instruction read as the same operand is not read
/// again.
u8 count_bank_conflicts(const Operation& operation, const Operation& last) {
  std::array<u8, 4> reads{};
  for (std::size_t index = 0; index < operation.sources.size(); ++index) {
    const u16 source = operation.sources[index];
    if (source != 0 && source != last.sources[index] &&
        std::ranges::count(std::span(operation.sources).first(index), source) == 0)
      ++reads[source % reads.size()];
  }
  return std::max<u8>(std::ranges::max(reads), 1) - 1;
}

Operation describe(const Instruction& instruction, const isa::KernelShape& shape, const Device& device) {
  const isa::Target& target = *shape.target;
  Operation operation{
      .size = static_cast<u8>(instruction.size), .waits = instruction.waits, .flops = instruction.flops};
  for (const isa::Raise& raise : isa::raises_of(instruction, target))
    operation.raises |= 1 << static_cast<u32>(raise.counter);
  if (instruction.pipe == Pipe::control) {
    constexpr u32 kSleepCycles = 64;
    operation.kind = control_kind(instruction);
    operation.issue_slots = instruction.wait_states;
    operation.amount = instruction.amount * (instruction.control == Control::sleep ? kSleepCycles : 1);
  } else if (instruction.is(isa::trait::kValu)) {
    operation.kind = vector_kind(instruction, target);
    // The second set of ALUs takes the other half of a dual instruction, or of a wave64.
    const bool is_at_once = device.dual_issue != 0 && operation.kind == Kind::simple_vector;
    operation.issue_slots = static_cast<u8>(is_at_once ? 1 : shape.lanes / target.default_lanes());
  } else if (instruction.matrix != nullptr) {
    operation.kind = Kind::matrix;
    operation.amount = instruction.matrix_rate.cycles;
    operation.vector_cycles = instruction.matrix_rate.vector_cycles;
    // A scaled one is two instructions.
    operation.issue_slots = instruction.matrix->scale_block != 0 ? 2 : 1;
  } else if (instruction.pipe == Pipe::scalar_memory) {
    operation.kind = Kind::scalar_memory;
  } else if (instruction.pipe == Pipe::lds) {
    operation.kind = Kind::lds;
  } else if (instruction.pipe == Pipe::vector_memory) {
    operation.kind = instruction.direction == isa::Direction::atomic  ? Kind::atomic
                     : instruction.direction == isa::Direction::store ? Kind::store
                                                                      : Kind::load;
  }
  note_registers(instruction, operation);
  if (moves_data(instruction)) operation.words = words_moved(instruction);
  operation.skips_l1 = instruction.cache.device_scope;
  operation.is_non_temporal = instruction.cache.non_temporal;
  return operation;
}

}  // namespace

ListedBlock& Listing::list(const Block& block) {
  ListedBlock*& known = by_address_[&block];
  if (known != nullptr) return *known;
  known = &blocks_.emplace_back(ListedBlock{&block, low_word(blocks_.size())});
  recording_.blocks.push_back({low_word(recording_.operations.size()), low_word(block.instructions.size())});
  Operation last_vector;
  for (const Instruction& instruction : block.instructions) {
    Operation operation = describe(instruction, program_.shape(), device_);
    if (instruction.is(isa::trait::kValu))
      operation.bank_conflicts = count_bank_conflicts(operation, std::exchange(last_vector, operation));
    operation.pc = low_word(instruction.pc - program_.base());
    if (operation.kind >= Kind::scalar_memory) {
      operation.access = recording_.accesses++;
      ++known->accesses;
    }
    known->loads |= operation.kind == Kind::load;
    known->multiplies |= operation.kind == Kind::matrix;
    recording_.operations.push_back(operation);
    recording_.texts.push_back(instruction.text);
    recording_.mnemonics.push_back(instruction.mnemonic);
    if (!is_left_out(instruction) && (!moves_data(instruction) || instruction.ends_block))
      known->bookkeeping.insert(known->bookkeeping.end(), instruction.steps.begin(), instruction.steps.end());
  }
  return *known;
}

void Listing::examine_loop(std::span<const u32> stream) {
  // Two iterations, so that data which one loads for the next is seen.
  std::size_t first = stream.size() - 1;
  for (u32 iterations = 0; iterations < 2 && first != 0;)
    iterations += stream[--first] == stream.back() ? 1 : 0;
  Taint taint;
  bool steers = false;
  for (const u32 index : stream.subspan(first)) {
    for (const Instruction& instruction : blocks_[index].block->instructions)
      steers |= taint.pass_through(instruction, moves_data(instruction));
  }
  for (const u32 index : stream.subspan(first))
    blocks_[index].data_steers = steers || blocks_[index].data_steers == true;
}

}  // namespace gfxsim::timing
