// The state of one wave, and what it can reach outside itself.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <span>
#include <string>

#include "isa_models/types.h"

namespace gfxsim::isa {

constexpr u32 kMaxLanes = 64;

/// Indexes into `Wave::sgpr`. The first 128 are the hardware's own numbers.
namespace slot {
constexpr u32 kSgprCount = 106;
constexpr u32 kVcc = 106;
constexpr u32 kTtmp = 108;
constexpr u32 kM0 = 124;
constexpr u32 kExec = 126;
constexpr u32 kScc = 128;
constexpr u32 kFlatScratch = 130;
constexpr u32 kXnackMask = 132;
constexpr u32 kZero = 144;      // 16 zeros: what `null` reads
constexpr u32 kDiscard = 160;   // 16 words: what `null` writes
constexpr u32 kStaging = 176;   // constants and intermediate results of one instruction
constexpr u32 kIntegers = 208;  // pairs that always hold `kLeastInteger` to `kMostInteger`
constexpr i32 kLeastInteger = -16;
constexpr i32 kMostInteger = 64;
constexpr u32 kCount = kIntegers + 2 * (kMostInteger - kLeastInteger + 1);

constexpr std::array<u32, kCount> kInitialValues = [] {
  std::array<u32, kCount> values{};
  for (i64 value = kLeastInteger, at = kIntegers; value <= kMostInteger; ++value) {
    values[at++] = low_word(value);
    values[at++] = high_word(value);
  }
  return values;
}();
}  // namespace slot

/// Rows before v0 that hold the intermediate values of one instruction.
constexpr u32 kStagingRows = 48;
/// Bytes for each host thread; workspace.h says what they hold.
constexpr u32 kMatrixWorkspaceBytes = 384 * 1024;

/// Fields of the MODE register.
namespace mode {
constexpr u32 kRound = 0;     // 2 bits for f32, then 2 for f16 and f64
constexpr u32 kDenormal = 4;  // likewise; bit 0 keeps inputs, bit 1 results
constexpr u32 kDx10Clamp = 8;
constexpr u32 kIeee = 9;
constexpr u32 kVgprBanks = 12;  // 2 bits each: destination, source 0, 1 and 2
constexpr u32 kFp16Overflow = 23;
constexpr u32 kMultiGroupReplay = 25;
constexpr u32 kGprIndexing = 27;
constexpr u32 kSkipsVectors = 28;  // on the targets with GPR indexing
}  // namespace mode

/// Where flat addresses reach LDS and scratch memory.
namespace aperture {
constexpr u64 kShared = u64{1} << 48;
constexpr u64 kPrivate = u64{1} << 58;
constexpr u32 kPrivateLaneShift = 52;  // with wide addresses, the lane is part of a private address
/// The base of the buffer descriptor through which older targets reach scratch memory.
constexpr u64 kScratchBuffer = u64{0xf000} << 32;
}  // namespace aperture

/// Fills the pages of a region on first touch.
class Pager {
 public:
  virtual ~Pager() = default;
  virtual void touch(u64 offset, u64 bytes) = 0;
};

/// The tensors in a region, where they are known.
class Contents {
 public:
  virtual ~Contents() = default;
  /// Whether each of these bytes belongs to one.
  virtual bool holds(u64 offset, u64 bytes) const = 0;
  /// Such as "y[3, 5]". The byte may lie outside them all.
  virtual std::string describe(i64 offset) const = 0;
};

/// One allocation of device memory.
struct Region {
  /// The host reaches all but the device's own through plain pointers.
  enum class Home : u8 { device, pinned, managed };

  std::string name;
  u64 base = 0;
  u64 size = 0;
  u64 readable_size = 0;  // as on hardware, loads do not fault before the end of the last page
  std::byte* host = nullptr;
  Pager* pager = nullptr;
  bool writable = true;
  bool is_internal = false;  // the simulator's own, such as the mailbox of printf
  Home home = Home::device;
  const std::atomic<bool>* fine_grained_pages = nullptr;  // null if none is
  const Contents* contents = nullptr;
  /// Told of each write before it is made.
  Pager* undo_log = nullptr;
  /// Where the host's last page ends before the device's, loads up to this size read zeros.
  u64 padded_size = 0;

  /// Such as "byte 12 of d", or "d[0, 3]".
  std::string describe(u64 offset) const {
    return contents != nullptr ? contents->describe(static_cast<i64>(offset))
                               : "byte " + std::to_string(offset) + " of " + name;
  }

  /// Whether the byte is kept coherent with the host while a kernel runs.
  bool is_fine_grained(u64 address) const {
    return fine_grained_pages != nullptr && address - base < size &&
           fine_grained_pages[(address >> 12) - (base >> 12)];
  }
};

/// The regions that a launch can reach. Finding one costs the same however many there are, on any thread.
class AddressSpace {
 public:
  virtual ~AddressSpace() = default;

  /// The last that starts at or before the address. Null if none does.
  const Region* region_before(u64 address) const {
    // Allocations mostly lie 16 MiB or more apart.
    std::atomic<const Region*>& recent = recent_[(address >> 24) * 0x9e3779b97f4a7c15 >> 56];
    const Region* region = recent.load(std::memory_order_acquire);
    if (region != nullptr && address - region->base < region->size) [[likely]]
      return region;
    region = look_up(address, Side::before);
    recent.store(region, std::memory_order_release);
    return region;
  }
  const Region* region_after(u64 address) const { return look_up(address, Side::after); }

