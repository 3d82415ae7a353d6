#include "sim/check/hazards/clauses.h"

#include <fmt/format.h>

#include <utility>

#include "isa_models/register_names.h"

namespace gfxsim::hazards {
namespace {

constexpr std::size_t kLongestSoftClause = 64;
constexpr std::size_t kLlvmLooksBack = 5;
constexpr const char* kScalarClauses = "ISA guide, on scalar memory addressing";
constexpr const char* kVectorClauses = "LLVM's checkSoftClauseHazards";
constexpr const char* kReplayGroups = "hipBLASLt's Gfx1250HazardPass";

class SoftClause {
 public:
  SoftClause(std::vector<const Instruction*>& members, const isa::KernelShape& shape)
      : members_(members), shape_(shape), generation_(generations_of(*shape.target)) {}

  std::optional<Hazard> step(const Instruction& next) {
    const bool joins = next.direction && next.is(kScalarMemory | kVectorMemory);
    if (!members_.empty() && (!joins || members_.back()->pipe != next.pipe)) members_.clear();
    if (!joins) return std::nullopt;
    std::optional<Hazard> hazard = is_replayed_whole(next) ? find_overwrite(next) : std::nullopt;
    // Go on as if it were fixed, so that the instructions after it do not repeat the finding.
    if (hazard || members_.size() == kLongestSoftClause) members_.clear();
    if (!hazard || hazard->first != nullptr) members_.push_back(&next);
    return hazard;
  }

 private:
  bool is_replayed_whole(const Instruction& next) const {
    // LLVM leaves CDNA 5's groups to s_wait_xcnt, and takes flat accesses to keep order there.
    if ((generation_ & kCdna5) != 0) {
      return shape_.is_hand_written &&
             (next.is(kScalarMemory) || (next.is_flat() && next.direction != isa::Direction::atomic));
    }
    if (next.is(kScalarMemory)) return true;
    const auto writes = [](const Instruction* member) { return !member->writes.empty(); };
    return (generation_ & kRdna1) == 0 && std::ranges::any_of(members_, writes);
  }

  std::optional<Hazard> find_overwrite(const Instruction& next) const {
    // The youngest first, since LLVM looks only so far back.
    for (std::size_t back = 1; back <= members_.size(); ++back) {
      const Instruction& member = *members_[members_.size() - back];
      if (const auto registers = overwritten_sources(member, next))
        return excused_if_far(in_clause(member, next, *registers, next), back);
    }
    const auto own = overwritten_sources(next, next);
    // A single dword arrives whole or not at all, and so does a load that LLVM knows to be aligned.
    if (own && shape_.is_hand_written && next.is(kScalarMemory) && next.direction == isa::Direction::load &&
        next.writes.front().count > 1) {
      return describe(nullptr, next,
                      fmt::format("{} overwrites {}, which is part of its own address, and may fault after "
                                  "some of its dwords have arrived",
                                  next.mnemonic, isa::register_name(*own, shape_)),
                      "load into other registers, or copy the address first");
    }
    if (members_.empty()) return std::nullopt;
    if (own) return in_clause(*members_.back(), next, *own, next);
    const Instruction& first = *members_.front();
    const auto firsts = overwritten_sources(first, first);
    return firsts && (generation_ & kCdna5) == 0 ? std::optional(in_clause(first, next, *firsts, first))
                                                 : std::nullopt;
  }

  Hazard excused_if_far(Hazard hazard, std::size_t back) const {
    if (!hazard.is_error || shape_.is_hand_written || back <= kLlvmLooksBack) return hazard;
    hazard.is_error = false;
    hazard.message += "; LLVM 22 overlooks this case in its own code, but it may be a true fault";
    return hazard;
  }

  Hazard in_clause(const Instruction& member, const Instruction& next, const isa::RegisterRange& registers,
                   const Instruction& writer) const {
    return describe(&member, next,
                    fmt::format("{} overwrites {}, which its clause needs again if a page fault replays it",
                                writer.mnemonic, isa::register_name(registers, shape_)),
                    fmt::format("put `{}` before {}, or load into other registers",
                                (generation_ & kCdna5) != 0 ? "s_wait_xcnt 0" : "s_nop 0", next.mnemonic));
  }

