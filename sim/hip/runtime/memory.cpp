#include "sim/hip/runtime/memory.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/hip/runtime/program_checks.h"
#include "sim/support/errors.h"
#include "sim/support/host_limits.h"

namespace gfxsim::hip {
namespace {

constexpr std::size_t kMostRemembered = 1 << 16;

bool is_mapped(u64 address, u64 size) {
  static const auto page = static_cast<u64>(getpagesize());
  return address + size >= address &&
         msync(pointer_to(address / page * page), size + address % page, MS_ASYNC) == 0;
}

}  // namespace

u64 Memory::capacity() const { return memory_limit() / used_.size(); }

u64 Memory::available(u32 gpu) const {
  const std::scoped_lock lock(mutex_);
  return capacity() - used_[gpu];
}

void Memory::charge(u32 gpu, u64 size) {
  const std::scoped_lock lock(mutex_);
  if (size > available(gpu)) {
    throw Failure(Error::out_of_memory,
                  fmt::format("{} bytes are asked for, and {} are free of {}, the device's part of {}", size,
                              available(gpu), capacity(), describe_memory_limit()));
  }
  used_[gpu] += size;
}

void Memory::refund(u32 gpu, u64 size) {
  const std::scoped_lock lock(mutex_);
  used_[gpu] -= size;
}

std::string Memory::next_name() {
  const std::scoped_lock lock(mutex_);
  return fmt::format("buffer {}", ++made_);
}

void* Memory::allocate(Block block, u64 size, std::string name) {
  if (size == 0) return nullptr;
  const std::scoped_lock lock(mutex_);
  Pool* pool = block.pool.get();
  require(pool == nullptr || pool->most_bytes == 0 || size <= pool->most_bytes - pool->used,
          "the pool would be larger than its maxSize", Error::out_of_memory);
  charge(block.gpu, size);
  if (name.empty()) {
    name = next_name();
    block.number = made_;
    if (checks != nullptr && block.kind != Kind::of_graph) block.call = current_call();
  }
  Allocation* made = nullptr;
  try {
    made = block.is_on_device() ? &device_.allocate(std::move(name), size)
                                : &device_.allocate_on_host(std::move(name), size);
    made->fill_with_garbage();
  } catch (const InputError& error) {
    if (made != nullptr) device_.release(*made);
    refund(block.gpu, size);
    throw Failure(Error::out_of_memory, error.what());
  }
  if (pool != nullptr) {
    pool->used += size;
    pool->peak_used = std::max(pool->peak_used, pool->used);
    pool->peak_reserved = std::max(pool->peak_reserved, pool->used);
  }
  add(std::move(block), made->address());
  return pointer_to(made->address());
}

void Memory::add(Block block, u64 address) {
  using Home = isa::Region::Home;
  Allocation& allocation = *(block.allocation = device_.nearest(address, isa::AddressSpace::Side::before));
  if (!block.is_on_device()) allocation.set_home(block.kind == Kind::managed ? Home::managed : Home::pinned);
  if (block.is_fine_grained || block.kind == Kind::managed)
    allocation.set_fine_grained(0, allocation.bytes().size(), true);
  const Block& added = blocks_[address] = std::move(block);
  if (checks != nullptr) checks->add(added);
}

Lease Memory::remove(Block block) {
  const isa::Region& region = block.allocation->region();
  if (block.kind != Kind::registered) {
    refund(block.gpu, region.size);
    if (block.pool) block.pool->used -= region.size;
    if (freed_.size() == kMostRemembered) freed_.erase(freed_.begin());
    freed_[region.base] = {region.size, region.name};
  }
  blocks_.erase(region.base);
  return {pointer_to(region.base), [this, allocation = std::move(block.allocation)](const void*) {
            if (checks != nullptr) checks->forget(allocation->address(), allocation->bytes().size());
            device_.release(*allocation);
          }};
}

Lease Memory::free(const void* start) {
  const std::scoped_lock lock(mutex_);
  const Block block = at(start);
  const isa::Region& region = block.allocation->region();
  if (region.base != address_of(start)) {
    throw Failure(Error::invalid_value, fmt::format("{} is byte {} of {}, and not the start of an allocation",
                                                    start, address_of(start) - region.base, region.name));
  }
  require(block.kind != Kind::registered && block.kind != Kind::mapped && block.kind != Kind::code,
          "the memory was registered, mapped or loaded, and not allocated");
  if (block.kind != Kind::of_graph) return remove(block);
  require(block.own_lease != nullptr, "no graph has allocated the memory since it was last freed");
  return std::move(blocks_.at(region.base).own_lease);
}

void Memory::register_host(Block block, void* start, u64 size) {
  require(size != 0 && is_mapped(address_of(start), size), "the range is empty, or not the program's memory");
  const std::scoped_lock lock(mutex_);
  try {
    device_.adopt(next_name(), {static_cast<std::byte*>(start), size});
  } catch (const InputError& error) {
    throw Failure(Error::already_registered, error.what());
  }
  add(std::move(block), address_of(start));
}

Lease Memory::unregister_host(const void* start) {
  const std::scoped_lock lock(mutex_);
  const auto found = blocks_.find(address_of(start));
  if (found == blocks_.end() || found->second.kind != Kind::registered)
    throw Failure(Error::not_registered, fmt::format("no registered memory starts at {}", start));
  return remove(found->second);
}

void Memory::reset(u32 gpu, const std::set<const void*>& kept) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [address, block] : std::map(blocks_)) {
    if (block.gpu != gpu || block.kind == Kind::mapped || block.kind == Kind::code) continue;
    if (block.kind == Kind::of_graph) {
      blocks_.at(address).own_lease.reset();
    } else if (!kept.contains(pointer_to(address))) {
      remove(block);
    }
  }
}

