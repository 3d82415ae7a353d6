#include "sim/check/hazards/scalar_forwarding.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa_models/register_names.h"

namespace gfxsim::hazards {
namespace {

namespace slot = isa::slot;

struct Forwarding {
  Generations on;
  u32 lanes;        // 0 for either wave size
  Role exposed_by;  // how a VALU instruction must have read the register
  Traits writers;
  Traits ended_by;
  bool is_error;
  const char* wait;
  const char* source;
};

constexpr auto kForwardings = std::to_array<Forwarding>({
    {kRdna3, 64, Role::mask, kSalu, 0, true, "s_waitcnt_depctr", "LLVM's fixVALUMaskWriteHazard"},
    {kRdna4, 0, Role::scalar_source, kSalu | kValu, kScalarMemory | kVectorMemory, false, "s_wait_alu",
     "LLVM's AMDGPUWaitSGPRHazards"},
});

struct Counter {
  Traits waited_by;
  const char* name;
};

Counter counter_of(u32 sgpr, const Instruction& writer) {
  if (writer.is(kSalu)) return {kWaitsSaSdst, "sa_sdst"};
  return sgpr / 2 == slot::kVcc / 2 ? Counter{kWaitsVaVcc, "va_vcc"} : Counter{kWaitsVaSdst, "va_sdst"};
}

/// M0 and EXEC are not forwarded in this way.
std::vector<u32> sgprs_in(const Instruction& instruction, Role role) {
  std::vector<u32> sgprs;
  for (const Use& use : uses(instruction, role)) {
    for (u32 sgpr = use.first; sgpr < std::min(use.first + use.count, slot::kM0); ++sgpr)
      sgprs.push_back(sgpr);
  }
  return sgprs;
}

void finish(ScalarWrites& writes, Traits waits) {
  std::erase_if(writes.unfinished, [&](const auto& write) {
    return (counter_of(write.first, *write.second).waited_by & waits) != 0;
  });
}

std::optional<Hazard> check_reads(const Forwarding& rule, ScalarWrites& writes, const Instruction& next,
                                  const isa::KernelShape& shape) {
  std::optional<Hazard> hazard;
  for (const u32 sgpr : sgprs_in(next, Role::scalar_source)) {
    // Hardware makes the scalar unit wait for the vector unit's results.
    if (next.is(kSalu)) finish(writes, sgpr / 2 == slot::kVcc / 2 ? kWaitsVaVcc : kWaitsVaSdst);
    const auto write = writes.unfinished.find(sgpr);
    if (write == writes.unfinished.end()) continue;
    const isa::Instruction& writer = *write->second;
    const Counter counter = counter_of(sgpr, *write->second);
    hazard = {
        &writer,
        &next,
        rule.is_error,
        fmt::format("a wait for {} is missing: {} writes {}, which a vector instruction read before, so "
                    "{} may read its old value ({}){}",
                    counter.name, writer.mnemonic, isa::register_name({false, sgpr, 1}, shape), next.mnemonic,
                    rule.source, rule.is_error ? "" : "; the ISA guide does not ask for this"),
        fmt::format("put `{} depctr_{}(0)` before {}", rule.wait, counter.name, next.mnemonic),
        rule.source};
    finish(writes, counter.waited_by);
  }
  return hazard;
}

}  // namespace

std::optional<Hazard> step_scalar_writes(ScalarWrites& writes, const Instruction& next,
                                         const isa::KernelShape& shape) {
  const Generations generation = generations_of(*shape.target);
  const auto* rule = std::ranges::find_if(kForwardings, [&](const Forwarding& each) {
    return (each.on & generation) != 0 && (each.lanes == 0 || each.lanes == shape.lanes);
  });
  if (rule == kForwardings.end()) return std::nullopt;
  if (next.is(rule->ended_by)) writes.unfinished.clear();
  finish(writes, next.traits);
  if (!next.is(kSalu | kVector)) return std::nullopt;

  std::optional<Hazard> hazard = check_reads(*rule, writes, next, shape);
  const bool by_mask = rule->exposed_by == Role::mask;
  if (next.is(kVector)) {
    // The mask is forgotten when a VALU instruction takes any other scalar.
    if (by_mask && (next.is(kLiteral) || !sgprs_in(next, Role::scalar_source).empty()))
      writes.exposed_pairs = 0;
    for (const u32 sgpr : sgprs_in(next, rule->exposed_by)) writes.exposed_pairs |= u64{1} << sgpr / 2;
  }
  const u64 exposed = writes.exposed_pairs;
  for (const u32 sgpr : sgprs_in(next, Role::scalar_result)) {
    writes.unfinished.erase(sgpr);
    if (next.is(rule->writers) && bit(exposed, sgpr / 2)) writes.unfinished[sgpr] = &next;
    if (by_mask) writes.exposed_pairs &= ~(u64{1} << sgpr / 2);
  }
  return hazard;
}

}  // namespace gfxsim::hazards
