// Ranges of addresses that a program reserves, and the memory that it maps into them.
#pragma once

#include "sim/hip/runtime/memory.h"

namespace gfxsim::hip {

/// The ranges are the host's own addresses, so that its page tables do the mapping. Its functions throw
/// `Failure`.
class VirtualMemory {
 public:
  static constexpr u64 kGranule = kPageBytes;

  /// `undefined` may be null.
  VirtualMemory(Memory& memory, check::UndefinedMemory* undefined) : memory_(memory), undefined_(undefined) {}

  void* reserve(u64 size, u64 alignment);
  void free_addresses(const void* start, u64 size);

  Handle create(const PhysicalProperties& properties, u64 size);
  const PhysicalProperties& properties_of(Handle handle) { return physical_.at(handle).properties; }
  /// For the memory that is mapped there.
  Handle retain(const void* pointer);
  void release(Handle handle);

  void map(void* start, u64 size, Handle handle);
  void unmap(const void* start, u64 size);
  void set_access(const void* start, u64 size, u32 gpu, unsigned rights);
  unsigned access(const void* pointer, u32 gpu);

 private:
  struct Physical {
    PhysicalProperties properties;
    void* pages;
    u64 size;
    u64 retains = 1;
    u64 mappings = 0;
    bool was_mapped = false;
  };

  struct Mapping {
    u64 size;
    Handle physical;
    std::map<u32, unsigned> rights;  // by GPU
  };
  using Mappings = std::map<u64, Mapping>;  // by address

  struct Range {
    u64 start;
    u64 size;
    std::string name;
    std::shared_ptr<Reservation> addresses;
    Mappings mappings;
  };

  Range& range_of(const void* start, u64 size);
  Mapping& mapping_of(const void* pointer);
  static std::ranges::subrange<Mappings::iterator> whole_mappings(Range& range, const void* start, u64 size);
  void free_if_unused(Handle handle);
  void stop_following(const Range& range);
  void show_to_kernels(const Range& range);

  Memory& memory_;
  check::UndefinedMemory* undefined_;
  Handles<Physical> physical_{"allocation handle", Error::invalid_value};
  std::map<u64, Range> ranges_;  // by address
};

}  // namespace gfxsim::hip
