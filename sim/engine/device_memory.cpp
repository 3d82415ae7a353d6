#include "sim/engine/device_memory.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <tbb/parallel_for.h>
#include <unistd.h>

#include <algorithm>

#include "sim/errors.h"

namespace gfxsim {
namespace {

/// An offset that wraps or is sign-extended at 32 bits then faults, and does not land in a neighbour.
constexpr u64 kGapBytes = u64{1} << 36;
constexpr u64 kAddressSpaceEnd = u64{1} << 47;

}  // namespace

Reservation::Reservation(u64 bytes)
    : bytes_(std::max(bytes, kPageBytes)),
      data_(static_cast<std::byte*>(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (data_ == MAP_FAILED)
    throw InputError(fmt::format("the host cannot reserve {} bytes of address space", bytes));
}

Reservation::~Reservation() { munmap(data_, bytes_); }

Allocation::Allocation(std::string name, u64 address, u64 size)
    : memory_(round_up(size, kPageBytes)),
      region_{std::move(name), address, size, round_up(size, kPageBytes), memory_.data()} {}

void Allocation::fill(const Filler& filler) {
  constexpr u64 kChunk = u64{1} << 18;
  const u64 size = region_.readable_size;
  madvise(region_.host, size, MADV_HUGEPAGE);
  tbb::parallel_for(u64{0}, size, kChunk, [&](u64 offset) {
    filler(offset, {region_.host + offset, std::min(kChunk, size - offset)});
  });
}

void Allocation::fill_on_demand(Filler filler) {
  // A huge page would cost 2 MiB for each row of a matrix with a huge stride.
  madvise(region_.host, region_.readable_size, MADV_NOHUGEPAGE);
  filler_ = std::move(filler);
  page_is_filled_ = std::make_unique<Reservation>(region_.readable_size / kPageBytes);
  region_.pager = this;
}

void Allocation::touch(u64 offset, u64 bytes) {
  if (region_.pager == nullptr) return;
  for (u64 page = offset / kPageBytes; page * kPageBytes < offset + bytes; ++page) {
    const std::atomic_ref<std::byte> filled(page_is_filled_->data()[page]);
    if (filled.load(std::memory_order_acquire) != std::byte{0}) continue;
    const std::scoped_lock lock(filling_);
    if (filled.load(std::memory_order_relaxed) != std::byte{0}) continue;
    if (filled_pages_.size() * kPageBytes > memory_limit() / 4) {
      throw InputError(fmt::format("the run touches more than the limit of {} MiB of {}",
                                   memory_limit() >> 22, region_.name));
    }
    filler_(page * kPageBytes, {region_.host + page * kPageBytes, kPageBytes});
    filled_pages_.push_back(page);
    filled.store(std::byte{1}, std::memory_order_release);
  }
}

std::vector<std::pair<u64, u64>> Allocation::filled_parts() const {
  if (region_.pager == nullptr) return {{0, region_.size}};
  std::vector<std::pair<u64, u64>> parts;
  parts.reserve(filled_pages_.size());
  for (const u64 page : filled_pages_)
    parts.emplace_back(page * kPageBytes, std::min(kPageBytes, region_.size - page * kPageBytes));
  std::ranges::sort(parts);
  return parts;
}

Allocation& DeviceMemory::allocate(std::string name, u64 size) {
  if (next_address_ > kAddressSpaceEnd || size > kAddressSpaceEnd - next_address_) {
    throw InputError(fmt::format("{} needs {} bytes, which is past the 47-bit address space", name, size));
  }
  allocations_.push_back(std::make_unique<Allocation>(std::move(name), next_address_, size));
  next_address_ = round_up(next_address_ + size, kGapBytes) + kGapBytes;
  return *allocations_.back();
}

void DeviceMemory::release(const Allocation& allocation) {
  std::erase_if(allocations_, [&](const auto& each) { return each.get() == &allocation; });
}

std::vector<isa::Region> DeviceMemory::regions() const {
  std::vector<isa::Region> regions;
  regions.reserve(allocations_.size());
  for (const auto& allocation : allocations_) regions.push_back(allocation->region());
  return regions;
}

u64 memory_limit() {
  static const u64 limit =
      static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(sysconf(_SC_PAGESIZE)) / 2;
  return limit;
}

}  // namespace gfxsim
