// What the hazard rules ask of an instruction: its kinds, and its registers by role.
#pragma once

#include <optional>

#include "isa_models/instruction.h"

namespace gfxsim::hazards {

using Kinds = u64;

// "VALU" leaves out the matrix instructions.
constexpr Kinds kValu = Kinds{1} << 0;
constexpr Kinds kTranscendental = Kinds{1} << 1;
constexpr Kinds kDot = Kinds{1} << 2;
constexpr Kinds kDual = Kinds{1} << 3;
constexpr Kinds kDpp = Kinds{1} << 4;
constexpr Kinds kPermlane = Kinds{1} << 5;
constexpr Kinds kReadLane = Kinds{1} << 6;
constexpr Kinds kWriteLane = Kinds{1} << 7;
constexpr Kinds kDivFmas = Kinds{1} << 8;
constexpr Kinds kFma64 = Kinds{1} << 9;
constexpr Kinds kShiftsResult = Kinds{1} << 10;  // SDWA or OP_SEL moves it within the register
constexpr Kinds kPackedF32 = Kinds{1} << 11;
constexpr Kinds kAccumulatorRead = Kinds{1} << 12;
constexpr Kinds kAccumulatorWrite = Kinds{1} << 13;

constexpr Kinds kXdl = Kinds{1} << 14;    // an MFMA on the matrix core
constexpr Kinds kSgemm = Kinds{1} << 15;  // from CDNA 3, an MFMA of f32, which runs elsewhere
constexpr Kinds kDgemm4 = Kinds{1} << 16;
constexpr Kinds kDgemm16 = Kinds{1} << 17;
constexpr Kinds kDenseWmma = Kinds{1} << 18;  // of 16 bits or fewer
constexpr Kinds kSparseWmma = Kinds{1} << 19;
constexpr Kinds kWmmaF32 = Kinds{1} << 20;

constexpr Kinds kSalu = Kinds{1} << 21;
constexpr Kinds kSaluWritesExec = Kinds{1} << 22;
constexpr Kinds kSetRegister = Kinds{1} << 23;
constexpr Kinds kGetRegister = Kinds{1} << 24;
constexpr Kinds kSetPriority = Kinds{1} << 25;
constexpr Kinds kSetBanks = Kinds{1} << 26;
constexpr Kinds kDenormalMode = Kinds{1} << 27;
constexpr Kinds kReadsM0Early = Kinds{1} << 28;

constexpr Kinds kScalarMemory = Kinds{1} << 29;
constexpr Kinds kVectorMemory = Kinds{1} << 30;
constexpr Kinds kLds = Kinds{1} << 31;
constexpr Kinds kBuffer = Kinds{1} << 32;
constexpr Kinds kWideStore = Kinds{1} << 33;  // of more than 64 bits
constexpr Kinds kScalarOffset = Kinds{1} << 34;
constexpr Kinds kFloatAtomic = Kinds{1} << 35;

constexpr Kinds kWait = Kinds{1} << 36;
// Waits for a dependency counter to reach 0.
constexpr Kinds kWaitsVaVdst = Kinds{1} << 37;
constexpr Kinds kWaitsVaSdst = Kinds{1} << 38;
constexpr Kinds kWaitsVaVcc = Kinds{1} << 39;
constexpr Kinds kWaitsSaSdst = Kinds{1} << 40;
constexpr Kinds kWaitsVmVsrc = Kinds{1} << 41;

constexpr Kinds kDgemm = kDgemm4 | kDgemm16;
constexpr Kinds kMfma = kXdl | kSgemm | kDgemm;
constexpr Kinds kWmma = kDenseWmma | kSparseWmma | kWmmaF32;
constexpr Kinds kVector = kValu | kMfma | kWmma;
constexpr Kinds kMemory = kVectorMemory | kLds;

enum class Role : u8 {
  none,
  result,  // vector registers, as the next four are
  source,
  factor,  // A, B and sparse indexes; or a dot product's factors
  addend,  // C
  stored,
  scalar_result,
  scalar_source,  // but not EXEC where it only enables lanes
  scalar_constant,
  mask,  // a carry, or what v_cndmask selects by
  lane_select,
  zero_flag,  // VCC or EXEC, read as VCCZ or EXECZ
  exec,       // which enables the lanes
  m0,
};
constexpr u32 kRoles = 14;

struct Use {
  isa::RegisterRange range;
  u8 halves = 3;  // a bit for each half of the register
};

struct Facts {
  const isa::Instruction* instruction = nullptr;
  Kinds kinds = 0;
  u32 wait_states = 1;
  u32 passes = 0;  // of an MFMA; for a WMMA, its cycles
  u32 cautious_passes = 0;
  std::string hardware_register;
  bool has_literal = false;
  std::optional<u32> va_vdst;  // the count that it waits for
  std::optional<bool>
      expert_mode;  // if it chooses whether hardware checks dependencies on memory instructions
  std::array<std::vector<Use>, kRoles> uses;

  bool is(Kinds any) const { return (kinds & any) != 0; }
  const std::vector<Use>& in(Role role) const { return uses[static_cast<u32>(role)]; }
  std::vector<Use>& in(Role role) { return uses[static_cast<u32>(role)]; }
};

Facts facts_of(const isa::Instruction& instruction, const isa::KernelShape& shape);

/// The registers that two uses have in common.
std::optional<isa::RegisterRange> shared_registers(const Use& one, const Use& other);

}  // namespace gfxsim::hazards
