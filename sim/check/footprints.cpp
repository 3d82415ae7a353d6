#include "sim/check/footprints.h"

#include <algorithm>

namespace gfxsim::check {
namespace {

using isa::Direction;

constexpr u64 mix(u64 value) {
  value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
  return (value ^ value >> 29) * 0xd6e8feb86659fd93;
}

constexpr auto kLaneWeights = [] {
  std::array<u64, isa::kMaxLanes> weights{};
  for (u32 lane = 0; lane < weights.size(); ++lane) weights[lane] = high_word(mix(lane + 1)) | 1;
  return weights;
}();

/// A 64-bit hash stands for the access: comparing every address again would double the cost.
u64 key_of(u32 wave, const Op& op, const isa::MemoryAccess& access) {
  u64 sum = 0;
  if (access.addresses.size() >= 32 && access.lanes == low_bits(low_word(access.addresses.size()))) {
    for (std::size_t first = 0; first < access.addresses.size(); first += 32) {
      for (std::size_t lane = first; lane < first + 32; ++lane)
        sum += (access.addresses[lane] & ~0U) * (kLaneWeights[lane] & ~0U);
    }
  } else {
    for_each_bit(access.lanes, [&](u32 lane) { sum += access.addresses[lane] * kLaneWeights[lane]; });
  }
  const u64 form =
      u64{access.bytes} << 32 | wave << 16 | op.lds_queue() << 8 | static_cast<u32>(access.direction);
  return mix(mix(sum) + form) + mix(access.lanes);
}

std::vector<Line> lines_of(const isa::MemoryAccess& access, u32 size) {
  std::vector<Line> pieces;
  for_each_bit(access.lanes, [&](u32 lane) {
    const u64 end = std::min<u64>(access.addresses[lane] + access.bytes, size);
    for (u64 at = access.addresses[lane]; at < end; at = (at | 63) + 1)
      pieces.push_back({low_word(at / 64), low_bits(low_word(std::min<u64>(end - at, 64))) << at % 64});
  });
  std::ranges::sort(pieces, {}, &Line::index);
  std::vector<Line> lines;
  for (const Line& piece : pieces) {
    if (lines.empty() || lines.back().index != piece.index) lines.push_back({piece.index, 0});
    lines.back().bytes |= piece.bytes;
  }
  return lines;
}

/// Whether `later` can clash with an `earlier` access to the same bytes that is still in flight.
bool can_overtake(const Footprint& later, const Footprint& earlier) {
  if (later.wave != earlier.wave) return true;
  // Copies of one queue land in order, except for the asynchronous ones.
  return earlier.is_copy &&
         (later.queue != earlier.queue || kQueues[later.queue].counter == isa::Counter::asynchronous);
}

}  // namespace

Footprints::Footprints(u32 declared, u32 size) : declared_(declared), size_(size) { keep({}); }

Footprint& Footprints::find(u32 wave, const Op& op, const isa::MemoryAccess& access) {
  const u64 key = key_of(wave, op, access);
  Footprint*& last = last_of_wave_[wave];
  if (last == nullptr) return *(last = &look_up(key, wave, op, access));
  if (last->successor == nullptr || last->successor->key != key)
    last->successor = &look_up(key, wave, op, access);
  last = last->successor;
  __builtin_prefetch(last->successor);
  return *last;
}

Footprint& Footprints::look_up(u64 key, u32 wave, const Op& op, const isa::MemoryAccess& access) {
  if (const auto found = by_key_.find(key); found != by_key_.end()) return *found->second;
  Footprint footprint{0, wave, op.lds_queue(), access.direction, op.is_copy};
  const u64 first = access.addresses[std::countr_zero(access.lanes)];
  bool is_uniform = true;
  for_each_bit(access.lanes, [&](u32 lane) {
    is_uniform &= access.addresses[lane] == first;
    footprint.lanes_past_end |= u64{access.addresses[lane] + access.bytes > declared_} << lane;
  });
  if (is_uniform && access.bytes <= 8) footprint.flag = low_word(first);
  footprint.lines = lines_of(access, size_);
  footprint.key = key;
  return insert(std::move(footprint));
}

Footprint& Footprints::insert(Footprint footprint) {
  footprint.successor = nullptr;
  footprint.id = size();
  footprint.rivals.clear();
  Footprint& added = all_.emplace_back(std::move(footprint));
  by_key_[added.key] = &added;
  std::vector<u32> overlapping;
  for (const Direction direction : {Direction::load, Direction::store, Direction::atomic}) {
    if (direction == added.direction && direction != Direction::store) continue;
    for (const Line& line : added.lines) {
      for (const Use& use : uses_[static_cast<std::size_t>(direction)][line.index]) {
        if ((use.bytes & line.bytes) != 0) overlapping.push_back(use.id);
      }
    }
  }
  std::ranges::sort(overlapping);
  overlapping.erase(std::ranges::unique(overlapping).begin(), overlapping.end());
  for (const u32 id : overlapping) {
    if (can_overtake(added, all_[id])) added.rivals.push_back(id);
    if (can_overtake(all_[id], added)) all_[id].rivals.push_back(added.id);
  }
  for (const Line& line : added.lines)
    uses_[static_cast<std::size_t>(added.direction)][line.index].push_back({added.id, line.bytes});
  entries_ += 16 + 4 * added.lines.size() + overlapping.size();
  return added;
}

void Footprints::keep(const std::vector<u32>& ids) {
  std::deque<Footprint> old = std::exchange(all_, {});
  last_of_wave_ = {};
  by_key_.clear();
  for (auto& lines : uses_) lines.assign(size_ / 64 + 1, {});
  entries_ = 0;
  for (const u32 id : ids) insert(std::move(old[id]));
}

std::vector<Line> overlap(const Footprint& one, const Footprint& other) {
  std::vector<Line> both;
  for (const Line& line : one.lines) {
    const auto found = std::ranges::lower_bound(other.lines, line.index, {}, &Line::index);
    if (found != other.lines.end() && found->index == line.index && (found->bytes & line.bytes) != 0)
      both.push_back({line.index, found->bytes & line.bytes});
  }
  return both;
}

}  // namespace gfxsim::check
