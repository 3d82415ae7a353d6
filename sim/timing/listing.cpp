#include "sim/timing/listing.h"

#include <algorithm>
#include <cstdlib>

#include "isa_models/matrix/rates.h"
#include "sim/text.h"
#include "sim/timing/taint.h"

namespace gfxsim::timing {
namespace {

using isa::Instruction;
using isa::Pipe;
using Names = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Names prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view each) { return text.starts_with(each); });
}

bool has_any(std::string_view text, Names parts) {
  return std::ranges::any_of(parts, [&](std::string_view each) { return mentions(text, each); });
}

i64 immediate_of(const Instruction& instruction) {
  return std::strtol(instruction.text.c_str() + instruction.mnemonic.size(), nullptr, 0);
}

bool moves_data(const Instruction& instruction) {
  return instruction.pipe == Pipe::lds || instruction.pipe == Pipe::vector_memory;
}

void describe_control(const Instruction& instruction, Operation& operation) {
  constexpr u32 kSleepCycles = 64;
  const std::string& name = instruction.mnemonic;
  // Named and cluster barriers count as scalar instructions.
  const auto on_workgroup = [&] {
    return static_cast<i16>(immediate_of(instruction)) == isa::kWorkgroupBarrier;
  };
  if (name == "s_nop") {
    operation.kind = Kind::pause;
    operation.issue_slots = static_cast<u8>((immediate_of(instruction) & 0x7f) + 1);
  } else if (name == "s_sleep") {
    operation.kind = Kind::pause;
    operation.amount = static_cast<u16>((immediate_of(instruction) & 0x7f) * kSleepCycles);
  } else if (name == "s_setprio") {
    operation.kind = Kind::priority;
    operation.amount = static_cast<u16>(immediate_of(instruction) & 3);
  } else if (name == "s_barrier") {
    operation.kind = Kind::barrier;
  } else if (name.starts_with("s_barrier_signal") && on_workgroup()) {
    operation.kind = Kind::barrier_signal;
  } else if (name == "s_barrier_wait" && on_workgroup()) {
    operation.kind = Kind::barrier_wait;
  } else if (name.starts_with("s_endpgm")) {
    operation.kind = Kind::end;
  } else if (starts_with_any(name, {"s_branch", "s_cbranch", "s_setpc", "s_set_pc", "s_swap", "s_call"})) {
    operation.kind = Kind::branch;
  } else if (starts_with_any(name, {"s_delay_alu", "s_clause", "s_set_vgpr_msb", "s_wait_alu"})) {
    operation.kind = Kind::hint;
  }
}

Kind vector_kind(const Instruction& instruction, const isa::Target& target) {
  const std::string& name = instruction.mnemonic;
  if (name.ends_with("_f64")) return Kind::f64_vector;
  if (instruction.pipe == Pipe::transcendental ||
      starts_with_any(name, {"v_mul_lo_u32", "v_mul_hi_u32", "v_mul_hi_i32", "v_mad_u64", "v_mad_i64",
                             "v_mad_co_", "v_permlane16_swap", "v_permlane32_swap"})) {
    return Kind::slow_vector;
  }
  if (target.has(isa::Feature::mfma) && starts_with_any(name, {"v_pk_", "v_dot"})) return Kind::packed_vector;
  const bool reads_scalars = std::ranges::any_of(instruction.reads, [](const isa::RegisterRange& range) {
    return !range.vector && range.first != isa::slot::kExec;
  });
  const bool simple =
      starts_with_any(name, {"v_add_f32", "v_mul_f32", "v_fma_f32", "v_fmac_f32", "v_mov_b32", "v_add_u32",
                             "v_sub_u32", "v_and_b32", "v_or_b32", "v_xor_b32", "v_lshrrev_b32"});
  return simple && !reads_scalars ? Kind::simple_vector : Kind::vector;
}

/// Multiply-adds are what a GEMM's peak is counted in.
u32 flops_per_lane(const Instruction& instruction) {
  const std::string& name = instruction.mnemonic;
  const auto halves = [&](std::string_view part) {
    const std::size_t second = instruction.text.find("::");
    return second != std::string::npos && instruction.text.find(part, second) != std::string::npos ? 2U : 1U;
  };
  if (const std::size_t dot = name.find("_dot"); dot != std::string::npos)
    return 2 * static_cast<u32>(name[dot + 4] - '0') * halves("_dot");
  if (!has_any(name, {"_fma", "_mac_f", "_mad_f", "_mad_mix"})) return 0;
  return name.starts_with("v_pk_") ? 4 : 2 * halves("_fma");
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

Operation describe(const Instruction& instruction, const isa::KernelShape& shape) {
  const isa::Target& target = *shape.target;
  const isa::Counting counting = isa::counting_of(instruction, target);
  Operation operation{.size = static_cast<u8>(instruction.size), .waits = counting.waits};
  for (const isa::Counting::Raise& raise : counting.raises)
    operation.raises |= 1 << static_cast<u32>(raise.counter);
  if (instruction.pipe == Pipe::control) {
    describe_control(instruction, operation);
    if (counting.is_wait()) operation.kind = Kind::wait;
  } else if (instruction.pipe == Pipe::vector || instruction.pipe == Pipe::transcendental) {
    operation.kind = vector_kind(instruction, target);
    operation.issue_slots = static_cast<u8>(shape.lanes / target.default_lanes());
    operation.flops = flops_per_lane(instruction) * shape.lanes;
  } else if (const auto rate = isa::matrix_rate(target, instruction)) {
    operation.kind = Kind::matrix;
    operation.amount = static_cast<u16>(rate->cycles);
    operation.vector_cycles = static_cast<u16>(rate->vector_cycles);
    operation.flops = rate->flops;
    // A scaled one is two instructions.
    operation.issue_slots = has_any(instruction.mnemonic, {"_scale"}) ? 2 : 1;
  } else if (instruction.pipe == Pipe::scalar_memory) {
    operation.kind = Kind::scalar_memory;
  } else if (instruction.pipe == Pipe::lds) {
    operation.kind = Kind::lds;
  } else if (instruction.pipe == Pipe::vector_memory) {
    operation.kind = has_any(instruction.mnemonic, {"_atomic"})  ? Kind::atomic
                     : has_any(instruction.mnemonic, {"_store"}) ? Kind::store
                                                                 : Kind::load;
  }
  note_registers(instruction, operation);
  return operation;
}

}  // namespace

ListedBlock& Listing::list(const Block& block) {
  ListedBlock*& known = by_address_[&block];
  if (known != nullptr) return *known;
  known = &blocks_.emplace_back(ListedBlock{&block, low_word(blocks_.size())});
  recording_.blocks.push_back({low_word(recording_.operations.size()), low_word(block.instructions.size())});
  for (const Instruction& instruction : block.instructions) {
    Operation operation = describe(instruction, program_.shape());
    operation.pc = low_word(instruction.pc - program_.base());
    if (operation.kind >= Kind::scalar_memory) {
      operation.access = recording_.accesses++;
      ++known->accesses;
    }
    known->loads |= operation.kind == Kind::load;
    known->multiplies |= operation.kind == Kind::matrix;
    recording_.operations.push_back(operation);
    recording_.texts.push_back(instruction.text);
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
