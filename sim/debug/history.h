// Everything that one workgroup did, indexed so that the last writer of a register or a byte can be found.
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "sim/check/hazards/hazards.h"
#include "sim/debug/tool.h"

namespace gfxsim::debug {

/// Events are numbered in the order in which they ran.
using EventId = u32;

struct Access {
  isa::Space space;
  isa::Direction direction;
  u32 bytes;
  u64 lanes;
  u64 dropped_lanes;
  std::vector<u64> addresses;
};

struct Event {
  const isa::Instruction* instruction = nullptr;
  u32 wave = 0;
  u64 lanes = 0;  // whose vector registers it wrote
  std::vector<Access> accesses;
  std::vector<u32> values;  // of the registers that it wrote, in order; none in a very long history
};

/// A register of any kind: scalar slots come first.
constexpr u32 register_id(bool vector, u32 number) { return (vector ? isa::slot::kCount : 0) + number; }

class History final : public WorkgroupObserver {
 public:
  struct RegisterWrite {
    EventId event;
    bool was_read = false;
  };
  struct MemoryWrite {
    EventId event;
    u32 access : 24;
    u32 lane : 8;
  };

  explicit History(const Dispatch& dispatch);

  void enter(isa::Wave& wave, const Block& block) override;
  void before(isa::Wave& wave, const isa::Instruction& instruction) override;
  void on_access(const isa::Wave& wave, const isa::MemoryAccess& access) override;
  void after(isa::Wave& wave, const isa::Instruction& instruction) override;

  /// False if the workgroup did more than `kMostBytes` can hold.
  bool is_whole() const { return bytes_ < kMostBytes; }
  const std::deque<Event>& events() const { return events_; }
  const std::set<const Hazard*>& hazards() const { return hazards_; }

  /// The writes before an event, the earliest first.
  std::span<const RegisterWrite> writes_to(u32 wave, u32 id, EventId before) const;
  /// The last write to a byte. Only scratch memory depends on the wave and lane.
  std::optional<MemoryWrite> last_write(isa::Space space, u32 wave, u32 lane, u64 address,
                                        EventId before) const;

  static constexpr u64 kMostBytes = u64{1} << 30;

 private:
  void note_read(u32 wave, const isa::RegisterRange& range);

  HazardRules rules_;
  std::vector<HazardHistory> hazard_histories_;
  std::set<const Hazard*> hazards_;
  std::deque<Event> events_;
  std::vector<std::vector<std::vector<RegisterWrite>>> registers_;  // by wave and id
  std::unordered_map<u64, std::vector<MemoryWrite>> words_;
  u64 bytes_ = 0;
  bool records_ = true;
};

}  // namespace gfxsim::debug
