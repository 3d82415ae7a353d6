// A decoded instruction: the steps that execute it, and what checks and timing need to know of it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "isa_models/target.h"
#include "isa_models/traits.h"
#include "isa_models/wave.h"

namespace gfxsim::isa {

/// One small action with every choice already made. An instruction is a few of these: fetch a modified
/// operand, apply the operation to all lanes, merge the result under EXEC.
struct Step {
  using Run = void (*)(Wave&, const Step&);

  Run run = nullptr;
  // The destination and sources: offsets into `Wave::vgpr`, or slots of `Wave::sgpr`.
  u32 d = 0;
  u32 a = 0;
  u32 b = 0;
  u32 c = 0;
  u64 imm = 0;  // a constant, or the address of a detail that the instruction owns

  template <class Detail>
  const Detail& detail() const {
    return *std::bit_cast<const Detail*>(imm);
  }
};

/// The steps that passes can rewrite or compile, with what their operands mean. All act on every lane, unless
/// they name a mask.
enum class Opcode : u8 {
  opaque,
  fill,           // the row d = imm
  fma_f32,        // the rows d = a * b + c
  dot2_f16,       // the same, where a and b hold two f16 each
  widen_low_f16,  // the row d = that half of the row a, as an f32
  widen_high_f16,
  load_global,     // into `rows` rows from d
  load_lds,        // the detail is an `LdsLoads`
  store_lds,       // `rows` rows from d, at the row a plus the offset c
  update_global,   // the detail is a `WaveAtomic`
  copy_factor,     // as `copy_operand` does, from `rows` rows
  matrix_product,  // as `multiply_squares` does
  branch,          // to imm, on whether the mask in the slots from a is zero; with b, on whether it is not
  end,
  copy,             // b rows from a to d
  broadcast,        // the row d = the slot a
  change_signs,     // the row d = the row a, with the bits of b cleared and then those of c flipped
  set_pair,         // the slots from d = imm
  and_masks,        // the mask in the slots from d = those from a and from b
  write_mode,       // the bits c of MODE = the slot a, shifted left by b
  read_lane,        // the slot d = the row a, in the lane that the slot b names
  read_first_lane,  // likewise in the first active lane, or else lane 0
  write_lane,       // the row d, in the lane that the slot b names = the slot a
  permute,          // the row d = the row a in the lanes that the row c names; with imm, b for inactive ones
  move_lanes,       // the detail is a `LaneMove`
  load,             // a bytes for each lane, signed if b, into rows from d; the detail is an `Addressing`
  store,            // likewise
  load_scalars,     // the detail is a `ScalarAccess`
};

/// A step as passes see it. Only the `Step` is kept for running, so that two fit in a cache line.
struct TypedStep : Step {
  Opcode opcode = Opcode::opaque;
  u8 rows = 1;
};

enum class Pipe : u8 { control, scalar, vector, transcendental, matrix, scalar_memory, vector_memory, lds };

/// The queue in which an instruction completes. Each target maps these to its wait counters.
enum class Completion : u8 {
  at_once,
  scalar_memory,
  load,
  store,
  flat_load,
  flat_store,
  lds,
  asynchronous,
  tensor
};

struct RegisterRange {
  bool vector = false;  // otherwise `first` is a slot, which covers VCC, EXEC, SCC and M0 too
  u32 first = 0;
  u32 count = 0;

  bool overlaps(const RegisterRange& other) const {
    return vector == other.vector && first < other.first + other.count && other.first < first + count;
  }
  bool operator==(const RegisterRange&) const = default;
};

constexpr u32 kLowHalf = 0xffff;
constexpr u32 kHighHalf = 0xffff0000;

/// Registers that an instruction reads or writes.
struct Use : RegisterRange {
  u32 bits = ~0U;  // of each register
  u16 roles = 0;
  // The field of M0 that is added to `first`, if it has any width.
  u8 index_first = 0;
  u8 index_width = 0;

  bool has(Role role) const { return bit(roles, static_cast<u32>(role)); }
  void add(Role role) { roles |= 1U << static_cast<u32>(role); }
};

/// What an access or a cache control asks of the caches. No cache is executed, so only observers care.
struct CacheUse {
  bool device_scope = false;  // it names the memory that all workgroups share, or a wider scope
  bool non_temporal = false;  // its data is not to stay in the caches
  bool invalidates = false;
  bool writes_back = false;
};

/// A limit on the operands of one instruction.
struct OperandRule {
  const char* breach;
  const char* source;
  const char* fix;
  bool is_certain = true;  // otherwise no source says that hardware goes wrong
};

struct MatrixShape;

struct Instruction {
  u64 pc = 0;
  u32 size = 0;
  // These two are only for printing.
  std::string mnemonic;  // without an encoding suffix
  std::string text;

