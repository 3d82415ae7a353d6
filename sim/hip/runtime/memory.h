// The memory that a program has allocated or registered, and the checks on the pointers that it passes.
#pragma once

#include "sim/hip/runtime/call_site.h"
#include "sim/hip/runtime/handles.h"
#include "sim/runtime/command.h"

namespace gfxsim::hip {

class ProgramChecks;

/// What is freed goes back to the host at once, so a pool only keeps accounts.
struct Pool {
  u32 gpu = 0;
  u64 most_bytes = 0;  // 0 for no limit
  u64 used = 0;
  u64 peak_used = 0;
  u64 peak_reserved = 0;
  u64 release_threshold = 0;
  std::array<int, 3> reuse_policies = {1, 1, 1};
  std::map<u32, unsigned> rights;  // by GPU
};

/// Kernels can reach an allocation for as long as there is a lease on it.
using Lease = std::shared_ptr<const void>;

/// For any number of threads, since a lease may end on the device's. Its functions throw `Failure`.
class Memory {
 public:
  enum class Kind : u8 { device, of_graph, mapped, code, pinned, managed, registered };

  struct Block {
    Kind kind;
    u32 gpu = 0;
    unsigned flags = 0;
    std::shared_ptr<Pool> pool;
    std::shared_ptr<Allocation> allocation;
    // A graph's memory keeps its address from launch to launch, and is allocated while the block has a lease.
    std::weak_ptr<const void> graph_lease;
    Lease own_lease;
    bool is_fine_grained = false;  // when it is made
    // Under --check, for what the program has to free.
    CallSite call;
    u64 number = 0;

    bool is_on_device() const { return kind < Kind::pinned; }
  };

  /// Where an address lies, also in memory that was freed lately.
  struct Place {
    std::string buffer;
    u64 offset;
    bool is_freed = false;
  };

  Memory(DeviceMemory& device, u32 gpus) : device_(device), used_(gpus) {}

  /// It is told of every block. Null without --check.
  ProgramChecks* checks = nullptr;

  DeviceMemory& device() { return device_; }
  /// Of each GPU.
  u64 capacity() const;
  u64 available(u32 gpu) const;
  void charge(u32 gpu, u64 size);
  void refund(u32 gpu, u64 size);

  /// It holds garbage. Without a name, it gets the next number.
  void* allocate(Block block, u64 size, std::string name = "");
  /// The program can no longer name it. The lease lets work that is under way finish.
  Lease free(const void* start);
  void register_host(Block block, void* start, u64 size);
  Lease unregister_host(const void* start);
  /// Frees what the GPU has, but for the blocks that start at `kept`.
  void reset(u32 gpu, const std::set<const void*>& kept);
  std::string next_name();

  /// The lease points at the memory, which is not yet allocated.
  Lease reserve_for_graph(u32 gpu, u64 size);
  void allocate_for_graph(const Lease& lease, bool may_be_allocated);
  Lease graph_lease(const void* start) const;

  /// For mappings and code, which others put on the device. These take the place of those in the range.
  void list(u64 begin, u64 end, const std::vector<Block>& blocks);

  /// The block that holds the address.
  std::optional<Block> find(const void* pointer) const;
  /// Likewise, and fails if there is none.
  Block at(const void* pointer, Error otherwise = Error::invalid_value) const;
  std::optional<Place> place_of(u64 address) const;
  /// What this process has allocated and not freed, the oldest first.
  std::vector<Block> unfreed() const;
  void after_fork_in_child() { made_by_parent_ = made_; }
  /// Where the host reaches these bytes, which must lie in one block.
  runtime::Rows in_block(const void* pointer, u64 size, bool is_written = false) const;
  /// Likewise, or else in the program's pageable memory, which has no owner.
  runtime::Rows anywhere(const void* pointer, u64 size, bool is_written = false) const;

 private:
  std::string why_unknown(const void* pointer) const;
  [[noreturn]] void fail_for_bytes(const void* pointer) const;
  void add(Block block, u64 address);
  Lease remove(Block block);

  DeviceMemory& device_;
  mutable std::recursive_mutex mutex_;
  std::map<u64, Block> blocks_;
  std::map<u64, std::pair<u64, std::string>> freed_;  // the size and name of recent ones, by address
  std::vector<u64> used_;                             // by GPU
  u64 made_ = 0;
  u64 made_by_parent_ = 0;
};

}  // namespace gfxsim::hip
