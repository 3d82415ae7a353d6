#include "sim/check/errata.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/check/check.h"

namespace gfxsim::check {
namespace {

const Rule kHardwareBug("hardware-bug", FindingKind::hazard);

const Rule kIllegalOperands("illegal-operands", FindingKind::hazard);
const Rule kDoubtfulOperands("doubtful-operands", FindingKind::hazard, Severity::note);
const Rule kFewInitialSgprs("few-initial-sgprs", FindingKind::hazard, Severity::note);
const Rule kLanesOff("lanes-off", FindingKind::hazard);
const Rule kMisalignedTranspose("misaligned-transpose", FindingKind::hazard);

struct Erratum {
  isa::Feature feature;
  const char* message;
  const char* fix;
};

constexpr auto kErrata = std::to_array<Erratum>({
    {isa::Feature::branch_offset_bug, "a branch whose offset is 0x3f goes wrong (LLVM's offset-3f-bug)",
     "put `s_nop 0` after the branch, or give the assembler a label, and it does so"},
    {isa::Feature::prefetch_bug, "s_inst_prefetch can hang the wave (LLVM's inst-fwd-prefetch-bug)",
     "remove it"},
    {isa::Feature::scratch_offset_bug,
     "a negative offset that is no multiple of 4 reaches the wrong scratch memory (LLVM's "
     "negative-unaligned-scratch-offset-bug)",
     "add the offset to the address register"},
});

class SingleInstructions final : public Check {
 public:
  SingleInstructions(const LaunchContext& launch, Log& log) : shape_(launch.shape()), log_(log) {
    if (log.workgroup() == 0) log_descriptor_errata(log, launch.dispatch().kernel().descriptor, shape_);
  }

  void on_block(const isa::Wave& wave, const Block& /*block*/, const Plan& plan) override {
    for (const isa::Instruction* instruction : plan.flawed)
      log_flaws(log_, *instruction, *shape_.target, wave.index);
    // EXEC stays the same throughout a block.
    if (plan.needs_all_lanes != nullptr && wave.exec() != 0 && wave.exec() != wave.all_lanes())
      log_lanes_off(log_, *plan.needs_all_lanes, wave.index, wave.all_lanes() & ~wave.exec());
  }

 private:
  const isa::KernelShape& shape_;
  Log& log_;
};

/// Such a load stops the run, since no source says what it would give.
class TransposeAlignment final : public Check {
 public:
  static bool applies(const LaunchContext& launch) {
    return launch.shape().target->generation == isa::Generation::cdna4;
  }

  TransposeAlignment(const LaunchContext& /*launch*/, Log& log) : log_(log) {}

  void on_fault(const isa::Wave& wave, const Op& op) override {
    if (!op.instruction->is(isa::trait::kTransposes) || op.writes.empty()) return;
    log_.add(kMisalignedTranspose, op.instruction->pc, [&] {
      return Sighting{op.instruction, wave.index, std::nullopt,
                      "a lane's address is not a multiple of 8 (CDNA 4 ISA guide, section 11.4)",
                      "align the tile, and make its rows a multiple of 8 bytes apart"};
    });
  }

 private:
  Log& log_;
};

/// The bugs that depend on where an access goes.
class AccessErrata final : public Check {
 public:
  static bool applies(const LaunchContext& launch) {
    const isa::Target& target = *launch.shape().target;
    return target.has(isa::Feature::lds_alignment_bug) || target.has(isa::Feature::flat_offset_bug);
  }

  AccessErrata(const LaunchContext& launch, Log& log)
      : target_(*launch.shape().target),
        log_(log),
        needs_alignment_(target_.has(isa::Feature::lds_alignment_bug) && launch.spans_compute_units()) {}

