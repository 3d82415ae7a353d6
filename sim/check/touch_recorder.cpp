#include "sim/check/touch_recorder.h"

namespace gfxsim::check {
namespace {

bool is_of_one_word(const isa::MemoryAccess& access) {
  const u64 first = access.addresses[std::countr_zero(access.lanes)];
  for (u64 lanes = access.lanes; lanes != 0; lanes &= lanes - 1) {
    if (access.addresses[std::countr_zero(lanes)] != first) return false;
  }
  return access.bytes <= sizeof(u64);
}

/// Compilers wait for a volatile access at once.
bool is_awaited_at_once(const Plan& plan, const Op& op) {
  return &op != &plan.ops.back() && std::ranges::any_of((&op + 1)->waits, [&](const Op::Wait& wait) {
    return wait.count == 0 && std::ranges::count(op.queues, wait.queue) != 0;
  });
}

}  // namespace

Touch TouchRecorder::classify(const Plan& plan, const Op& op, const isa::MemoryAccess& access,
                              isa::Region::Home home) {
  const isa::Instruction& instruction = *op.instruction;
  const bool is_coherent = instruction.cache.device_scope;
  if (access.direction == isa::Direction::load && !is_coherent && !(has_fenced_ && op.decides))
    return Touch::load;
  const bool is_on_host = home != isa::Region::Home::device;
  const bool is_word = is_of_one_word(access);
  const bool is_marked = is_coherent || has_fenced_ || is_awaited_at_once(plan, op);
  Touch touch = Touch::store;
  if (access.direction == isa::Direction::load) {
    touch = is_word || op.decides ? Touch::poll : Touch::peek;
  } else if (access.direction == isa::Direction::atomic) {
    touch = !instruction.writes.empty() && (is_word || op.decides) ? Touch::exchange : Touch::atomic;
  } else if (is_marked && (is_word || is_on_host)) {
    touch = Touch::signal;
  } else if (is_word && op.has_device_scope && !launch_.shape().target->has(isa::Feature::split_counters)) {
    touch = Touch::word;
  }
  if (!is_on_host) return touch;
  if (touch == Touch::poll || touch == Touch::exchange) touches_.has_polled_host = true;
  host_polls_ += touch == Touch::poll ? 1 : 0;
  // With nothing to mark it, a word is taken for a flag in pinned memory, and for a result in managed memory.
  const bool is_flag = touch > Touch::store && !instruction.is(isa::trait::kFloatAtomic) &&
                       (is_marked || home == isa::Region::Home::pinned);
  if (is_flag && (!touches_.has_signalled_host.exchange(true) || is_word)) touches_.on_signal_to_host();
  return touch;
}

void TouchRecorder::record(const Plan& plan, const Op& op, const isa::MemoryAccess& access) {
  const isa::Region* region = nullptr;
  std::optional<Touch> touch;  // unless the region is of no interest
  const std::optional<u32> whole = launch_.contiguous_bytes(access);
  for (u64 lanes = access.lanes; lanes != 0;) {
    const u64 begin = access.addresses[std::countr_zero(lanes)];
    u64 end = begin + whole.value_or(access.bytes);
    for (lanes = whole ? 0 : lanes & (lanes - 1); lanes != 0; lanes &= lanes - 1) {
      const u64 next = access.addresses[std::countr_zero(lanes)];
      if (next - begin > end - begin) break;
      end = std::max(end, next + access.bytes);
    }
    // Registered ranges can lie side by side.
    for (u64 at = begin; at < end; at = region->base + region->size) {
      if (region == nullptr || at - region->base >= region->size) {
        region = launch_.region_at(at);
        if (region == nullptr) break;
        const bool matters =
            region->writable && !region->is_internal && region->base != touches_.own_allocation;
        touch = matters ? std::optional(classify(plan, op, access, region->home)) : std::nullopt;
      }
      if (touch) add(*touch, *region, at, end, op);
      if (at - region->base >= region->size) break;
    }
  }
}

void TouchRecorder::add(Touch touch, const isa::Region& region, u64 begin, u64 end, const Op& op) {
  end = std::min(end, region.base + region.size);
  // A load past the end has no bytes that count, but needs its page all the same.
  u64 number = begin / kPageBytes;
  do {
    const u64 key = number * kEveryTouch.size() + static_cast<u64>(touch);
    Recent& recent = recent_[key * 0x9e3779b97f4a7c15 >> 55];
    if (recent.key != key) recent = {key, &touches_.page(touch, number, region)};
    const u64 start = number * kPageBytes;
    if (begin < end)
      recent.page->add(std::max(begin, start) - start, std::min(end - start, kPageBytes), op.instruction);
  } while (++number * kPageBytes < end);
}

}  // namespace gfxsim::check
