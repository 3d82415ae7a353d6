#include "sim/check/hazards/pairs.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa_models/register_names.h"

namespace gfxsim::hazards {
namespace {

using isa::RegisterRange;

constexpr u32 kLongestNop = 16;

u32 distance(const Rule& rule, const Earlier& first) {
  return rule.unit == Unit::wait_state ? first.wait_states : first.vector_instructions;
}

bool is_open(const Rule& rule, const Earlier& first) {
  return rule.first.fits(*first.instruction) && (first.since & rule.ended_by) == 0 &&
         distance(rule, first) < rule.needed_after(*first.instruction) &&
         (rule.first.role == Role::none || !uses(*first.instruction, rule.first.role).empty());
}

/// Of a WMMA, only the reading of A and B is known to be over when the next has started.
bool counts_stalls(const Rule& rule) {
  return rule.unit == Unit::wait_state || rule.first.role == Role::factor;
}

bool is_in_force(const Rule& rule, const Window& window) {
  return rule.condition != Condition::expert_mode || window.expert_mode;
}

bool overwrites(const Instruction& instruction, const RegisterRange& range) {
  return std::ranges::any_of(
      uses(instruction, range.vector ? Role::result : Role::scalar_result), [&](const Use& use) {
        return use.bits == ~0U && use.index_width == 0 && shared_registers(use, {range}) == range;
      });
}

/// Registers that the two share, and that nothing between them has written since.
std::optional<RegisterRange> contested(const Rule& rule, std::span<const Earlier> from,
                                       const Instruction& second) {
  for (const Use& one : uses(*from.front().instruction, rule.first.role)) {
    for (const Use& other : uses(second, rule.second.role)) {
      const auto shared = shared_registers(one, other);
      const auto replaces = [&](const Earlier& later) { return overwrites(*later.instruction, *shared); };
      if (shared && std::ranges::none_of(from.subspan(1), replaces)) return shared;
    }
  }
  return std::nullopt;
}

/// Another source of `second` was written just after the change of EXEC that followed the first's write.
bool forwards_partly(std::span<const Earlier> from, const Instruction& second) {
  return std::ranges::any_of(from.subspan(1), [&](const Earlier& later) {
    const auto is_source = [&](const Use& written) {
      return std::ranges::any_of(uses(second, Role::source),
                                 [&](const Use& read) { return read.overlaps(written); });
    };
    return (later.since & kSaluWritesExec) == 0 && later.vector_instructions <= 4 &&
           from.front().vector_instructions - later.vector_instructions <= 3 &&
           std::ranges::any_of(uses(*later.instruction, Role::result), is_source);
  });
}

/// With a place for the registers.
const char* verb_phrase(Role role) {
  switch (role) {
    case Role::result:
    case Role::scalar_result:
      return "writes {}";
    case Role::factor:
      return "reads {} as a factor";
    case Role::addend:
      return "reads {} as the addend";
    case Role::stored:
      return "stores {}";
    case Role::mask:
      return "reads {} as a mask";
    case Role::lane_select:
      return "selects a lane by {}";
    case Role::exec:
      return "runs under {}";
    default:
      return "reads {}";
  }
}

std::string counted(u32 count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string filler(const Rule& rule, u32 missing) {
  const Unit unit = rule.unit;
  if (unit == Unit::dependency_wait)
    return fmt::format("`{} depctr_va_vdst(0)`", (rule.on & kRdna4) == 0 ? "s_waitcnt_depctr" : "s_wait_alu");
  if (unit == Unit::vector_instruction) return missing == 1 ? "`v_nop`" : fmt::format("{} `v_nop`", missing);
  if (missing <= kLongestNop) return fmt::format("`s_nop {}`", missing - 1);
  return fmt::format("`s_nop {}` and `s_nop {}`", kLongestNop - 1, missing - kLongestNop - 1);
}

}  // namespace

PairChecker::PairChecker(const isa::KernelShape& shape) : shape_(shape) {
  for (const Rule& rule : all_rules()) {
    if ((rule.on & generations_of(*shape.target)) == 0) continue;
    if (rule.lanes != 0 && rule.lanes != shape.lanes) continue;
    rules_.push_back(rule);
    asked_about_ |= rule.ended_by | rule.needs_between;
  }
}

bool PairChecker::holds(const Rule& rule, std::span<const Earlier> from, const Instruction& second,
                        const std::optional<RegisterRange>& registers) const {
  const Instruction& first = *from.front().instruction;
  switch (rule.condition) {
    case Condition::same_registers:
    case Condition::other_registers:
      return (uses(first, Role::result).front() == uses(second, Role::addend).front()) ==
             (rule.condition == Condition::same_registers);
    case Condition::same_opcode:
    case Condition::other_opcode:
      return (first.row == second.row) == (rule.condition == Condition::same_opcode);
    case Condition::same_hardware_register:
      return first.hardware_register == second.hardware_register;
    case Condition::mode_register:
      return first.hardware_register == isa::kModeRegister;
    case Condition::priority_register:
      return second.hardware_register == isa::kPriorityRegister;
    case Condition::not_accumulator:
      return registers->first < shape_.first_accumulator;
    case Condition::one_transcendental_between:
      return from.front().followers <= 1;
    case Condition::partial_forwarding:
      return forwards_partly(from, second);
    default:
      return true;
  }
}

std::optional<PairChecker::Violation> PairChecker::violation_of(const Rule& rule,
                                                                std::span<const Earlier> from,
                                                                const Instruction& second,
                                                                u32 matrix_busy) const {
  const Earlier& first = from.front();
  if (!is_open(rule, first) || (rule.needs_between != 0 && (first.since & rule.needs_between) == 0))
    return std::nullopt;
  std::optional<RegisterRange> registers;
  if (rule.first.role != Role::none) {
    registers = contested(rule, from, second);
    if (!registers) return std::nullopt;
  }
  if (!holds(rule, from, second, registers)) return std::nullopt;
  const u32 missing = rule.needed_after(*first.instruction) - distance(rule, first);
  const bool queues = second.is(kMfma) && first.instruction->is(kValu) && (first.since & kMfma) != 0;
  return Violation{&rule,
                   &first,
                   registers,
                   missing,
                   counts_stalls(rule) && first.stalls + (queues ? matrix_busy : 0) >= missing,
                   second.is(rule.second.excused) && !shape_.is_hand_written,
                   registers && rule.second.role != Role::m0 &&
                       (first.instruction->is(kIndirect) || second.is(kIndirect))};
}

Hazard PairChecker::describe(const Violation& violation, const Instruction& second) const {
  const Rule& rule = *violation.rule;
  const isa::Instruction& first = *violation.first->instruction;
  std::string what = fmt::format("{} follows {}", second.mnemonic, first.mnemonic);
  if (violation.registers) {
    const std::string registers = isa::register_name(*violation.registers, shape_);
    what = fmt::format("{} {}, and {} {}", first.mnemonic,
                       fmt::format(fmt::runtime(verb_phrase(rule.first.role)), registers), second.mnemonic,
                       fmt::format(fmt::runtime(verb_phrase(rule.second.role)), registers));
  }
  const bool any_counts = rule.unit == Unit::wait_state;
  std::string message =
      fmt::format("{} missing: {} after {} of the {} needed{} ({})",
                  counted(violation.missing, "wait state") + (violation.missing == 1 ? " is" : " are"), what,
                  distance(rule, *violation.first), rule.needed_after(*violation.first->instruction),
                  any_counts ? "" : ", and only vector instructions count", rule.source);
  if (rule.unit == Unit::dependency_wait)
    message = fmt::format("a wait for va_vdst is missing: {} ({})", what, rule.source);
  if (rule.excuse != nullptr) {
    message += fmt::format("; {}", rule.excuse);
  } else if (violation.is_indexed) {
    message += "; M0 chooses the register, which may be another";
  } else if (violation.overlooked) {
    message += "; LLVM 22 overlooks this case in its own code, but it may be a true fault";
  } else if (violation.covered_by_stalls) {
    message += "; the matrix unit or a taken branch holds the wave up that long";
  }
  return {&first,
          &second,
          violation.is_error(),
          std::move(message),
          fmt::format("put {} before {}, or move {} between the two", filler(rule, violation.missing),
                      second.mnemonic,
                      counted(violation.missing,
                              any_counts ? "independent instruction" : "independent vector instruction")),
          rule.source,
          rule.condition == Condition::expert_mode ? Hazard::Kind::alu_wait : Hazard::Kind::wait_states};
}

/// Vector instructions finish in order only within a unit.
Traits PairChecker::unit_of(const Instruction& instruction) const {
  if (instruction.is(kTranscendental)) return kTranscendental;
  if (instruction.is(kDenseWmma | kSparseWmma) && shape_.target->generation == isa::Generation::cdna5)
    return kWmma;
  return instruction.is(kVector) ? kValu : 0;
}

void PairChecker::advance(Window& window, const Instruction& next) const {
  if (next.is(kEntersExpertMode | kLeavesExpertMode)) window.expert_mode = next.is(kEntersExpertMode);
  const bool is_matrix = next.is(kMfma | kWmma);
  u32 stall = is_matrix ? window.matrix_busy : 0;
  // Packed f32 arithmetic cannot run beside an MFMA.
  if (next.is(kPackedF32) && window.matrix_busy != 0 && shape_.target->has(isa::Feature::mfma)) stall = kFar;
  window.matrix_busy = is_matrix ? std::max<u32>(next.matrix_rate.passes, 1) - 1
                                 : window.matrix_busy - std::min<u32>(window.matrix_busy, next.wait_states);
  const auto add = [](u32& count, u32 more) { count = std::min(count + more, kFar); };
  const Traits unit = unit_of(next);
  // A scaled WMMA is two instructions to the counter.
  const u32 results = next.is(kWmma) && next.size == 16 ? 2 : 1;
  for (Earlier& earlier : window.earlier) {
    if (next.va_vdst <= earlier.followers) earlier.since |= kWaitsVaVdst;
    add(earlier.wait_states, next.wait_states);
    add(earlier.stalls, stall);
    add(earlier.vector_instructions, next.is(kVector) ? 1 : 0);
    if (unit != 0 && unit == unit_of(*earlier.instruction)) add(earlier.followers, results);
    earlier.since |= next.traits & asked_about_;
  }
}

/// Returns whether any rule still concerns it. Counts that none asks about are given up, so that more paths
/// have the same window.
bool PairChecker::settle(Earlier& earlier, const Window& window) const {
  bool is_concerned = false;
  for (const Rule& rule : rules_) {
    if (!is_in_force(rule, window) || !is_open(rule, earlier)) continue;
    if (counts_stalls(rule)) return true;
    is_concerned = true;
  }
  earlier.wait_states = earlier.stalls = kFar;
  return is_concerned;
}

std::optional<Hazard> PairChecker::step(Window& window, const Instruction& next) const {
  std::optional<Violation> worst;
  const auto weight = [](const Violation& violation) {
    return std::pair(violation.is_error(), violation.missing);
  };
  for (const Rule& rule : rules_) {
    if (!rule.second.fits(next) || !is_in_force(rule, window)) continue;
    for (std::size_t index = 0; index < window.earlier.size(); ++index) {
      const auto violation =
          violation_of(rule, std::span(window.earlier).subspan(index), next, window.matrix_busy);
      if (violation && (!worst || weight(*violation) > weight(*worst))) worst = violation;
    }
  }
  std::optional<Hazard> hazard;
  if (worst) hazard = describe(*worst, next);
  // Go on as if it were fixed, so that the instructions after it do not repeat the finding.
  if (worst && worst->is_error()) {
    const Unit unit = worst->rule->unit;
    const Instruction nop{.traits = unit == Unit::wait_state           ? kSalu
                                    : unit == Unit::vector_instruction ? kValu
                                                                       : kWaitsVaVdst};
    for (u32 left = worst->missing; left != 0; --left) advance(window, nop);
  }
  advance(window, next);
  window.earlier.push_back({&next});
  for (Earlier& earlier : window.earlier) {
    if (!settle(earlier, window)) earlier.instruction = nullptr;
  }
  std::erase_if(window.earlier, [](const Earlier& earlier) { return earlier.instruction == nullptr; });
  return hazard;
}

}  // namespace gfxsim::hazards
