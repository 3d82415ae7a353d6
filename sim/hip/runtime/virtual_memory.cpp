#include "sim/hip/runtime/virtual_memory.h"

#include <sys/mman.h>

#include <cstring>

#include "sim/engine/initial_state.h"
#include "sim/hip/runtime/program_checks.h"
#include "sim/support/errors.h"

namespace gfxsim::hip {

void* VirtualMemory::reserve(u64 size, u64 alignment) try {
  // It keeps a wild access out of the next range, and makes the reservation a mapping of its own.
  constexpr u64 kMargin = 1 << 24;
  constexpr u64 kMostBytes = u64{1} << 46;
  require(size != 0 && size % kGranule == 0 && std::popcount(alignment) <= 1,
          "the size is no multiple of the granularity, or the alignment is no power of 2",
          Error::out_of_memory);
  require(size < kMostBytes && alignment < kMostBytes, "there are not so many addresses",
          Error::out_of_memory);
  alignment = std::max(alignment, kGranule);
  auto addresses = std::make_shared<Reservation>(size + alignment + 2 * kMargin);
  const u64 start = round_up(address_of(addresses->data()) + kMargin, alignment);
  ranges_[start] = {start, size, memory_.next_name(), std::move(addresses)};
  constexpr u64 kMostFollowedBytes = u64{1} << 38;
  if (undefined_ != nullptr && size <= kMostFollowedBytes)
    undefined_->add({ranges_[start].name, start, size}, false);
  return pointer_to(start);
} catch (const InputError& error) {
  throw Failure(Error::out_of_memory, error.what());
}

void VirtualMemory::free_addresses(const void* start, u64 size) {
  const Range& range = range_of(start, size);
  require(range.size == size, "it is only a part of the reserved range");
  require(range.mappings.empty(), "memory is still mapped there");
  stop_following(range);
  ranges_.erase(address_of(start));
}

Handle VirtualMemory::create(const PhysicalProperties& properties, u64 size) {
  require(size != 0 && size % kGranule == 0, "the size is no multiple of the granularity");
  memory_.charge(properties.location.gpu, size);
  void* pages =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) {
    memory_.refund(properties.location.gpu, size);
    throw std::bad_alloc();
  }
  // Pages that can be mapped twice cost memory as soon as they hold garbage.
  constexpr u64 kMostGarbage = 32 << 20;
  std::memset(pages, kUnwrittenByte, std::min(size, kMostGarbage));
  return physical_.add({properties, pages, size});
}

Handle VirtualMemory::retain(const void* pointer) {
  Handle handle = mapping_of(pointer).physical;
  ++physical_.at(handle).retains;
  return handle;
}

void VirtualMemory::release(Handle handle) {
  require(physical_.at(handle).retains != 0, "the handle was released already");
  --physical_.at(handle).retains;
  free_if_unused(handle);
}

void VirtualMemory::free_if_unused(Handle handle) {
  const Physical& physical = physical_.at(handle);
  if (physical.retains + physical.mappings != 0) return;
  munmap(physical.pages, physical.size);
  memory_.refund(physical.properties.location.gpu, physical.size);
  physical_.remove(handle);
}