  Hazard describe(const Instruction* first, const Instruction& next, const std::string& what,
                  std::string fix) const {
    const char* source = (generation_ & kCdna5) != 0 ? kReplayGroups
                         : next.is(kScalarMemory)    ? kScalarClauses
                                                     : kVectorClauses;
    const bool is_on = shape_.xnack == isa::Xnack::on;
    return {first,
            &next,
            is_on,
            fmt::format("{} ({}){}", what, source, is_on ? "" : "; it matters only where XNACK is turned on"),
            std::move(fix),
            source,
            Hazard::Kind::replay};
  }

  std::vector<const Instruction*>& members_;
  const isa::KernelShape& shape_;
  Generations generation_;
};

bool is_of_one_type(const Instruction& leader, const Instruction& next, Generations generation) {
  if (leader.is(kVector)) return next.is(kVector);
  if (leader.pipe != next.pipe || leader.is_flat() != next.is_flat()) return false;
  return !leader.is(kVectorMemory) || (generation & (kRdna3 | kRdna4)) == 0 ||
         leader.direction == next.direction;
}

std::optional<Hazard> step_hard_clause(Clauses& clauses, const Instruction& next, Generations generation) {
  std::optional<Hazard> hazard;
  if (clauses.left != 0) {
    const bool is_internal =
        next.clause_length == 0 && next.is(kSalu) &&
        (next.control == isa::Control::nop || next.control == isa::Control::hint ||
         next.control == isa::Control::sleep || (next.is(kWait) && (generation & (kRdna4 | kCdna5)) != 0));
    if (clauses.leader == nullptr && !next.is(kSalu)) clauses.leader = &next;
    if (clauses.leader == nullptr ? !next.is(kSetBanks)
                                  : !is_internal && !is_of_one_type(*clauses.leader, next, generation)) {
      constexpr const char* kSource = "ISA guide, on instruction clauses";
      hazard = {clauses.opener,
                &next,
                true,
                fmt::format("{} lies in a clause of {} instructions, which must all be of one type ({})",
                            next.mnemonic, clauses.opener->clause_length, kSource),
                "shorten the clause, or move this out of it",
                kSource,
                Hazard::Kind::clause};
    }
    clauses.left = hazard ? 0 : clauses.left - 1;
    if (clauses.left == 0) clauses.opener = clauses.leader = nullptr;
  }
  // On RDNA 1, an instruction of another type just ends the clause.
  if (next.clause_length != 0 && (generation & kRdna1) == 0) {
    clauses.opener = &next;
    clauses.left = next.clause_length;
  }
  return hazard;
}

std::optional<Hazard> step_global_sync(Clauses& clauses, const Instruction& next) {
  const Instruction* sync =
      std::exchange(clauses.global_sync, next.control == isa::Control::global_sync ? &next : nullptr);
  if (sync == nullptr || next.waits[static_cast<u32>(isa::Counter::lds)] == 0) return std::nullopt;
  constexpr const char* kSource = "RDNA 3 ISA guide, section 13.4.1; LLVM's insertForcedWaitAfter";
  return Hazard{sync,
                &next,
                true,
                fmt::format("a wait must follow {} at once ({})", sync->mnemonic, kSource),
                fmt::format("put `s_waitcnt lgkmcnt(0)` before {}", next.mnemonic),
                kSource,
                Hazard::Kind::clause};
}

}  // namespace

std::optional<Hazard> step_clauses(Clauses& clauses, const Instruction& next, const isa::KernelShape& shape) {
  std::optional<Hazard> hazard;
  if (shape.xnack != isa::Xnack::off) hazard = SoftClause(clauses.soft, shape).step(next);
  if (clauses.left != 0 || next.clause_length != 0) {
    if (auto found = step_hard_clause(clauses, next, generations_of(*shape.target)))
      hazard = std::move(found);
  }
  if (auto found = step_global_sync(clauses, next)) hazard = std::move(found);
  return hazard;
}

}  // namespace gfxsim::hazards
