#include "sim/debug/history.h"

#include <algorithm>

namespace gfxsim::debug {
namespace {

/// Values take most of the room, and a chain of instructions is of use without them.
constexpr u64 kMostBytesWithValues = History::kMostBytes / 4;

u64 word_key(isa::Space space, u32 wave, u32 lane, u64 address) {
  const u64 owner = space == isa::Space::scratch ? u64{wave} * isa::kMaxLanes + lane : 0;
  return (address / 4 + (owner << 32)) * 4 + static_cast<u64>(space);
}

}  // namespace

History::History(const Dispatch& dispatch)
    : rules_(dispatch.program()),
      hazard_histories_(dispatch.waves_per_workgroup()),
      registers_(dispatch.waves_per_workgroup(),
                 std::vector<std::vector<RegisterWrite>>(register_id(true, dispatch.shape().vgprs))) {}

void History::enter(isa::Wave& wave, const Block& block) {
  for (const Hazard& hazard : rules_.enter(hazard_histories_[wave.index], block)) hazards_.insert(&hazard);
}

void History::note_read(u32 wave, const isa::RegisterRange& range) {
  for (u32 number = range.first; range.vector && number < range.first + range.count; ++number) {
    const u32 id = register_id(true, number);
    if (id < registers_[wave].size() && !registers_[wave][id].empty())
      registers_[wave][id].back().was_read = true;
  }
}

void History::before(isa::Wave& wave, const isa::Instruction& instruction) {
  records_ = is_whole();
  if (!records_) return;
  const bool ignores_exec = instruction.is(isa::trait::kIgnoresExec);
  events_.push_back({&instruction, wave.index, ignores_exec ? wave.all_lanes() : wave.exec()});
  bytes_ += sizeof(Event);
  for (const isa::RegisterRange& range : instruction.reads) note_read(wave.index, range);
}

void History::on_access(const isa::Wave& wave, const isa::MemoryAccess& access) {
  if (!records_) return;
  std::vector<Access>& accesses = events_.back().accesses;
  const auto index = static_cast<u32>(accesses.size());
  accesses.push_back({access.space,
                      access.direction,
                      access.bytes,
                      access.lanes,
                      access.dropped_lanes,
                      {access.addresses.begin(), access.addresses.end()}});
  bytes_ += sizeof(Access) + access.addresses.size_bytes();
  if (access.direction == isa::Direction::load) return;
  for_each_bit(access.lanes, [&](u32 lane) {
    const u64 start = access.addresses[lane];
    for (u64 offset = 0; offset < start % 4 + access.bytes; offset += 4) {
      const u64 address = start - start % 4 + offset;
      std::vector<MemoryWrite>& writes = words_[word_key(access.space, wave.index, lane, address)];
      bytes_ += writes.empty() ? 80 : sizeof(MemoryWrite) * 2;
      writes.push_back({low_word(events_.size() - 1), index, lane});
    }
  });
}

void History::after(isa::Wave& wave, const isa::Instruction& instruction) {
  if (!records_) return;
  Event& event = events_.back();
  for (const isa::RegisterRange& range : instruction.writes) {
    if (range.vector && instruction.is(isa::trait::kKeepsBits)) note_read(wave.index, range);
    for (u32 number = range.first; number < range.first + range.count; ++number)
      registers_[wave.index][register_id(range.vector, number)].push_back({low_word(events_.size() - 1)});
    bytes_ += range.count * sizeof(RegisterWrite) * 2;
    if (bytes_ > kMostBytesWithValues) continue;
    const std::span<u32> words = words_of(wave, range);
    event.values.insert(event.values.end(), words.begin(), words.end());
    bytes_ += words.size_bytes();
  }
}

std::span<const History::RegisterWrite> History::writes_to(u32 wave, u32 id, EventId before) const {
  if (id >= registers_[wave].size()) return {};
  const std::vector<RegisterWrite>& writes = registers_[wave][id];
  return {writes.begin(), std::ranges::lower_bound(writes, before, {}, &RegisterWrite::event)};
}

std::optional<History::MemoryWrite> History::last_write(isa::Space space, u32 wave, u32 lane, u64 address,
                                                        EventId before) const {
  const auto found = words_.find(word_key(space, wave, lane, address));
  if (found == words_.end()) return std::nullopt;
  const std::vector<MemoryWrite>& writes = found->second;
  for (auto write = std::ranges::lower_bound(writes, before, {}, &MemoryWrite::event);
       write != writes.begin();) {
    --write;
    const Access& access = events_[write->event].accesses[write->access];
    if (address - access.addresses[write->lane] < access.bytes) return *write;
  }
  return std::nullopt;
}

}  // namespace gfxsim::debug
