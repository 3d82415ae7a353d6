// Finds LDS accesses that clash with one that no barrier and no wait has put before them.
#pragma once

#include "sim/check/footprints.h"
#include "sim/check/in_flight.h"

namespace gfxsim::check {

class ShadowExecution;

class LdsRaces {
 public:
  LdsRaces(const isa::Target& target, Footprints& footprints, Clocks& clocks,
           std::span<PendingReads> pending_reads, Log& log);

  /// Before the bytes move.
  Footprint& access(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access,
                    const InFlight& in_flight);
  bool has_stores_to_judge() const { return !contested_.empty(); }
  /// After the instruction. A store that raced is harmless if it left the bytes as they were.
  void judge_stores(const isa::Wave& wave, const Op& op, ShadowExecution* shadow);

 private:
  /// A footprint's latest access, which is over for a wave whose clock has `number` at `count`.
  struct Latest {
    u32 number = 0;
    u32 count = 0;
  };

  struct Detail {
    const Op* op = nullptr;
    u64 also_stored_by = 0;  // the waves that stored the same values
  };

  struct Clash {
    u32 rival;
    u32 number;
    const Op* op;
    std::optional<u32> lane;
    std::vector<Line> lines;
  };

  /// A store that raced, and what the bytes held before it.
  struct Contested {
    u32 footprint;
    Clash clash;
    std::string wait;
    std::vector<std::byte> before;
  };

  void note_write(Latest write);
  bool knows_all_writes(u32 wave);
  void examine(const isa::Wave& wave, const Op& op, const Footprint& footprint,
               const isa::MemoryAccess& access, const InFlight& in_flight);
  bool waits_for_use(const Op& op, const Footprint& store, const Clash& clash);
  void report(Log& log, const Op& op, const Footprint& footprint, const Clash& clash,
              const std::string& own_wait);
  Sighting describe(const Op& op, const Footprint& footprint, const Clash& clash) const;
  u64 interval(u32 wave) const;
  void make_room(u32 waves);

  const isa::Target& target_;
  Footprints& footprints_;
  Clocks& clocks_;
  std::span<PendingReads> pending_reads_;  // by wave
  Log& log_;
  std::vector<Latest> latest_;  // by footprint
  std::vector<Detail> details_;
  std::vector<Contested> contested_;
  std::vector<Latest> last_writes_;  // of each wave and queue
  u64 informed_waves_ = 0;
};

}  // namespace gfxsim::check
