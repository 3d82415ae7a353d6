// The shadow's accesses, and its LDS and scratch memory.
#include <fmt/format.h>

#include "sim/check/shadow_execution.h"

namespace gfxsim::check {

using isa::Direction;
using isa::Space;

void ShadowExecution::append_spans(const isa::MemoryAccess& access, std::vector<Span>& spans) {
  for_each_bit(access.lanes, [&](u32 lane) {
    spans.push_back({access.space, access.direction, lane, access.bytes, access.addresses[lane]});
  });
}

/// Visits the shadow, the address in it, and the kernel's byte.
template <class Visit>
void ShadowExecution::for_each_local_byte(const isa::Wave& wave, const Span& span, Visit visit) {
  const bool in_lds = span.space == Space::lds;
  const u64 size = in_lds ? wave.lds.size() : wave.scratch_bytes;
  if (span.space == Space::global || span.address >= size) return;
  const u64 base = in_lds ? 0 : u64{span.lane} * size;
  const ShadowMemory& shadow = in_lds ? lds_ : *waves_[wave.index].scratch;
  const std::byte* real = in_lds ? wave.lds.data() : wave.scratch;
  for (u64 at = base + span.address, end = base + std::min(span.address + span.bytes, size); at < end; ++at)
    visit(shadow, at, real[at]);
}

/// A store that the shadow takes no part in makes its bytes trusted.
bool ShadowExecution::touches_tainted_bytes(const isa::Wave& wave, const isa::MemoryAccess& access,
                                            Footprint* footprint) {
  const bool stores = access.direction == Direction::store;
  bool touches = false;
  if (footprint != nullptr) {
    if (!stores && footprint->lanes_past_end != 0) return true;
    if (footprint->clean_in == lds_version_) return false;
    for (const Line& line : footprint->lines) {
      if (stores) lds_.trusted(line.index) |= line.bytes;
      touches |= (line.bytes & ~lds_.trusted(line.index)) != 0;
    }
    if (!touches) footprint->clean_in = lds_version_;
    return touches;
  }
  if (access.space != Space::scratch)
    return access.space == Space::global && touches_undefined_memory(access);
  for_each_bit(access.lanes, [&](u32 lane) {
    const Span span{access.space, access.direction, lane, access.bytes, access.addresses[lane]};
    for_each_local_byte(wave, span, [&](const ShadowMemory& shadow, u64 at, std::byte /*real*/) {
      if (stores) shadow.trust(at);
      touches |= shadow.is_tainted(at);
    });
  });
  return touches;
}

void ShadowExecution::access(const isa::Wave& wave, const isa::MemoryAccess& access, Footprint* footprint) {
  if (touches_tainted_bytes(wave, access, footprint) && !is_awake_) wake(wave, false);
  if (access.direction == Direction::load) loaded_words_ += (access.bytes + 3) / 4;
  if (!is_awake_) return;
  const std::size_t first = real_spans_.size();
  append_spans(access, real_spans_);
  // The shadow's atomic needs the bytes as they are now, before the kernel's.
  if (access.direction != Direction::atomic) return;
  for (const Span& span : std::span(real_spans_).subspan(first))
    span.space == Space::global ? save_bytes(span, bytes_before_atomic_) : fill_in(wave, span);
}

/// Gives the shadow the kernel's bytes, where it has none of its own.
void ShadowExecution::fill_in(const isa::Wave& wave, const Span& span) {
  const u64 end = span.space == Space::lds ? launch_.dispatch().declared_lds_bytes() : ~u64{0};
  bool has_blamed = blamed_ && blamed_lanes_ != 0;
  for_each_local_byte(wave, span, [&](const ShadowMemory& shadow, u64 at, std::byte real) {
    if (at < end && !shadow.is_tainted(at)) {
      shadow.bytes()[at] = real;
      return;
    }
    if (at >= end) shadow.bytes()[at] = ~real;
    if (std::exchange(has_blamed, true)) return;
    blamed_ = origin_of_byte(wave, span, at, shadow.origin(at));
    blamed_lanes_ = u64{1} << span.lane;
    blamed_register_.reset();
  });
}

OriginId ShadowExecution::origin_of_byte(const isa::Wave& wave, const Span& span, u64 address,
                                         OriginId recorded) {
  const bool in_lds = span.space == Space::lds;
  const u32 lds_bytes = launch_.dispatch().declared_lds_bytes();
  if (in_lds && address >= lds_bytes) {
    return origin(kOutsideValueUsed, *op_, [&] {
      return Sighting{
          op_->instruction, wave.index, span.lane,
          fmt::format("LDS byte {} is read, past the {} bytes that the launch asks for", address, lds_bytes),
          "ask for more LDS, or keep the address inside it"};
    });
  }
  if (recorded != kNeverWritten) return recorded;
  return origin(kUnwrittenValueUsed, *op_, [&] {
    return Sighting{op_->instruction, wave.index, span.lane,
                    fmt::format("{} byte {} is read before it is written", in_lds ? "LDS" : "scratch",
                                in_lds ? address : address % wave.scratch_bytes),
                    in_lds ? "write it first: LDS holds what the last workgroup left there, not zeros"
                           : "give the variable a value first"};
  });
}

void ShadowExecution::on_access(const isa::Wave& /*shadow*/, const isa::MemoryAccess& access) {
  const isa::Wave& wave = *real_;
  const std::size_t first = shadow_spans_.size();
  append_spans(access, shadow_spans_);
  const auto stop = [&] {
    shadow_spans_.resize(first);
    return Stop{};
  };
  for (std::size_t index = first; registers_differ_ && index < shadow_spans_.size(); ++index) {
    if (index < real_spans_.size() && shadow_spans_[index] == real_spans_[index]) continue;
    reaches(wave, "an address", shadow_spans_[index].lane);
    throw stop();
  }
  const auto spans = std::span(shadow_spans_).subspan(first);
  if (access.space != Space::global) {
    if (access.direction != Direction::load) return;
    for (const Span& span : spans) fill_in(wave, span);
    return;
  }
  // The host may be adding to the same words, unless they are the device's own.
  const auto is_shared = [&](const Span& span) { return place_of(span.address).buffer == nullptr; };
  if (access.direction == Direction::atomic &&
      (std::ranges::any_of(spans, is_shared) ||
       spans.size() * access.bytes > bytes_before_atomic_.size() - atomic_bytes_taken_)) {
    const std::optional<u32> lane = first_lane(blamed_lanes_ & access.lanes);
    if (const GlobalPlace place = place_of(access.addresses[lane.value_or(0)]);
        lane && place.region != nullptr)
      reaches(wave, place.region->name, lane, &place);
    throw stop();
  }
  swap_in(spans);
}

void ShadowExecution::settle_memory(const isa::Wave& wave) {
  for (const Span& span : shadow_spans_) {
    if (span.direction == Direction::load) continue;
    for_each_local_byte(wave, span, [&](const ShadowMemory& shadow, u64 at, std::byte real) {
      const bool differs = shadow.bytes()[at] != real;
      if (!differs && !(keeps_undefined(span) && shadow.is_tainted(at))) return shadow.trust(at);
      shadow.taint(at, differs ? shadow.bytes()[at] : ~real, origin_of_result(wave));
      if (span.space == Space::lds) lds_version_ = footprints_.new_version();
    });
  }
  settle_global_memory();
}

void ShadowExecution::taint_lds(const std::vector<std::pair<u32, std::byte>>& bytes, OriginId origin) {
  for (const auto& [address, value] : bytes) lds_.taint(address, value, origin);
  lds_version_ = footprints_.new_version();
}

}  // namespace gfxsim::check
