// Finds single instructions that a bug of the target makes go wrong, and that LLVM therefore never writes.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "sim/check/check.h"

namespace gfxsim::check {
namespace {

const Rule kHardwareBug("hardware-bug", FindingKind::hazard);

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

class Errata final : public Check {
 public:
  static bool applies(const LaunchContext& launch) {
    return std::ranges::any_of(kErrata,
                               [&](const Erratum& each) { return launch.shape().target->has(each.feature); });
  }

  Errata(const LaunchContext& launch, Log& log) : target_(*launch.shape().target), log_(log) {}

  void on_block(const isa::Wave& wave, const Block& block, const Plan& /*plan*/) override {
    if (!seen_.insert(&block).second) return;
    for (const isa::Instruction& instruction : block.instructions) {
      for (const Erratum& erratum : kErrata) {
        if (instruction.erratum != erratum.feature) continue;
        log_.add(kHardwareBug, instruction.pc, [&] {
          return Sighting{&instruction, wave.index, std::nullopt,
                          fmt::format("on {}, {}", target_.name, erratum.message), erratum.fix};
        });
      }
    }
  }

 private:
  const isa::Target& target_;
  Log& log_;
  std::unordered_set<const Block*> seen_;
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
        needs_alignment_(target_.has(isa::Feature::lds_alignment_bug) &&
                         bit(launch.dispatch().kernel().descriptor.resources1, kWgpMode)) {}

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
  static constexpr u32 kWgpMode = 29;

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

const Registration kErrataCheck({FindingKind::hazard, Sees::blocks, make_check<Errata>, Errata::applies});
const Registration kAccessErrataCheck({FindingKind::hazard, Sees::accesses, make_check<AccessErrata>,
                                       AccessErrata::applies});

}  // namespace
}  // namespace gfxsim::check
