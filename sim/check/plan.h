// What the checks need to know of a block's instructions, worked out once.
#pragma once

#include <algorithm>
#include <mutex>

#include "isa_models/counters.h"
#include "sim/check/registers.h"
#include "sim/engine/program.h"

namespace gfxsim::check {

/// The pairs of a counter and a stream that exist. Each is a queue of instructions in flight.
inline constexpr auto kQueues = std::to_array<isa::Raise>({
    {isa::Counter::lds, isa::Stream::main},
    {isa::Counter::lds, isa::Stream::unordered},
    {isa::Counter::load, isa::Stream::main},
    {isa::Counter::load, isa::Stream::unordered},
    {isa::Counter::store, isa::Stream::main},
    {isa::Counter::scalar, isa::Stream::unordered},
    {isa::Counter::asynchronous, isa::Stream::main},
    {isa::Counter::asynchronous, isa::Stream::asynchronous_stores},
    {isa::Counter::tensor, isa::Stream::main},
});
constexpr u32 kLdsQueue = 0;

/// The queues that the instruction joins.
std::vector<u8> queues_of(const isa::Instruction& instruction, const isa::Target& target);

struct Op {
  enum class Role : u8 { plain, memory, signal, join, other_barrier, global_sync, cache_control, end };

  const isa::Instruction* instruction = nullptr;
  u64 block_pc = 0;
  Role role = Role::plain;
  RegisterSet reads;
  RegisterSet writes;
  RegisterSet touched;

  std::vector<u8> queues;
  struct Wait {
    u8 queue;
    u8 count;
  };
  std::vector<Wait> waits;

  /// It moves data between LDS and global memory, out of step with the wave's LDS instructions.
  bool is_copy = false;
  /// A load sees, and a store reaches, the memory that all workgroups share.
  bool has_device_scope = false;
  /// Its result decides the branch or the EXEC mask that ends the block, as a flag's does.
  bool decides = false;
  /// M0 chooses a register.
  bool is_indirect = false;
  /// Which stretch of the plan it starts, if any.
  std::optional<u32> stretch;

  /// A copy with the registers that M0 chooses.
  Op indexed_by(u32 m0, const isa::KernelShape& shape) const;
  /// Which bits of the register it reads or writes.
  u32 used_bits(u32 id) const;
  /// The queue whose order its LDS accesses keep.
  u32 lds_queue() const { return queues.back(); }
};

/// Instructions that reach no memory and no barrier, so that one look at their registers can clear them all.
struct Stretch {
  /// The registers of some instructions, and then one that waits or is counted, unless the stretch ends.
  struct Part {
    RegisterSet touched;
    u32 first = 0;
    u32 end = 0;
    const Op* counted = nullptr;
  };

  u32 length = 0;
  RegisterSet touched;
  std::vector<Part> parts;
};

struct Plan {
  std::vector<Op> ops;
  std::vector<Stretch> stretches;
  RegisterSet touched;
  /// The instructions that meet an erratum or break an operand rule.
  std::vector<const isa::Instruction*> flawed;
  const isa::Instruction* needs_all_lanes = nullptr;  // the first that does
};

/// For one program, and all threads.
class Plans {
 public:
  explicit Plans(const Program& program);

  const Plan& of(const Block& block);
  /// Whether a workgroup can learn anything from another, so that their order matters.
  bool workgroups_communicate() const { return communicate_; }

 private:
  isa::KernelShape shape_;
  bool communicate_;
  std::mutex mutex_;
  std::map<const Block*, Plan> plans_;
};

}  // namespace gfxsim::check
