// What lowering records about an instruction, so that nothing else has to read its mnemonic or its text.
#pragma once

#include <array>

#include "isa_models/types.h"

namespace gfxsim::isa {

/// A set of the bits in `trait`. A table row or its rule states each.
using Traits = u64;

namespace trait {

// The unit, which follows from the pipe. "VALU" leaves out the matrix instructions.
constexpr Traits kValu = 1ULL << 0;
constexpr Traits kSalu = 1ULL << 1;
constexpr Traits kScalarMemory = 1ULL << 2;
constexpr Traits kVectorMemory = 1ULL << 3;
constexpr Traits kLds = 1ULL << 4;

constexpr Traits kDual = 1ULL << 5;
constexpr Traits kDpp = 1ULL << 6;
constexpr Traits kLiteral = 1ULL << 7;
constexpr Traits kTranscendental = 1ULL << 8;  // and runs apart from the other VALU instructions
constexpr Traits kDot = 1ULL << 9;
constexpr Traits kPermlane = 1ULL << 10;
constexpr Traits kReadLane = 1ULL << 11;
constexpr Traits kWriteLane = 1ULL << 12;
constexpr Traits kDivFmas = 1ULL << 13;
constexpr Traits kFma64 = 1ULL << 14;
constexpr Traits kPackedF32 = 1ULL << 15;
constexpr Traits kAccumulatorRead = 1ULL << 16;
constexpr Traits kAccumulatorWrite = 1ULL << 17;
constexpr Traits kIndirect = 1ULL << 18;  // M0 chooses a register

// Of the result.
constexpr Traits kShiftsResult = 1ULL << 19;  // SDWA or OP_SEL moves it within the register
constexpr Traits kKeepsBits = 1ULL << 20;     // some of what the register held may stay, even in active lanes
constexpr Traits kInserts = 1ULL << 21;       // and the instruction chooses the part that it replaces
constexpr Traits kWordwise = 1ULL << 22;      // each word comes from the same word of the sources
constexpr Traits kWideInteger = 1ULL << 23;   // of 64-bit arithmetic, where often one word alone is used
constexpr Traits kDiscardsScalar = 1ULL << 24;

constexpr Traits kXdl = 1ULL << 25;    // an MFMA on the matrix core
constexpr Traits kSgemm = 1ULL << 26;  // from CDNA 3, an MFMA of f32, which runs elsewhere
constexpr Traits kDgemm4 = 1ULL << 27;
constexpr Traits kDgemm16 = 1ULL << 28;
constexpr Traits kDenseWmma = 1ULL << 29;  // of 16 bits or fewer
constexpr Traits kSparseWmma = 1ULL << 30;
constexpr Traits kWmmaF32 = 1ULL << 31;

constexpr Traits kSaluWritesExec = 1ULL << 32;
constexpr Traits kSetRegister = 1ULL << 33;
constexpr Traits kGetRegister = 1ULL << 34;
constexpr Traits kSetPriority = 1ULL << 35;
constexpr Traits kSetBanks = 1ULL << 36;
constexpr Traits kDenormalMode = 1ULL << 37;
constexpr Traits kReadsM0Early = 1ULL << 38;
// In expert mode, hardware does not check dependencies on memory instructions.
constexpr Traits kEntersExpertMode = 1ULL << 39;
constexpr Traits kLeavesExpertMode = 1ULL << 40;

constexpr Traits kBuffer = 1ULL << 41;
constexpr Traits kScalarOffset = 1ULL << 42;  // of a buffer access, in a register
constexpr Traits kWideStore = 1ULL << 43;     // to vector memory, of more than 64 bits
constexpr Traits kFloatAtomic = 1ULL << 44;   // in vector memory
constexpr Traits kCompareSwap = 1ULL << 45;
constexpr Traits kTransposes = 1ULL << 46;
constexpr Traits kFormatted = 1ULL << 47;
constexpr Traits kShuffle = 1ULL << 48;  // moves values between lanes through the LDS's crossbar

constexpr Traits kWait = 1ULL << 49;
// Waits for a dependency counter to reach 0.
constexpr Traits kWaitsVaVdst = 1ULL << 50;
constexpr Traits kWaitsVaSdst = 1ULL << 51;
constexpr Traits kWaitsVaVcc = 1ULL << 52;
constexpr Traits kWaitsSaSdst = 1ULL << 53;

constexpr Traits kMessage = 1ULL << 54;

// It compares, clamps or converts, so that very different sources can give one result.
constexpr Traits kCompares = 1ULL << 55;

constexpr Traits kFreesVgprs = 1ULL << 56;
constexpr Traits kSetsSkipping = 1ULL << 57;      // it writes VSKIP
constexpr Traits kSkipped = 1ULL << 58;           // under VSKIP, and has no other facts
constexpr Traits kNeedsAllLanes = 1ULL << 59;     // unless none is on
constexpr Traits kNeedsTranslated = 1ULL << 60;   // no earlier access may still be replayed
constexpr Traits kMultiGroupReplay = 1ULL << 61;  // an access that other instructions do not wait for
constexpr Traits kReadsPc = 1ULL << 62;

constexpr Traits kDgemm = kDgemm4 | kDgemm16;
constexpr Traits kMfma = kXdl | kSgemm | kDgemm;
constexpr Traits kWmma = kDenseWmma | kSparseWmma | kWmmaF32;
constexpr Traits kVector = kValu | kMfma | kWmma;
constexpr Traits kMemory = kVectorMemory | kLds;
constexpr Traits kIgnoresExec = kMfma | kWmma | kWriteLane;

}  // namespace trait

/// What an instruction does to the course of its wave.
enum class Control : u8 {
  none,
  branch,
  conditional_branch,
  jump,  // to an address in registers, as a return is
  call,
  end,
  barrier,  // signals the workgroup's, and waits for it
  barrier_signal,
  barrier_wait,
  barrier_join,
  barrier_upkeep,
  global_sync,
  nop,
  sleep,
  priority,
  hint,  // to the sequencer, which issues nothing for it
};

/// What a write to EXEC can do to the set of active lanes.
enum class ExecChange : u8 { none, narrows, widens, replaces };

/// The classes of VALU instructions by speed. A device gives the cycles of each.
enum class Rate : u8 { plain, simple, packed, slow, f64 };

/// How an operand is read: its width, and what its constants and modifiers mean.
enum class Type : u8 { none, b16, f16, bf16, b32, f32, u64, i64, f64, pair16, pair_f16, pair_bf16, lane_bit };

/// What an instruction uses a register for. A use may have several roles.
enum class Role : u8 {
  none,
  result,  // vector registers, as the next three are
  source,
  factor,  // A, B, sparse indexes and an MFMA's scales; or a dot product's factors
  addend,  // C
  stored,  // data that goes to memory or to another lane, as opposed to its address
  scalar_result,
  implicit_result,  // a scalar result that no operand names
  scalar_source,    // but not EXEC where it only enables lanes
  scalar_constant,  // a VALU instruction's operand that is the same in every lane
  mask,             // a carry, or what v_cndmask selects by
  lane_select,
  zero_flag,  // VCC or EXEC, read as VCCZ or EXECZ
  exec,       // which enables the lanes
  m0,
};

/// The integer arithmetic that builds offsets, on the sources a, b and c. One that is missing is 0.
enum class IntegerOp : u8 {
  none,
  add,           // a + b + c
  multiply_add,  // a * b + c
  multiply_add_u24,
  multiply_add_i24,
  shift_left,  // a << b
  shift_left_reversed,
  shift_add,   // (a << b) + c
  scaled_add,  // (a << c) + b
  add_shift,   // (a + b) << c
  // These make the upper word of a product, or of a shift to the left.
  multiply_high,
  shift_right,
};

struct IntegerSource {
  enum class Kind : u8 { constant, scalar, vector };

  Kind kind = Kind::constant;
  u32 value = 0;  // or a slot, or a register's number
};

/// How long a matrix instruction takes.
struct MatrixRate {
  u8 cycles = 0;           // for which it holds its SIMD's matrix pipe
  u8 vector_cycles = 0;    // the first of those, in which no other vector instruction can start
  u8 passes = 0;           // the unit in which the guides count wait states; for a WMMA, its cycles
  u8 cautious_passes = 0;  // as LLVM 22 takes them, where later versions know a WMMA to be quicker
};

/// Where a target has no counter of its own for them, stores raise `load` (vmcnt) and scalar memory raises
/// `lds` (lgkmcnt).
enum class Counter : u8 { load, store, lds, scalar, asynchronous, tensor };
constexpr u32 kCounters = 6;
constexpr u8 kNoWait = 0xff;
/// By counter: the wave goes on when no more than this many are outstanding.
using Waits = std::array<u8, kCounters>;

/// The numbers of hardware registers.
constexpr u8 kModeRegister = 1;
constexpr u8 kPriorityRegister = 4;  // STATE_PRIV, from gfx12 on

}  // namespace gfxsim::isa
