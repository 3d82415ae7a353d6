// The hazards between two instructions, as data.
#pragma once

#include <ranges>
#include <span>

#include "isa_models/instruction.h"

namespace gfxsim::hazards {

using namespace isa::trait;
using isa::Instruction;
using isa::Role;
using isa::Traits;
using isa::Use;

/// The instruction's registers in that role. The rules take EXEC and M0 to be read whether it needs them or
/// not.
inline auto uses(const Instruction& instruction, Role role) {
  static constexpr std::array<Use, 2> kImplied = {
      {{{false, isa::slot::kExec, 2}}, {{false, isa::slot::kM0, 1}}}};
  const bool is_implied = role == Role::exec || role == Role::m0;
  std::span<const Use> all =
      role == Role::result || role == Role::scalar_result ? instruction.writes : instruction.reads;
  if (is_implied) all = {&kImplied[role == Role::m0 ? 1 : 0], 1};
  return std::views::filter(all, [=](const Use& use) { return is_implied || use.has(role); });
}

/// Every register that the use can reach, whatever M0 holds.
inline isa::RegisterRange reach_of(const Use& use) {
  if (use.index_width == 0) return use;
  const u32 end = std::max(use.vector ? 1024 : isa::slot::kTtmp, use.first + use.count);
  return {use.vector, use.first, end - use.first};
}

/// The registers that two uses have in common.
inline std::optional<isa::RegisterRange> shared_registers(const Use& one_use, const Use& other_use) {
  const isa::RegisterRange one = reach_of(one_use);
  const isa::RegisterRange other = reach_of(other_use);
  if (!one.overlaps(other) || (one_use.bits & other_use.bits) == 0) return std::nullopt;
  const u32 first = std::max(one.first, other.first);
  return isa::RegisterRange{one.vector, first,
                            std::min(one.first + one.count, other.first + other.count) - first};
}

/// Registers that `writer` writes and `reader` reads, among the vector ones or among all.
inline std::optional<isa::RegisterRange> overwritten_sources(const Instruction& reader,
                                                             const Instruction& writer,
                                                             bool only_vectors = false) {
  for (const Use& written : writer.writes) {
    if (only_vectors && !written.vector) continue;
    for (const Use& read : reader.reads) {
      if (const auto shared = shared_registers(read, written)) return shared;
    }
  }
  return std::nullopt;
}

/// A set of generations.
using Generations = u32;
constexpr Generations only(isa::Generation generation) { return 1U << static_cast<u32>(generation); }
constexpr Generations kVega = only(isa::Generation::gcn5);
constexpr Generations kCdna1 = only(isa::Generation::cdna1);
constexpr Generations kCdna2 = only(isa::Generation::cdna2);
constexpr Generations kCdna3 = only(isa::Generation::cdna3);
constexpr Generations kCdna4 = only(isa::Generation::cdna4);
constexpr Generations kCdna5 = only(isa::Generation::cdna5);
constexpr Generations kRdna1 = only(isa::Generation::rdna1);
constexpr Generations kRdna2 = only(isa::Generation::rdna2);
constexpr Generations kRdna3 = only(isa::Generation::rdna3);
constexpr Generations kRdna4 = only(isa::Generation::rdna4);
/// The part of RDNA 3 that has `Feature::transcendental_hazard`.
constexpr Generations kEarlyRdna3 = 1U << 31;

Generations generations_of(const isa::Target& target);

/// One side of a rule: an instruction with one of these traits, and the registers that matter.
struct Party {
  Traits any;
  Role role = Role::none;
  Traits except = 0;
  Traits excused = 0;  // of the second: those that LLVM 22 overlooks, which are notes in its code

  bool fits(const Instruction& instruction) const { return instruction.is(any) && !instruction.is(except); }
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
  dependency_wait,     // likewise, but the fix is a wait for va_vdst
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
  Traits ended_by = 0;       // an instruction of these between the two removes the hazard
  Traits needs_between = 0;  // and without one of these there is none
  u32 lanes = 0;             // the one wave size that it is for

  u32 needed_after(const Instruction& instruction) const;
};

std::span<const Rule> all_rules();

}  // namespace gfxsim::hazards
