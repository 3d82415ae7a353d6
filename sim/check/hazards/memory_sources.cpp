#include "sim/check/hazards/memory_sources.h"

#include <fmt/format.h>

#include "isa_models/register_names.h"

namespace gfxsim::hazards {
namespace {

// What the counters hold, so that an older instruction must have left them.
constexpr u8 kMostUnread = 7;
constexpr u8 kMostUntranslated = 63;

constexpr const char* kUnreadSource = "LLVM's SIInsertWaitcnts, in expert scheduling mode";
constexpr const char* kReplaySource = "LLVM's SIInsertWaitcnts, for XCNT";

bool is_translated(const Instruction& instruction) {
  return instruction.direction && instruction.is(kScalarMemory | kVectorMemory) &&
         instruction.completion != isa::Completion::tensor;
}

/// Whether hardware holds `next` until the address of `access` is translated.
bool waits_for_translation(const Instruction& access, const Instruction& next) {
  if (!access.is(kMultiGroupReplay))
    return next.pipe != access.pipe || next.completion == isa::Completion::tensor;
  if (next.is(kScalarMemory | kVectorMemory)) return next.pipe != access.pipe;
  if (next.is(kSetRegister | kGetRegister | kSetBanks | kMessage)) return true;
  using enum isa::Control;
  return next.control != none && next.control != nop && next.control != sleep && next.control != priority &&
         next.control != hint;
}

class SourceStep {
 public:
  SourceStep(MemorySources& sources, const Instruction& next, const isa::KernelShape& shape)
      : sources_(sources), readers_(sources.readers), next_(next), shape_(shape) {}

  std::optional<Hazard> run() {
    if (next_.is(kEntersExpertMode | kLeavesExpertMode)) sources_.expert_mode = next_.is(kEntersExpertMode);
    for (SourceReader& reader : readers_) {
      reader.is_unread &= sources_.expert_mode;
      if (reader.is_untranslated && waits_for_translation(*reader.instruction, next_))
        reader.is_untranslated = false;
    }
    // From the youngest, since what is known of one holds for those before it.
    for (std::size_t index = readers_.size(); index-- != 0;) {
      if (next_.is(kWait)) wait(index);
      if (readers_[index].is_untranslated) check_replay(index);
      if (readers_[index].is_unread) check_unread(index);
    }
    if (next_.is(kMemory | kScalarMemory)) issue();
    std::erase_if(readers_,
                  [](const SourceReader& each) { return !each.is_unread && !each.is_untranslated; });
    return std::move(found_);
  }

 private:
  /// A unit reads its instructions' registers, and then translates their addresses, in order.
  void advance_to(std::size_t index, bool translates) {
    for (SourceReader& reader : std::span(readers_).first(index + 1)) {
      if (reader.instruction->pipe != readers_[index].instruction->pipe) continue;
      reader.is_unread = false;
      reader.is_untranslated &= !translates;
    }
  }

  u8 count_for(isa::Counter counter) const { return next_.waits[static_cast<u32>(counter)]; }

  void wait(std::size_t index) {
    SourceReader& reader = readers_[index];
    if (reader.instruction->is(kScalarMemory)) {
      if (next_.xcnt == 0 || count_for(isa::Counter::scalar) == 0) reader.is_untranslated = false;
      return;
    }
    const bool completes = reader.counter && count_for(*reader.counter) <= reader.later_in_counter;
    if (completes || (reader.instruction->is(kVectorMemory) && next_.xcnt <= reader.later_in_unit))
      advance_to(index, true);
    if (next_.vm_vsrc <= reader.later_in_unit) advance_to(index, false);
    const u8 least = std::min(
        {count_for(isa::Counter::load), count_for(isa::Counter::store), count_for(isa::Counter::lds)});
    reader.is_loosely_covered |= least <= reader.later_in_unit && !shape_.is_hand_written;
  }

  void report(std::size_t index, Hazard::Kind kind, const std::string& what, const std::string& wait,
              const char* source, bool is_overlooked) {
    const bool is_indexed = next_.is(kIndirect);
    if (!found_ || !found_->is_error) {
      found_ = {readers_[index].instruction,
                &next_,
                !is_overlooked && !is_indexed,
                fmt::format("{} ({}){}", what, source,
                            is_indexed ? "; M0 chooses the register, which may be another"
                            : is_overlooked
                                ? "; LLVM 22 overlooks this case in its own code, but it may be a true fault"
                                : ""),
                fmt::format("put `{}` before {}", wait, next_.mnemonic),
                source,
                kind};
    }
    // Go on as if it were fixed, so that the instructions after it do not repeat the finding.
    advance_to(index, kind == Hazard::Kind::replay);
  }

