// The device's memory: allocations far apart in a 64-bit address space, each filled at once or page by page.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "isa_models/wave.h"

namespace gfxsim {

constexpr u64 kPageBytes = 4096;

/// Writes what an allocation holds from `offset` on. It may be asked for bytes past the end, up to a whole
/// page.
using Filler = std::function<void(u64 offset, std::span<std::byte> bytes)>;

/// Host memory that costs nothing until it is touched, and starts as zeros.
class Reservation {
 public:
  explicit Reservation(u64 bytes);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  std::byte* data() const { return data_; }

 private:
  u64 bytes_;
  std::byte* data_;
};

class Allocation final : public isa::Pager {
 public:
  Allocation(std::string name, u64 address, u64 size);

  u64 address() const { return region_.base; }
  std::span<std::byte> bytes() const { return {region_.host, region_.size}; }
  const isa::Region& region() const { return region_; }
  void make_read_only() { region_.writable = false; }

  /// Fills it all now, in parallel.
  void fill(const Filler& filler);
  /// Fills each page when it is first touched.
  void fill_on_demand(Filler filler);
  /// Makes sure that these bytes are filled.
  void touch(u64 offset, u64 bytes) override;
  /// The offset and size of each part that has been filled.
  std::vector<std::pair<u64, u64>> filled_parts() const;

 private:
  Reservation memory_;
  isa::Region region_;
  Filler filler_;
  std::unique_ptr<Reservation> page_is_filled_;
  std::mutex filling_;
  std::vector<u64> filled_pages_;
};

class DeviceMemory {
 public:
  /// Throws `InputError` if the host cannot reserve the addresses.
  Allocation& allocate(std::string name, u64 size);
  void release(const Allocation& allocation);
  /// Sorted by address.
  std::vector<isa::Region> regions() const;

 private:
  std::vector<std::unique_ptr<Allocation>> allocations_;
  u64 next_address_ = u64{1} << 40;
};

/// The most that may be filled: half of the host's memory.
u64 memory_limit();

}  // namespace gfxsim
