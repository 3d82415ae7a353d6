#include "sim/check/pending_reads.h"

namespace gfxsim::check {
namespace {

/// The reads at barriers before these count as used, unless they have been overwritten.
constexpr std::size_t kMostBarriers = 64;

/// The bits that the instruction is sure to replace in each active lane.
u32 replaced_bits(const Op& op, u32 id) {
  if (const u32 half = op.used_bits(id); half != ~0U) return half;
  return op.instruction->is(isa::trait::kKeepsBits | isa::trait::kDpp | isa::trait::kPermlane) ? 0 : ~0U;
}

}  // namespace

bool PendingReads::open(u32 barrier) {
  if (std::exchange(last_barrier_, barrier) == barrier) return false;
  if (unused_.size() == kMostBarriers) {
    if (!unused_.front().remnants.empty()) log_.append(std::move(unused_.front().findings));
    unused_.erase(unused_.begin());
  }
  unused_.push_back({barrier, {}, Log(log_.workgroup())});
  return true;
}

void PendingReads::add(const Op& read, u64 lanes) {
  read.writes.for_each([&](u32 id) { unused_.back().remnants.push_back({id, read.used_bits(id), lanes}); });
  read.writes.add_to(watched_);
}

void PendingReads::see(const isa::Wave& wave, const Op& op) {
  const auto is_read = [&](const Remnant& remnant) {
    return op.is_indirect ||
           (op.reads.contains(remnant.id) && (op.used_bits(remnant.id) & remnant.bits) != 0);
  };
  watched_ = {};
  for (auto barrier = unused_.begin(); barrier != unused_.end();) {
    if (std::ranges::any_of(barrier->remnants, is_read)) {
      log_.append(std::move(barrier->findings));
      barrier = unused_.erase(barrier);
      continue;
    }
    for (Remnant& remnant : barrier->remnants) {
      if (!op.writes.contains(remnant.id)) continue;
      const u32 replaced = replaced_bits(op, remnant.id);
      if ((remnant.lanes & ~wave.exec()) == 0) {
        remnant.bits &= ~replaced;
      } else if ((remnant.bits & ~replaced) == 0) {
        remnant.lanes &= ~wave.exec();
      }
    }
    std::erase_if(barrier->remnants, [](const Remnant& remnant) { return remnant.bits == 0; });
    for (const Remnant& remnant : barrier->remnants) assign(watched_, remnant.id, true);
    ++barrier;
  }
}

Log* PendingReads::if_used(u32 barrier) {
  const auto found = std::ranges::find(unused_, barrier, &Barrier::number);
  return found == unused_.end() ? nullptr : &found->findings;
}

}  // namespace gfxsim::check
