// The shadow's accesses to global memory. It has no copy of that: its bytes take the place of the kernel's
// for the length of one instruction, while no other thread can write or read them.
#include <fmt/format.h>

#include <cstring>

#include "sim/check/findings.h"
#include "sim/check/shadow_execution.h"
#include "sim/engine/initial_state.h"

namespace gfxsim::check {

using isa::Direction;

ShadowExecution::GlobalPlace ShadowExecution::place_of(u64 address) {
  const isa::Region* region = launch_.region_at(address);
  if (region == nullptr) return {};
  if (region != last_region_ && launch_.undefined_memory() != nullptr) {
    const auto [known, is_new] = buffers_.try_emplace(region);
    if (is_new) known->second = launch_.undefined_memory()->find(region->base);
    last_buffer_ = known->second.get();
    last_region_ = region;
  }
  return {region, last_buffer_, address - region->base};
}

/// A HIP program does not say which buffers are workspaces, so an unwritten value is followed through all.
BufferRole ShadowExecution::role_for(const GlobalPlace& place, const Origin& value) const {
  const bool is_followed =
      launch_.touches() != nullptr && place.buffer != nullptr && value.rule == kUnwrittenValueUsed;
  return is_followed ? BufferRole::workspace : launch_.role_of(*place.region);
}

/// A store makes its bytes defined, until the shadow turns out to store others.
bool ShadowExecution::touches_undefined_memory(const isa::MemoryAccess& access) {
  if (launch_.undefined_memory() == nullptr) return false;
  bool touches = false;
  const auto visit = [&](const GlobalPlace& place, u64 end) {
    if (access.direction == Direction::store) return place.buffer->define(place.offset, end);
    for (u64 at = place.offset; (at = place.buffer->first_undefined(at, end)) != end; ++at) {
      if (!writing_) writing_.lock();
      // Where it can, the host may have written the byte through its pointer.
      if (place.buffer->origin(at) == kNeverWritten && place.region->host[at] != std::byte{kUnwrittenByte}) {
        place.buffer->define(at, at + 1);
      } else {
        touches = true;
      }
    }
  };
  if (const std::optional<u32> bytes = launch_.contiguous_bytes(access)) {
    if (const GlobalPlace place = place_of(access.addresses[0]); place.buffer != nullptr)
      visit(place, place.offset + *bytes);
    return touches;
  }
  GlobalPlace run;
  u64 run_end = 0;
  for_each_bit(access.lanes, [&](u32 lane) {
    const u64 offset = run.region == nullptr ? 0 : access.addresses[lane] - run.region->base;
    const bool is_inside = run.region != nullptr && offset < run.region->size;
    if (is_inside && (run.buffer == nullptr || offset == run_end)) {
      run_end += access.bytes;
      return;
    }
    if (run.buffer != nullptr) visit(run, run_end);
    run = is_inside ? GlobalPlace{run.region, run.buffer, offset} : place_of(access.addresses[lane]);
    if (run.buffer != nullptr && run.buffer->is_all_defined()) run.buffer = nullptr;
    run_end = run.offset + access.bytes;
  });
  if (run.buffer != nullptr) visit(run, run_end);
  return touches;
}

void ShadowExecution::save_bytes(const Span& span, std::vector<std::byte>& saved) {
  const GlobalPlace place = place_of(span.address);
  // An access that goes further faults, and the shadow does not run.
  if (place.region == nullptr || span.bytes > place.region->readable_size - place.offset) return;
  saved.insert(saved.end(), place.host(), place.host() + span.bytes);
}

OriginId ShadowExecution::origin_in_memory(const Span& span, const GlobalPlace& place, u64 offset) {
  const OriginId root = place.buffer->origin(offset);
  const auto [known, is_new] =
      memory_origins_.try_emplace({op_, root}, std::min<std::size_t>(origins_.size(), 0xffff));
  if (!is_new) return known->second;
  Origin origin{kUnwrittenValueUsed,
                op_->block_pc,
                {op_->instruction, real_->index, span.lane, place.region->describe(offset) + " is read"},
                root};
  if (root == kNeverWritten) {
    origin.sighting.message += " before anything has written it";
    origin.sighting.fix =
        fmt::format("write it first, as with {}: fresh device memory holds garbage, not zeros",
                    place.region->contents != nullptr ? "`torch.zeros` for `torch.empty`" : "hipMemset");
  } else {
    const auto [rule, first, workgroup] = launch_.undefined_memory()->origin(root);
    const std::string where = first.place->source.empty() ? fmt::format("{:#x}", first.place->pc)
                                                          : short_source(first.place->source);
    origin.rule = rule;
    origin.sighting.message += fmt::format(", which has its value from {} at {}. There, {}",
                                           readable_name(first.kernel), where, first.message);
    origin.sighting.fix = first.fix;
  }
  origins_.push_back(std::move(origin));
  return known->second;
}

void ShadowExecution::swap_in(std::span<const Span> spans) {
  if (spans.empty()) return;
  const bool is_atomic = spans[0].direction == Direction::atomic;
  // Lanes may share bytes, so all are saved before any changes.
  if (spans[0].direction != Direction::load) {
    for (const Span& span : spans) save_bytes(span, stored_bytes_);
  }
  if (spans[0].direction == Direction::store) return;
  for (const Span& span : spans) {
    const GlobalPlace place = place_of(span.address);
    if (is_atomic) {
      std::memcpy(place.host(), &bytes_before_atomic_[atomic_bytes_taken_], span.bytes);
      atomic_bytes_taken_ += span.bytes;
    }
    const u64 end = place.offset + span.bytes;
    for (u64 at = place.offset;
         place.buffer != nullptr && (at = place.buffer->first_undefined(at, end)) != end; ++at) {
      // Another workgroup has stored it only just now, which is a race.
      if (!writing_) break;
      if (!is_atomic) swapped_.emplace_back(place.region->host + at, place.region->host[at]);
      place.region->host[at] = place.buffer->value(at);
      if (blamed_ && blamed_lanes_ != 0) continue;
      blamed_ = origin_in_memory(span, place, at);
      blamed_lanes_ = u64{1} << span.lane;
      blamed_register_.reset();
    }
  }
}

/// Returns whether it is worth a finding, which a copy of bytes that nothing has written is not.
bool ShadowExecution::record_stored(const Span& span, const GlobalPlace& place, const std::byte* real) {
  const std::byte* own = place.host();
  bool differs = false;
  bool is_copy = span.direction == Direction::store;
  for (u32 index = 0; index < span.bytes; ++index) {
    differs |= own[index] != real[index];
    is_copy &=
        own[index] == real[index] || (own[index] == std::byte{0} && real[index] == std::byte{kUnwrittenByte});
  }
  if (place.buffer == nullptr || !blamed_) return differs;
  const u64 end = place.offset + span.bytes;
  const bool stays_undefined =
      !differs && keeps_undefined(span) && place.buffer->first_undefined(place.offset, end) != end;
  if (span.direction == Direction::atomic) place.buffer->define(place.offset, end);
  if (!differs && !stays_undefined) return false;
  const Origin& from = origins_[blamed(*real_)];
  // Any other value is an error at once, unless it goes to a workspace.
  if (from.sighting.at == nullptr || (!from.root && role_for(place, from) == BufferRole::output)) return true;
  is_copy &= from.is_copied_garbage();
  OriginId root = from.root.value_or(kNeverWritten);
  if (root == kNeverWritten && !is_copy) {
    Program& program = launch_.dispatch().program();
    root = launch_.undefined_memory()->note_origin(
        {program.serial(), from.sighting.at->pc, op_->instruction->pc}, log_.workgroup(), [&] {
          Finding finding =
              finding_of(from.rule, {with_use(from.sighting, *real_, span.lane), log_.workgroup(), 0, 1},
                         launch_.dispatch());
          program.facts().get<FindingSources>().complete({&finding, 1});
          return UndefinedMemory::Origin{from.rule, std::move(finding), log_.workgroup()};
        });
  }
  for (u32 index = 0; index < span.bytes; ++index) {
    if (stays_undefined || own[index] != real[index])
      place.buffer->undefine(place.offset + index, stays_undefined ? ~real[index] : own[index], root);
  }
  return !is_copy;
}

void ShadowExecution::settle_global_memory() {
  for (; !swapped_.empty(); swapped_.pop_back()) *swapped_.back().first = swapped_.back().second;
  const auto for_each_written = [&](const auto& visit) {
    const std::byte* real = stored_bytes_.data();
    for (const Span& span : shadow_spans_) {
      if (span.space != isa::Space::global || span.direction == Direction::load) continue;
      visit(span, place_of(span.address), real);
      real += span.bytes;
    }
  };
  std::optional<Span> wrong;
  for_each_written([&](const Span& span, const GlobalPlace& place, const std::byte* real) {
    if (record_stored(span, place, real) && !wrong) wrong = span;
  });
  for_each_written([](const Span& span, const GlobalPlace& place, const std::byte* real) {
    if (std::memcmp(place.host(), real, span.bytes) != 0) std::memcpy(place.host(), real, span.bytes);
  });
  if (!wrong) return;
  const GlobalPlace place = place_of(wrong->address);
  const isa::Region& region = *place.region;
  reaches(*real_,
          region.contents != nullptr ? region.describe(place.offset)
                                     : fmt::format("{}, at byte {}", region.name, place.offset),
          wrong->lane, &place);
}

}  // namespace gfxsim::check