void VirtualMemory::map(void* start, u64 size, Handle handle) {
  Physical& physical = physical_.at(handle);
  Range& range = range_of(start, size);
  require((address_of(start) | size) % kGranule == 0,
          "the address or the size is no multiple of the granularity");
  require(size <= physical.size, "the allocation is smaller than that");
  const auto after = range.mappings.lower_bound(address_of(start) + size);
  require(after == range.mappings.begin() ||
              std::prev(after)->first + std::prev(after)->second.size <= address_of(start),
          "memory is mapped there already");
  // With an old size of 0, the same pages appear a second time.
  if (mremap(physical.pages, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED)
    throw std::bad_alloc();
  range.mappings[address_of(start)] = {size, handle};
  ++physical.mappings;
  if (!std::exchange(physical.was_mapped, true)) return;
  for (const auto& [address, each] : ranges_) stop_following(each);
}

void VirtualMemory::unmap(const void* start, u64 size) {
  Range& range = range_of(start, size);
  const auto mappings = whole_mappings(range, start, size);
  if (memory_.checks != nullptr) memory_.checks->release(address_of(start), size);
  stop_following(range);
  // A kernel that is still running may touch them, so the addresses get other pages, and not none.
  if (mmap(const_cast<void*>(start), size, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED)
    throw std::bad_alloc();
  for (const auto& [address, mapping] : mappings) {
    --physical_.at(mapping.physical).mappings;
    free_if_unused(mapping.physical);
  }
  range.mappings.erase(mappings.begin(), mappings.end());
  show_to_kernels(range);
}

void VirtualMemory::set_access(const void* start, u64 size, u32 gpu, unsigned rights) {
  require(rights <= 1 || rights == kReadWrite, "there is no such flag");
  Range& range = range_of(start, size);
  for (auto& [address, mapping] : whole_mappings(range, start, size)) mapping.rights[gpu] = rights;
  show_to_kernels(range);
}

unsigned VirtualMemory::access(const void* pointer, u32 gpu) { return mapping_of(pointer).rights[gpu]; }

VirtualMemory::Range& VirtualMemory::range_of(const void* start, u64 size) {
  const auto after = ranges_.upper_bound(address_of(start));
  Range* range = after == ranges_.begin() ? nullptr : &std::prev(after)->second;
  require(range != nullptr && size != 0 && size <= range->size &&
              address_of(start) - range->start <= range->size - size,
          "the addresses are not within one reserved range");
  return *range;
}

VirtualMemory::Mapping& VirtualMemory::mapping_of(const void* pointer) {
  Mappings& mappings = range_of(pointer, 1).mappings;
  auto found = mappings.upper_bound(address_of(pointer));
  require(found != mappings.begin(), "nothing is mapped there");
  --found;
  require(address_of(pointer) - found->first < found->second.size, "nothing is mapped there");
  return found->second;
}

std::ranges::subrange<VirtualMemory::Mappings::iterator> VirtualMemory::whole_mappings(Range& range,
                                                                                       const void* start,
                                                                                       u64 size) {
  const u64 end = address_of(start) + size;
  const std::ranges::subrange mappings(range.mappings.lower_bound(address_of(start)),
                                       range.mappings.lower_bound(end));
  u64 next = address_of(start);
  for (const auto& [address, mapping] : mappings) next += address == next ? mapping.size : 0;
  require(next == end, "the addresses are not those of whole mappings, with no gap");
  return mappings;
}

/// Unwritten bytes are followed only in a range that grows from its start, by memory that is new.
void VirtualMemory::stop_following(const Range& range) {
  if (undefined_ != nullptr) undefined_->remove(range.start);
}

/// Neighbours with the same rights become one allocation, since an access or a copy may span them.
void VirtualMemory::show_to_kernels(const Range& range) {
  struct Run {
    u64 start, size;
    unsigned rights;
    u32 gpu;
  };
  std::vector<Run> runs;
  for (const auto& [address, mapping] : range.mappings) {
    unsigned rights = 0;
    for (const auto& [gpu, each] : mapping.rights) rights |= each;
    if (!runs.empty() && runs.back().start + runs.back().size == address && runs.back().rights == rights) {
      runs.back().size += mapping.size;
    } else if (rights != 0) {
      runs.push_back(
          {address, mapping.size, rights, static_cast<u32>(properties_of(mapping.physical).location.gpu)});
    }
  }
  std::vector<std::shared_ptr<Allocation>> allocations;
  std::vector<Memory::Block> blocks;
  for (const Run& run : runs) {
    if (run.start != range.start) stop_following(range);
    const auto& allocation = allocations.emplace_back(
        new Allocation(range.name, {static_cast<std::byte*>(pointer_to(run.start)), run.size}),
        [addresses = range.addresses](const Allocation* unused) { delete unused; });
    if (run.rights != kReadWrite) allocation->make_read_only();
    blocks.push_back({.kind = Memory::Kind::mapped, .gpu = run.gpu, .allocation = allocation});
  }
  memory_.device().replace(range.start, range.start + range.size, allocations);
  memory_.list(range.start, range.start + range.size, blocks);
}

}  // namespace gfxsim::hip
