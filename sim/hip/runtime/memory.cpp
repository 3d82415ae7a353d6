#include "sim/hip/runtime/memory.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/code/host_limits.h"
#include "sim/errors.h"
#include "sim/hip/runtime/failure.h"

namespace gfxsim::hip {
namespace {

constexpr std::size_t kMostRemembered = 1 << 16;

bool is_mapped(u64 address, u64 size) {
  static const auto page = static_cast<u64>(getpagesize());
  return address + size >= address &&
         msync(pointer_to(address / page * page), size + address % page, MS_ASYNC) == 0;
}

}  // namespace

void* Memory::allocate(Kind kind, u64 size, unsigned flags, std::string name) {
  if (size == 0) return nullptr;
  if (size > memory_limit() - used_) {
    throw Failure(Error::out_of_memory,
                  fmt::format("{} bytes are asked for, and {} are free of {}, half of the host's memory",
                              size, memory_limit() - used_, memory_limit()));
  }
  if (name.empty()) name = fmt::format("buffer {}", ++made_);
  try {
    Allocation& allocation = kind == Kind::device ? device_.allocate(std::move(name), size)
                                                  : device_.allocate_on_host(std::move(name), size);
    blocks_[allocation.address()] = {&allocation, kind, flags};
    used_ += size;
    return pointer_to(allocation.address());
  } catch (const InputError& error) {
    throw Failure(Error::out_of_memory, error.what());
  }
}

void Memory::release(Block block) {
  const isa::Region& region = block.allocation->region();
  if (block.kind != Kind::registered) {
    used_ -= region.size;
    if (freed_.size() == kMostRemembered) freed_.erase(freed_.begin());
    freed_[region.base] = {region.size, region.name};
  }
  blocks_.erase(region.base);
  device_.release(*block.allocation);
}

void Memory::free(const void* start) {
  if (start == nullptr) return;
  const Block block = at(start);
  const isa::Region& region = block.allocation->region();
  if (!blocks_.contains(address_of(start))) {
    throw Failure(Error::invalid_value, fmt::format("{} is byte {} of {}, and not the start of an allocation",
                                                    start, address_of(start) - region.base, region.name));
  }
  require(block.kind != Kind::registered, "the memory was registered, and not allocated");
  release(block);
}

void Memory::register_host(void* start, u64 size, unsigned flags) {
  require(size != 0 && is_mapped(address_of(start), size), "the range is empty, or not the program's memory");
  try {
    Allocation& allocation =
        device_.adopt(fmt::format("buffer {}", ++made_), {static_cast<std::byte*>(start), size});
    blocks_[allocation.address()] = {&allocation, Kind::registered, flags};
  } catch (const InputError& error) {
    throw Failure(Error::already_registered, error.what());
  }
}

void Memory::unregister_host(const void* start) {
  const auto found = blocks_.find(address_of(start));
  if (found == blocks_.end() || found->second.kind != Kind::registered)
    throw Failure(Error::not_registered, fmt::format("no registered memory starts at {}", start));
  release(found->second);
}

void Memory::reset(const std::set<const void*>& kept) {
  for (const auto& [address, block] : std::map(blocks_)) {
    if (!kept.contains(pointer_to(address))) release(block);
  }
}

std::optional<Memory::Block> Memory::find(const void* pointer) const {
  Allocation* allocation = device_.find(address_of(pointer));
  if (allocation == nullptr || allocation->region().pager != nullptr) return std::nullopt;
  const auto found = blocks_.find(allocation->address());
  return found == blocks_.end() ? Block{allocation, Kind::device, 0} : found->second;
}

std::string Memory::why_unknown(const void* pointer) const {
  if (pointer == nullptr) return "a pointer is null";
  if (const auto after = freed_.upper_bound(address_of(pointer)); after != freed_.begin()) {
    const auto& [address, freed] = *std::prev(after);
    if (address_of(pointer) - address < freed.first)
      return fmt::format("{} is in {}, which was already freed", pointer, freed.second);
  }
  return fmt::format("{} is in no allocation", pointer);
}

Memory::Block Memory::at(const void* pointer) const {
  if (const auto block = find(pointer)) return *block;
  throw Failure(Error::invalid_value, why_unknown(pointer));
}

std::byte* Memory::in_block(const void* pointer, u64 size) const {
  const isa::Region& region = at(pointer).allocation->region();
  const u64 offset = address_of(pointer) - region.base;
  if (size > region.size - offset) {
    throw Failure(Error::invalid_value,
                  fmt::format("{} bytes from byte {} run past the end of {}, which has {} bytes", size,
                              offset, region.name, region.size));
  }
  return region.host + offset;
}

std::byte* Memory::anywhere(const void* pointer, u64 size) const {
  const auto block = find(pointer);
  if (block && block->kind != Kind::registered) return in_block(pointer, size);
  if (!is_mapped(address_of(pointer), size)) throw Failure(Error::invalid_value, why_unknown(pointer));
  return static_cast<std::byte*>(const_cast<void*>(pointer));
}

}  // namespace gfxsim::hip