  void check_replay(std::size_t index) {
    const SourceReader& reader = readers_[index];
    const Instruction& access = *reader.instruction;
    const bool is_atomic = next_.is(kVectorMemory) && next_.direction == isa::Direction::atomic;
    if (is_atomic && access.direction != isa::Direction::atomic) {
      report(index, Hazard::Kind::replay,
             fmt::format("a page fault of {} would replay {} too, and an atomic must run only once",
                         access.mnemonic, next_.mnemonic),
             "s_wait_xcnt 0", "LLVM's SIMemoryLegalizer; hipBLASLt's Gfx1250HazardPass",
             reader.is_loosely_covered);
    } else if (next_.is(kNeedsTranslated)) {
      report(
          index, Hazard::Kind::replay,
          fmt::format("{} starts while a page fault could still replay {}", next_.mnemonic, access.mnemonic),
          "s_wait_xcnt 0", "CDNA 5 ISA guide, on S_SLEEP and S_PREFETCH", !shape_.is_hand_written);
    } else if (const auto registers = overwritten_sources(access, next_)) {
      // A load that has returned was translated, and so were those before it.
      if (next_.is(kVectorMemory)) return advance_to(index, true);
      report(index, Hazard::Kind::replay,
             fmt::format("{} overwrites {}, which {} needs again if a page fault replays it", next_.mnemonic,
                         isa::register_name(*registers, shape_), access.mnemonic),
             fmt::format("s_wait_xcnt {}", access.is(kScalarMemory) ? 0 : reader.later_in_unit),
             kReplaySource, reader.is_loosely_covered);
    }
  }

  void check_unread(std::size_t index) {
    const SourceReader& reader = readers_[index];
    const Instruction& access = *reader.instruction;
    const auto registers = overwritten_sources(access, next_, true);
    if (!registers || next_.pipe == access.pipe) return;
    report(index, Hazard::Kind::alu_wait,
           fmt::format("a wait for vm_vsrc is missing: {} overwrites {}, which {} may not have read yet",
                       next_.mnemonic, isa::register_name(*registers, shape_), access.mnemonic),
           fmt::format("s_wait_alu depctr_vm_vsrc({})", reader.later_in_unit), kUnreadSource,
           reader.is_loosely_covered);
  }

  void issue() {
    const bool is_unread = sources_.expert_mode && next_.is(kMemory);
    const bool is_untranslated = shape_.xnack == isa::Xnack::on && is_translated(next_);
    if (readers_.empty() && !is_unread && !is_untranslated) return;
    const std::vector<isa::Raise> raises = isa::raises_of(next_, *shape_.target);
    const auto count = [](u8& later) { later = std::min<u8>(later + 1, kMostUntranslated); };
    for (SourceReader& reader : readers_) {
      if (reader.instruction->pipe == next_.pipe) count(reader.later_in_unit);
      if (reader.counter && std::ranges::count(raises, *reader.counter, &isa::Raise::counter) != 0)
        count(reader.later_in_counter);
      reader.is_unread &= reader.later_in_unit < kMostUnread;
      reader.is_untranslated &= reader.later_in_unit < kMostUntranslated;
    }
    readers_.push_back({.instruction = &next_,
                        .counter = raises.empty() ? std::nullopt : std::optional(raises.front().counter),
                        .is_unread = is_unread,
                        .is_untranslated = is_untranslated});
  }

  MemorySources& sources_;
  std::vector<SourceReader>& readers_;
  const Instruction& next_;
  const isa::KernelShape& shape_;
  std::optional<Hazard> found_;
};

}  // namespace

std::optional<Hazard> step_memory_sources(MemorySources& sources, const Instruction& next,
                                          const isa::KernelShape& shape) {
  if ((only(shape.target->generation) & (kRdna4 | kCdna5)) == 0) return std::nullopt;
  return SourceStep(sources, next, shape).run();
}

}  // namespace gfxsim::hazards