  enum class Side : u8 { before, after };

 private:
  /// What it gives must last as long as this does.
  virtual const Region* look_up(u64 address, Side side) const = 0;

  mutable std::array<std::atomic<const Region*>, 256> recent_{};
};

enum class Space : u8 { global, lds, scratch };
enum class Direction : u8 { load, store, atomic };

/// What one instruction does to one space. Scalar and tensor accesses use a single lane.
struct MemoryAccess {
  Space space;
  Direction direction;
  u32 bytes;                       // for each lane
  u64 lanes;                       // those that take effect
  u64 dropped_lanes;               // those that a range check drops
  std::span<const u64> addresses;  // by lane; within LDS or the lane's scratch, an offset
};

struct Wave;

class AccessListener {
 public:
  virtual ~AccessListener() = default;
  virtual void on_access(const Wave& wave, const MemoryAccess& access) = 0;
};

/// Barrier numbers, as the instructions give them. 1 to 16 are named barriers.
constexpr i32 kWorkgroupBarrier = -1;
constexpr i32 kClusterBarrier = -3;
constexpr i32 kNamedBarriers = 16;
/// What a wave waits at in the global wave sync unit. No instruction can give this number.
constexpr i32 kGlobalSync = -0x10000;

/// The operations of the global wave sync unit, whose resources are barriers or semaphores.
enum class SyncOperation : u8 { initialize, barrier, acquire, release, release_all };
constexpr u32 kSyncResources = 64;

constexpr bool is_blocking(SyncOperation operation) {
  return operation == SyncOperation::barrier || operation == SyncOperation::acquire;
}

struct BarrierState {
  u32 members = 0;
  u32 signalled = 0;
};

/// The barriers of a workgroup, which the engine keeps.
class Barriers {
 public:
  virtual ~Barriers() = default;
  /// Returns whether this is the first signal since the barrier last completed, or SCC if it has no effect.
  virtual bool signal(const Wave& wave, i32 barrier) = 0;
  virtual void set_members(i32 barrier, u32 members) = 0;
  /// Forgets the signals so far, and sets the member count unless it is 0.
  virtual void initialize(i32 barrier, u32 members) = 0;
  virtual void join(const Wave& wave, i32 barrier) = 0;
  /// Returns whether the wave was the last member of the named barrier that it had joined.
  virtual bool leave(const Wave& wave) = 0;
  virtual BarrierState state(i32 barrier) = 0;

  /// Throws `Fault` if the launch has no such resource.
  virtual void synchronize(const Wave& wave, SyncOperation operation, u32 resource, u32 value) = 0;
  /// Which of the launch's operations of global wave sync last let the wave go on, counting from 0.
  virtual u64 releaser_of(const Wave& wave) const = 0;
};

enum class WaveStatus : u8 {
  running,
  waiting,  // at `Wave::barrier`
  polling,  // reads the same global address again and again, so another workgroup should run
  ended,
};

struct Wave {
  u32* vgpr = nullptr;  // [row][lane]: the staging rows, then the registers
  u32 lanes = 0;
  u32 mode = 0;
  u64 pc = 0;
  WaveStatus status = WaveStatus::running;
  i32 barrier = 0;
  std::array<u32, slot::kCount> sgpr = slot::kInitialValues;

  u32 index = 0;             // within the workgroup
  u32 workgroup_number = 0;  // in dispatch order, which stands in for the hardware's placement
  u32 chiplet = 0;           // workgroups go to each in turn
  u32 cluster_state = 0;     // the IB_STS2 register
  u32 named_barriers = 0;    // how many its workgroup was given
  u64 instructions = 0;      // executed so far, which is also the wave's clock

  const AddressSpace* memory = nullptr;
  std::span<std::byte> lds;
  std::byte* scratch = nullptr;  // [lane][scratch_bytes]
  u32 scratch_bytes = 0;
  std::byte* matrix_workspace = nullptr;
  Barriers* barriers = nullptr;
  AccessListener* listener = nullptr;

  std::array<u64, 4> polled_addresses{};
  u32 next_polled = 0;
  u32 repeated_polls = 0;
  alignas(16) std::array<std::byte, 16> dropped_stores{};

  u64 pair(u32 first) const { return join_words(sgpr[first], sgpr[first + 1]); }
  void set_pair(u32 first, u64 value) {
    sgpr[first] = low_word(value);
    sgpr[first + 1] = high_word(value);
  }
  u64 all_lanes() const { return low_bits(lanes); }
  u64 lane_mask(u32 first) const { return lanes == 32 ? sgpr[first] : pair(first); }
  u64 exec() const { return lane_mask(slot::kExec); }

  /// The lanes of a vector register. Accumulation registers follow the others.
  std::span<u32> reg(u32 number) const { return {vgpr + std::size_t{kStagingRows + number} * lanes, lanes}; }

  /// Notes a read that can see other workgroups' stores. Repeats give up the wave's turn.
  void note_poll(u64 address) {
    for (const u64 earlier : polled_addresses) {
      if (earlier != address) continue;
      if (++repeated_polls % 4 == 0) status = WaveStatus::polling;
      return;
    }
    polled_addresses[next_polled++ % polled_addresses.size()] = address;
  }
};

}  // namespace gfxsim::isa
