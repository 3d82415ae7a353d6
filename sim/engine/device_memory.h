// The device's memory: allocations far apart in a 64-bit address space, each filled at once or page by page.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "isa_models/wave.h"

namespace gfxsim {

constexpr u64 kPageBytes = 4096;

/// Writes what an allocation holds from `offset` on. It may be asked for bytes past the end, up to a whole
/// page.
using Filler = std::function<void(u64 offset, std::span<std::byte> bytes)>;

/// Host memory that starts as zeros. Unless it is small, it costs nothing until it is touched.
class Reservation {
 public:
  explicit Reservation(u64 bytes);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  std::byte* data() const { return data_; }
  /// With `kUnwrittenByte`. That costs nothing until it is touched either.
  void fill_with_garbage();

 private:
  u64 bytes_;
  std::byte* data_;
};

class Allocation final : public isa::Pager {
 public:
  /// Without an address, it lies at its own host address.
  Allocation(std::string name, std::optional<u64> address, u64 size);
  /// Memory that the caller owns; without an address, at its own.
  Allocation(std::string name, std::span<std::byte> host, std::optional<u64> address = std::nullopt);

  u64 address() const { return region_.base; }
  std::span<std::byte> bytes() const { return {region_.host, region_.size}; }
  const isa::Region& region() const { return region_; }
  void make_read_only() { region_.writable = false; }
  void make_internal() { region_.is_internal = true; }
  void set_home(isa::Region::Home home) { region_.home = home; }
  /// For the pages that hold these bytes.
  void set_fine_grained(u64 offset, u64 bytes, bool is_fine);

  // What these two are given must outlive the allocation.
  void set_contents(const isa::Contents* contents) { region_.contents = contents; }
  void set_undo_log(isa::Pager& log) { region_.undo_log = &log; }

  /// Tells `watcher` of each access by a kernel, before it is made.
  void watch(isa::Pager& watcher) { region_.pager = &watcher; }

  /// Unless the caller owns the memory.
  void fill_with_garbage() { memory_->fill_with_garbage(); }
  /// Fills it all now, in parallel.
  void fill(const Filler& filler);
  /// Fills each page when it is first touched.
  void fill_on_demand(Filler filler);
  /// Makes sure that these bytes are filled.
  void touch(u64 offset, u64 bytes) override;
  /// The offset and size of each part that has been filled.
  std::vector<std::pair<u64, u64>> filled_parts() const;

 private:
  std::optional<Reservation> memory_;
  isa::Region region_;
  Filler filler_;
  std::unique_ptr<Reservation> page_is_filled_;
  std::mutex filling_;
  std::vector<u64> filled_pages_;
  std::vector<std::atomic<bool>> fine_grained_pages_;
};

class HostServices;

/// For any number of threads. What allocates throws `InputError` if the addresses cannot be had.
class DeviceMemory {
 public:
  /// Chooses the address of an allocation of that size.
  using Placement = std::function<u64(u64 size)>;

  DeviceMemory() = default;
  explicit DeviceMemory(Placement placement) : placement_(std::move(placement)) {}

  /// Its address is not used again for a long time, so that a stale pointer faults.
  Allocation& allocate(std::string name, u64 size);
  /// For what lasts only for a launch. Its address is used again at once.
  Allocation& allocate_briefly(std::string name, u64 size);
  Allocation& allocate_at(std::string name, u64 address, u64 size);
  /// The host and the device see it at the same address.
  Allocation& allocate_on_host(std::string name, u64 size);
  /// Likewise, for memory that the caller owns.
  Allocation& adopt(std::string name, std::span<std::byte> host);
  /// Its address is free at once. Its bytes last for as long as a launch or a copy uses them.
  void release(const Allocation& allocation);
  /// Releases all that start in a range and adds others in one step, so that a running kernel sees no gap.
  void replace(u64 begin, u64 end, std::span<const std::shared_ptr<Allocation>> others);

  /// The allocation that holds the address, if one does.
  Allocation* find(u64 address) const;
  /// As `isa::AddressSpace` finds regions.
  std::shared_ptr<Allocation> nearest(u64 address, isa::AddressSpace::Side side) const;
  Allocation* find_named(std::string_view name) const;
  /// The size of the largest allocation, if any is past the reach of a signed 32-bit offset; otherwise 0.
  u64 largest_huge_size() const;
  /// Made, with its allocations, when it is first asked for.
  HostServices& host_services();

  /// A kernel's thread calls it with an address that is in no allocation, and it may add one.
  std::function<void(u64 address)> on_miss;

 private:
  static constexpr u64 kFirstAddress = u64{1} << 40;

  u64 free_address(const std::string& name, u64 from, u64 size, u64 gap) const;
  Allocation& add(std::shared_ptr<Allocation> allocation);

  Placement placement_;
  mutable std::mutex mutex_;
  std::map<u64, std::shared_ptr<Allocation>> allocations_;  // by address
  std::multiset<u64> huge_sizes_;
  u64 next_address_ = kFirstAddress;
  u64 allocated_ = 0;
  std::once_flag making_host_services_;
  std::shared_ptr<HostServices> host_services_;
};

}  // namespace gfxsim