  void on_access(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access) override {
    const isa::Instruction& instruction = *op.instruction;
    if (access.space == isa::Space::lds && needs_alignment_ && access.bytes > 4)
      check_alignment(wave, instruction, access);
    if (access.space == isa::Space::global && access.lanes != 0 &&
        instruction.erratum == isa::Feature::flat_offset_bug) {
      log_.add(kHardwareBug, instruction.pc, [&] {
        return Sighting{&instruction, wave.index, first_lane(access.lanes),
                        fmt::format("on {}, a flat access to global memory ignores its offset (LLVM's "
                                    "flat-segment-offset-bug)",
                                    target_.name),
                        "use a global instruction, or add the offset to the address"};
      });
    }
  }

 private:
  void check_alignment(const isa::Wave& wave, const isa::Instruction& instruction,
                       const isa::MemoryAccess& access) {
    const u32 alignment = std::bit_ceil(access.bytes);
    for_each_bit(access.lanes, [&](u32 lane) {
      if (access.addresses[lane] % alignment == 0) return;
      log_.add(kHardwareBug, instruction.pc, [&] {
        return Sighting{
            &instruction, wave.index, lane,
            fmt::format("on {} in WGP mode, an access of {} bytes goes wrong at LDS byte {}, which is no "
                        "multiple of {} (LLVM's lds-misaligned-bug)",
                        target_.name, access.bytes, access.addresses[lane], alignment),
            "align the data, use narrower accesses, or build with -mcumode"};
      });
    });
  }

  const isa::Target& target_;
  Log& log_;
  bool needs_alignment_;
};

const Registration kSingleInstructions({FindingKind::hazard, Sees::blocks, make_check<SingleInstructions>});
const Registration kTransposeAlignment({FindingKind::hazard, Sees::accesses, make_check<TransposeAlignment>,
                                        TransposeAlignment::applies});
const Registration kAccessErrataCheck({FindingKind::hazard, Sees::accesses, make_check<AccessErrata>,
                                       AccessErrata::applies});

}  // namespace

void log_flaws(Log& log, const isa::Instruction& instruction, const isa::Target& target, u32 wave) {
  for (const Erratum& erratum : kErrata) {
    if (instruction.erratum != erratum.feature) continue;
    log.add(kHardwareBug, instruction.pc, [&] {
      return Sighting{&instruction, wave, std::nullopt,
                      fmt::format("on {}, {}", target.name, erratum.message), erratum.fix};
    });
  }
  const isa::OperandRule* rule = instruction.broken_rule;
  if (rule == nullptr) return;
  const u64 cause = rule->is_certain ? instruction.pc : std::hash<std::string_view>()(rule->breach);
  log.add(rule->is_certain ? kIllegalOperands : kDoubtfulOperands, cause, [&] {
    return Sighting{&instruction, wave, std::nullopt, fmt::format("{} ({})", rule->breach, rule->source),
                    rule->fix};
  });
}

void log_lanes_off(Log& log, const isa::Instruction& instruction, u32 wave, u64 lanes) {
  log.add(kLanesOff, instruction.pc, [&] {
    return Sighting{
        &instruction, wave, first_lane(lanes),
        fmt::format("{} runs with some lanes off, and the ISA guide asks that EXEC be all ones for it",
                    instruction.mnemonic),
        "move it out of the divergent branch, and mask only what uses its result"};
  });
}

void log_descriptor_errata(Log& log, const KernelDescriptor& descriptor, const isa::KernelShape& shape) {
  constexpr u32 kLeastSgprs = 16;
  if (!shape.target->has(isa::Feature::sgpr_init_bug) || shape.lanes != 32) return;
  u32 sgprs = descriptor.user_sgprs() + (descriptor.wants_workgroup_info() ? 1 : 0);
  for (u32 axis = 0; axis < 3; ++axis) sgprs += descriptor.wants_workgroup_id(axis) ? 1 : 0;
  if (sgprs >= kLeastSgprs) return;
  log.add(kFewInitialSgprs, 0, [&] {
    return Sighting{
        .message = fmt::format("a wave starts with {} SGPRs, and on {} LLVM gives it at least {} (its "
                               "user-sgpr-init16-bug); no source says what goes wrong otherwise",
                               sgprs, shape.target->name, kLeastSgprs),
        .fix = "raise .amdhsa_user_sgpr_count"};
  });
}

}  // namespace gfxsim::check