Lease Memory::reserve_for_graph(u32 gpu, u64 size) {
  const std::scoped_lock lock(mutex_);
  Lease lease(allocate({Kind::of_graph, gpu}, size), [this](const void* start) {
    const std::scoped_lock ended(mutex_);
    remove(at(start));
  });
  blocks_.at(address_of(lease.get())).graph_lease = lease;
  return lease;
}

void Memory::allocate_for_graph(const Lease& lease, bool may_be_allocated) {
  const std::scoped_lock lock(mutex_);
  Lease& own = blocks_.at(address_of(lease.get())).own_lease;
  require(!own || may_be_allocated, "what the graph's last launch allocated has not been freed");
  own = lease;
}

Lease Memory::graph_lease(const void* start) const {
  Lease lease = at(start).graph_lease.lock();
  require(lease.get() == start, "a graph can free only what a graph allocated");
  return lease;
}

void Memory::list(u64 begin, u64 end, const std::vector<Block>& blocks) {
  const std::scoped_lock lock(mutex_);
  blocks_.erase(blocks_.lower_bound(begin), blocks_.lower_bound(end));
  for (const Block& block : blocks) blocks_[block.allocation->address()] = block;
}

std::optional<Memory::Block> Memory::find(const void* pointer) const {
  const std::scoped_lock lock(mutex_);
  const auto after = blocks_.upper_bound(address_of(pointer));
  if (after == blocks_.begin()) return std::nullopt;
  const auto& [address, block] = *std::prev(after);
  return address_of(pointer) - address < block.allocation->bytes().size() ? std::optional(block)
                                                                          : std::nullopt;
}

std::optional<Memory::Place> Memory::place_of(u64 address) const {
  const std::scoped_lock lock(mutex_);
  if (const auto block = find(pointer_to(address)))
    return Place{block->allocation->region().name, address - block->allocation->address()};
  const auto after = freed_.upper_bound(address);
  if (after == freed_.begin()) return std::nullopt;
  const auto& [start, freed] = *std::prev(after);
  return address - start < freed.first ? std::optional(Place{freed.second, address - start, true})
                                       : std::nullopt;
}

std::vector<Memory::Block> Memory::unfreed() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Block> blocks;
  for (const auto& [address, block] : blocks_) {
    if (block.call.stack && block.number > made_by_parent_) blocks.push_back(block);
  }
  std::ranges::sort(blocks, {}, &Block::number);
  return blocks;
}

std::string Memory::why_unknown(const void* pointer) const {
  if (pointer == nullptr) return "a pointer is null";
  const std::optional<Place> place = place_of(address_of(pointer));
  return place ? fmt::format("{} is in {}, which was already freed", pointer, place->buffer)
               : fmt::format("{} is in no allocation", pointer);
}

void Memory::fail_for_bytes(const void* pointer) const {
  if (place_of(address_of(pointer))) throw FreedPointer(Error::invalid_value, why_unknown(pointer));
  throw Failure(Error::invalid_value, why_unknown(pointer));
}

Memory::Block Memory::at(const void* pointer, Error otherwise) const {
  if (auto block = find(pointer)) return std::move(*block);
  throw Failure(otherwise, why_unknown(pointer));
}

runtime::Rows Memory::in_block(const void* pointer, u64 size, bool is_written) const {
  const std::optional<Block> block = find(pointer);
  if (!block) fail_for_bytes(pointer);
  const std::shared_ptr<Allocation>& allocation = block->allocation;
  const isa::Region& region = allocation->region();
  const u64 offset = address_of(pointer) - region.base;
  if (size > region.size - offset) {
    throw Failure(Error::invalid_value,
                  fmt::format("{} bytes from byte {} run past the end of {}, which has {} bytes", size,
                              offset, region.name, region.size));
  }
  require(region.writable || !is_written, "the memory is mapped for reading only", Error::unknown);
  allocation->touch(offset, size);
  return {.start = region.host + offset,
          .owner = allocation,
          .address = address_of(pointer),
          .is_on_device = block->is_on_device()};
}

runtime::Rows Memory::anywhere(const void* pointer, u64 size, bool is_written) const {
  if (find(pointer)) return in_block(pointer, size, is_written);
  if (!is_mapped(address_of(pointer), size)) fail_for_bytes(pointer);
  return {.start = static_cast<std::byte*>(const_cast<void*>(pointer)), .address = address_of(pointer)};
}

}  // namespace gfxsim::hip