  // A dual-issue instruction has its first half's row and traits, and the registers and work of both.
  u32 row = 0;  // of the table, which tells whether two instructions are the same operation
  Traits traits = 0;
  Pipe pipe = Pipe::control;
  std::vector<Use> reads;
  std::vector<Use> writes;
  /// The bug of this target that makes it go wrong.
  std::optional<Feature> erratum;
  const OperandRule* broken_rule = nullptr;
  ExecChange exec_change = ExecChange::none;

  Control control = Control::none;
  u64 target = 0;              // of a branch or a call, unless registers hold it
  bool jumps_if_zero = false;  // of a conditional branch
  u8 clause_length = 0;        // of the hard clause that it opens
  std::optional<i32> barrier;  // that it names, unless M0 does
  u8 amount = 0;               // a priority, or the length of a sleep in 64 cycles
  u8 hardware_register = 0;    // that it sets or gets
  u8 wait_states = 1;
  Waits waits = {kNoWait, kNoWait, kNoWait, kNoWait, kNoWait, kNoWait};
  // The counts that it waits for: of VALU results, of accesses that have yet to read their VGPRs, and of
  // accesses whose addresses are not yet translated.
  u8 va_vdst = kNoWait;
  u8 vm_vsrc = kNoWait;
  u8 xcnt = kNoWait;

  /// Of its access to memory. For a copy between the LDS and global memory, of the global side.
  std::optional<Direction> direction;
  Completion completion = Completion::at_once;
  CacheUse cache;
  /// Of its last register, the bits that a load fills: half of them for the d16 forms.
  u32 loaded_bits = ~0U;

  Type result = Type::none;  // of arithmetic
  Rate rate = Rate::plain;
  u32 flops = 0;  // of its multiply-adds, in all lanes; a sparse product counts its zeros too
  IntegerOp integer_op = IntegerOp::none;
  /// Unless a modifier changes what `integer_op` does.
  std::optional<std::array<IntegerSource, 3>> integer_sources;
  u32 compared_constant = 0;  // if it compares, and an operand is a constant
  const MatrixShape* matrix = nullptr;
  MatrixRate matrix_rate;

  /// It may jump, stop the wave, or change what `Context` holds.
  bool ends_block = false;
  std::vector<TypedStep> steps;
  std::vector<std::shared_ptr<const void>> details;
  /// The offset and size of what it leaves in `Wave::matrix_workspace` for the rest of the block.
  std::vector<std::array<u32, 2>> fills;

  bool is(Traits any) const { return (traits & any) != 0; }
  bool is_flat() const { return completion == Completion::flat_load || completion == Completion::flat_store; }
};

/// Whether an access is run again after a page fault.
enum class Xnack : u8 { off, either, on };

/// What is fixed for a whole kernel.
struct KernelShape {
  const Target* target = nullptr;
  u32 lanes = 0;
  u32 vgprs = 0;              // accumulation registers included
  u32 first_accumulator = 0;  // the register that a0 is
  bool d16_clears_other_half = false;
  bool exact_numerics = false;  // matrix instructions round as the hardware does
  bool plain_steps = false;     // no quick step stands for plain ones, so that tests can compare the two
  Xnack xnack = Xnack::off;
  bool is_hand_written = false;  // or generated as assembly; LLVM's code generator did not make it
};

/// The wave state that changes what an instruction does. Code is decoded once for each context in which
/// it runs, so that no step has to test these.
struct Context {
  u32 mode = 0;
  u16 gpr_index = 0;  // M0's index and operand mask, while GPR indexing is on
  u16 all_lanes = 1;

  static Context of(const Wave& wave) {
    return {wave.mode, static_cast<u16>(bit(wave.mode, mode::kGprIndexing) ? wave.sgpr[slot::kM0] : 0),
            wave.exec() == wave.all_lanes()};
  }
  u64 key() const { return std::bit_cast<u64>(*this); }
};

}  // namespace gfxsim::isa
