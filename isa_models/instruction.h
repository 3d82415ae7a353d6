// A decoded instruction: the steps that execute it, and what checks and timing need to know of it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "isa_models/target.h"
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

/// What an access or a cache control asks of the caches. No cache is modelled, so only observers care.
struct CacheUse {
  bool device_scope = false;  // it names the memory that all workgroups share, or a wider scope
  bool invalidates = false;
  bool writes_back = false;
};

struct Instruction {
  u64 pc = 0;
  u32 size = 0;
  std::string mnemonic;  // without an encoding suffix
  std::string text;
  Pipe pipe = Pipe::control;
  Completion completion = Completion::at_once;
  CacheUse cache;
  /// Of its last register, the bits that a load fills: half of them for the d16 forms.
  u32 loaded_bits = ~0U;
  std::vector<RegisterRange> reads;
  std::vector<RegisterRange> writes;
  /// It may jump, stop the wave, or change what `Context` holds.
  bool ends_block = false;
  std::vector<Step> steps;
  std::vector<std::shared_ptr<const void>> details;
  /// The offset and size of what it leaves in `Wave::matrix_workspace` for the rest of the block.
  std::vector<std::array<u32, 2>> fills;
};

/// What is fixed for a whole kernel.
struct KernelShape {
  const Target* target = nullptr;
  u32 lanes = 0;
  u32 vgprs = 0;              // accumulation registers included
  u32 first_accumulator = 0;  // the register that a0 is
  bool d16_clears_other_half = false;
  bool exact_numerics = false;  // matrix instructions round as the hardware does
  bool plain_steps = false;     // no quick step stands for plain ones, so that tests can compare the two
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
