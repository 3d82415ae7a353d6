// The hazards between two instructions, as data.
#pragma once

#include <span>

#include "sim/check/hazards/facts.h"

namespace gfxsim::hazards {

using Generations = u32;
constexpr Generations kVega = 1 << 0;
constexpr Generations kCdna1 = 1 << 1;
constexpr Generations kCdna2 = 1 << 2;
constexpr Generations kCdna3 = 1 << 3;
constexpr Generations kCdna4 = 1 << 4;
constexpr Generations kCdna5 = 1 << 5;
constexpr Generations kRdna2 = 1 << 6;
constexpr Generations kRdna3 = 1 << 7;
constexpr Generations kRdna4 = 1 << 8;

Generations generation_of(const isa::Target& target);

/// One side of a rule: an instruction of one of these kinds, and the registers that matter.
struct Party {
  Kinds any;
  Role role = Role::none;
  Kinds except = 0;
  Kinds excused = 0;  // of the second: those that LLVM 22 overlooks, for which the hazard is a note

  bool fits(const Facts& facts) const { return facts.is(any) && !facts.is(except); }
};

/// By the first instruction's passes: 2 or fewer, 4, 8, 16.
struct Need {
  constexpr Need(u8 always) : by_passes{always, always, always, always} {}
  constexpr Need(u8 two, u8 four, u8 eight, u8 sixteen) : by_passes{two, four, eight, sixteen} {}
  std::array<u8, 4> by_passes;
};

enum class Unit : u8 {
  wait_state,          // every instruction is one, and s_nop N is N + 1
  vector_instruction,  // only these count, and v_nop is one
  dependency_wait,     // likewise, but the mend is a wait for va_vdst
};

enum class Condition : u8 {
  always,
  same_registers,  // C is exactly the earlier D
  other_registers,
  same_opcode,
  other_opcode,
  same_hardware_register,
  mode_register,      // the first sets it
  priority_register,  // the second reads it
  not_accumulator,    // the register is a VGPR
  one_transcendental_between,
  partial_forwarding,
  expert_mode,      // SCHED_MODE has turned the hardware's own check off
  cautious_passes,  // the need goes by these
};

struct Rule {
  Generations on;
  Party first;
  Party second;
  Need need;
  /// An ISA guide's section, or a function of LLVM's GCNHazardRecognizer.
  const char* source;
  Condition condition = Condition::always;
  Unit unit = Unit::wait_state;
  /// Why breaking it is only a note; null if it is an error.
  const char* excuse = nullptr;
  Kinds ended_by = 0;       // an instruction of these between the two removes the hazard
  Kinds needs_between = 0;  // and without one of these there is none

  u32 needed_after(const Facts& facts) const;
};

std::span<const Rule> all_rules();

}  // namespace gfxsim::hazards
