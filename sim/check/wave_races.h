// Finds accesses by two waves of one workgroup to the same global bytes that no barrier and no flag orders.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include "sim/check/global_accesses.h"

namespace gfxsim::check {

class ShadowExecution;

class WaveRaces {
 public:
  /// `shadow` may be null.
  WaveRaces(const LaunchContext& launch, Clocks& clocks, ShadowExecution* shadow, Log& log);

  /// Before the bytes move. The ranges are the access's, in writable memory.
  void access(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access,
              std::span<const AccessBatch::Range> ranges);
  bool has_stores_to_judge() const { return !stores_.empty(); }
  /// After the instruction. A store is harmless where it leaves the bytes as they were.
  void judge_stores();
  /// Before a wave signals a barrier.
  void signal(u32 wave);

 private:
  struct Access {
    const Op* op;
    u32 time;  // as its wave counts
    u8 wave;
    isa::Direction direction;
  };

  struct Run {
    Access access;
    u64 begin;
    u32 bytes;
    u32 lane;
  };

  /// Of the 64 bytes of a line.
  struct Use {
    Access access;
    u64 bytes;
  };
  using Uses = llvm::SmallVector<Use, 2>;

  /// An allocation. In most, waves only share what they load, so its accesses are kept in a plain list until
  /// two waves are seen to share bytes that one of them writes.
  struct Buffer {
    const isa::Region* region = nullptr;
    bool is_written = false;
    bool is_contested = false;
    Fifo<Run> runs;
  };

  /// For each pair of a line's bytes: which wave has used it, and how.
  using Owners = std::array<u8, 32>;

  enum class Order : u8 { none, pending, complete };

  Buffer& buffer_at(u64 address);
  bool claim(const Run& run);
  bool stays_uncontested(Buffer& buffer, const Run& run);
  Uses& uses_of(u64 line, const Access& access);
  Order order(const Access& earlier, u32 wave);
  bool is_known_to_all(const Access& access);
  bool synchronises(const Access& earlier, const Access& later, u64 address);
  void load(const Run& run, const isa::MemoryAccess& access);
  void write(const Run& run, u64 line, u64 bytes, u64 changed);
  static void remember(Uses& uses, const Access& access, u64 bytes);
  Sighting describe(const Access& earlier, const Run& later, u64 address);
  void report(const Access& earlier, const Run& later, u64 address);

  const LaunchContext& launch_;
  Clocks& clocks_;
  ShadowExecution* shadow_;
  Log& log_;
  /// A workgroup's waves may then have different first-level caches.
  bool needs_waits_;
  std::deque<Buffer> buffers_;
  Buffer* last_buffer_ = nullptr;
  llvm::DenseMap<u64, Owners> owners_;  // by line
  llvm::DenseMap<u64, Uses> lines_;
  std::vector<StoresInFlight> pending_;  // by wave

  // Of the running instruction.
  std::vector<Run> stores_;
  std::vector<std::byte> before_;
};

}  // namespace gfxsim::check
