#include "sim/engine/device_memory.h"

#include <fmt/format.h>
#include <llvm/Support/Compiler.h>
#include <sys/mman.h>
#include <tbb/parallel_for.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "sim/engine/host_services.h"
#include "sim/engine/initial_state.h"
#include "sim/support/errors.h"
#include "sim/support/host_limits.h"

namespace gfxsim {
namespace {

/// An offset that wraps or is sign-extended at 32 bits then faults, and does not land in a neighbour.
constexpr u64 kGapBytes = u64{1} << 36;
/// There is room for only so many wide gaps, and a HIP program may allocate without end.
constexpr u64 kWideGaps = 256;
constexpr u64 kNarrowGapBytes = u64{1} << 24;
constexpr u64 kBriefAddresses = u64{1} << 38;
constexpr u64 kBriefGapBytes = u64{1} << 33;
constexpr u64 kHugeBytes = u64{1} << 31;
/// Linux places a program's own memory above this.
constexpr u64 kHostAddresses = u64{1} << 46;
constexpr u64 kAddressSpaceEnd = u64{1} << 47;
/// Up to this size, clearing memory costs less than mapping it. AddressSanitizer guards only the heap.
constexpr u64 kSmallBytes = u64{1} << (LLVM_ADDRESS_SANITIZER_BUILD != 0 ? 21 : 17);

std::byte* reserve(u64 bytes) {
  if (bytes <= kSmallBytes) {
    auto* data = static_cast<std::byte*>(operator new(bytes, std::align_val_t{kPageBytes}));
    std::memset(data, 0, bytes);
    return data;
  }
  void* data =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) throw InputError(lack_of_memory(fmt::format("{} bytes of address space", bytes)));
  return static_cast<std::byte*>(data);
}

/// A file with at least that much garbage, which private mappings share until they write. -1 if it fails.
int garbage_file(u64 bytes) {
  static const int file = memfd_create("gfxsim-garbage", MFD_CLOEXEC);
  static const std::vector<u8> part(kSmallBytes, kUnwrittenByte);
  static std::mutex growing;
  static u64 size = 0;
  for (const std::scoped_lock lock(growing); size < bytes; size += part.size()) {
    if (pwrite(file, part.data(), part.size(), static_cast<off_t>(size)) != std::ssize(part)) return -1;
  }
  return file;
}

/// An empty allocation still has an address of its own.
u64 end_of(const Allocation& allocation) {
  return allocation.address() + std::max<u64>(allocation.bytes().size(), 1);
}

}  // namespace

Reservation::Reservation(u64 bytes) : bytes_(std::max(bytes, kPageBytes)), data_(reserve(bytes_)) {}

Reservation::~Reservation() {
  if (bytes_ <= kSmallBytes) {
    operator delete(data_, std::align_val_t{kPageBytes});
  } else {
    munmap(data_, bytes_);
  }
}

void Reservation::fill_with_garbage() {
  // Linux allows a process some 65,000 mappings.
  constexpr u64 kBytesOfMapping = 16 << 20;
  if (bytes_ <= kSmallBytes) {
    std::memset(data_, kUnwrittenByte, bytes_);
    return;
  }
  const int file = garbage_file(std::min(bytes_, kBytesOfMapping));
  for (u64 done = 0; done < bytes_; done += kBytesOfMapping) {
    if (mmap(data_ + done, std::min(bytes_ - done, kBytesOfMapping), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_NORESERVE | MAP_FIXED, file, 0) == MAP_FAILED)
      throw InputError(lack_of_memory(fmt::format("{} bytes of address space", bytes_)));
  }
}

// What a program's host code reaches is mapped by itself, so that a stale pointer cannot damage our heap.
Allocation::Allocation(std::string name, std::optional<u64> address, u64 size)
    : memory_(round_up(address ? size : std::max(size, kSmallBytes + 1), kPageBytes)),
      region_{std::move(name), address.value_or(std::bit_cast<u64>(memory_->data())), size,
              round_up(size, kPageBytes), memory_->data()} {}

Allocation::Allocation(std::string name, std::span<std::byte> host, std::optional<u64> address)
    : region_{std::move(name), address.value_or(std::bit_cast<u64>(host.data())), host.size(), 0,
              host.data()} {
  const auto to_end_of_page = [&](u64 start) { return round_up(start + host.size(), kPageBytes) - start; };
  region_.padded_size = to_end_of_page(region_.base);
  region_.readable_size =
      host.empty() ? 0 : std::min(region_.padded_size, to_end_of_page(std::bit_cast<u64>(host.data())));
}

void Allocation::set_fine_grained(u64 offset, u64 bytes, bool is_fine) {
  const u64 skipped = region_.base % kPageBytes;
  if (fine_grained_pages_.empty()) {
    fine_grained_pages_ = std::vector<std::atomic<bool>>((skipped + region_.readable_size) / kPageBytes);
    region_.fine_grained_pages = fine_grained_pages_.data();
  }
  for (u64 page = (skipped + offset) / kPageBytes; page * kPageBytes < skipped + offset + bytes; ++page)
    fine_grained_pages_[page].store(is_fine, std::memory_order_relaxed);
}

void Allocation::fill(const Filler& filler) {
  constexpr u64 kChunk = u64{1} << 18;
  const u64 size = region_.readable_size;
  if (size > kSmallBytes) madvise(region_.host, size, MADV_HUGEPAGE);
  tbb::parallel_for(u64{0}, size, kChunk, [&](u64 offset) {
    filler(offset, {region_.host + offset, std::min(kChunk, size - offset)});
  });
}

void Allocation::fill_on_demand(Filler filler) {
  // A huge page would cost 2 MiB for each row of a matrix with a huge stride.
  if (region_.size > kSmallBytes) madvise(region_.host, region_.readable_size, MADV_NOHUGEPAGE);
  filler_ = std::move(filler);
  page_is_filled_ = std::make_unique<Reservation>(region_.readable_size / kPageBytes);
  region_.pager = this;
}

void Allocation::touch(u64 offset, u64 bytes) {
  if (!page_is_filled_) return;
  for (u64 page = offset / kPageBytes; page * kPageBytes < offset + bytes; ++page) {
    const std::atomic_ref<std::byte> filled(page_is_filled_->data()[page]);
    if (filled.load(std::memory_order_acquire) != std::byte{0}) continue;
    const std::scoped_lock lock(filling_);
    if (filled.load(std::memory_order_relaxed) != std::byte{0}) continue;
    if (filled_pages_.size() * kPageBytes > memory_limit() / 4) {
      throw InputError(fmt::format("the run touches more of {} than a quarter of {}", region_.name,
                                   describe_memory_limit()));
    }
    filler_(page * kPageBytes, {region_.host + page * kPageBytes, kPageBytes});
    filled_pages_.push_back(page);
    filled.store(std::byte{1}, std::memory_order_release);
  }
}

std::vector<std::pair<u64, u64>> Allocation::filled_parts() const {
  if (!page_is_filled_) return {{0, region_.size}};
  std::vector<std::pair<u64, u64>> parts;
  parts.reserve(filled_pages_.size());
  for (const u64 page : filled_pages_)
    parts.emplace_back(page * kPageBytes, std::min(kPageBytes, region_.size - page * kPageBytes));
  std::ranges::sort(parts);
  return parts;
}

u64 DeviceMemory::free_address(const std::string& name, u64 from, u64 size, u64 gap) const {
  auto next = allocations_.upper_bound(from);
  if (next != allocations_.begin()) --next;
  for (; size <= kAddressSpaceEnd && next != allocations_.end() && next->first < from + size + gap; ++next)
    from = std::max(from, round_up(end_of(*next->second), gap) + gap);
  if (from > kAddressSpaceEnd || size > kAddressSpaceEnd - from)
    throw InputError(fmt::format("{} needs {} bytes, which is past the 47-bit address space", name, size));
  return from;
}

Allocation& DeviceMemory::add(std::shared_ptr<Allocation> allocation) {
  const auto after = allocations_.lower_bound(end_of(*allocation));
  if (after != allocations_.begin() && end_of(*std::prev(after)->second) > allocation->address()) {
    throw InputError(fmt::format("{}, at address {:#x}, overlaps {}", allocation->region().name,
                                 allocation->address(), std::prev(after)->second->region().name));
  }
  if (allocation->bytes().size() > kHugeBytes) huge_sizes_.insert(allocation->bytes().size());
  const u64 address = allocation->address();
  return *allocations_.emplace_hint(after, address, std::move(allocation))->second;
}

Allocation& DeviceMemory::allocate(std::string name, u64 size) {
  const std::scoped_lock lock(mutex_);
  if (placement_) return add(std::make_shared<Allocation>(std::move(name), placement_(size), size));
  const u64 gap = ++allocated_ <= kWideGaps ? kGapBytes : kNarrowGapBytes;
  if (gap == kNarrowGapBytes && next_address_ + size > kHostAddresses) next_address_ = kFirstAddress;
  const u64 address = free_address(name, next_address_, size, gap);
  Allocation& allocation = add(std::make_shared<Allocation>(std::move(name), address, size));
  next_address_ = round_up(address + size, gap) + gap;
  return allocation;
}

Allocation& DeviceMemory::allocate_briefly(std::string name, u64 size) {
  const std::scoped_lock lock(mutex_);
  const u64 address = free_address(name, kBriefAddresses, size, kBriefGapBytes);
  return add(std::make_shared<Allocation>(std::move(name), address, size));
}

Allocation& DeviceMemory::allocate_at(std::string name, u64 address, u64 size) {
  const std::scoped_lock lock(mutex_);
  if (placement_) throw InputError(name + " has a fixed address, and a real device chooses its own");
  if (address > kAddressSpaceEnd || size > kAddressSpaceEnd - address)
    throw InputError(fmt::format("{} lies past the 47-bit address space", name));
  return add(std::make_shared<Allocation>(std::move(name), address, size));
}

Allocation& DeviceMemory::allocate_on_host(std::string name, u64 size) {
  const std::scoped_lock lock(mutex_);
  return add(std::make_shared<Allocation>(std::move(name), std::nullopt, size));
}

Allocation& DeviceMemory::adopt(std::string name, std::span<std::byte> host) {
  const std::scoped_lock lock(mutex_);
  return add(std::make_shared<Allocation>(std::move(name), host));
}

void DeviceMemory::release(const Allocation& allocation) {
  const std::scoped_lock lock(mutex_);
  if (allocation.bytes().size() > kHugeBytes) huge_sizes_.erase(huge_sizes_.find(allocation.bytes().size()));
  allocations_.erase(allocation.address());
}

void DeviceMemory::replace(u64 begin, u64 end, std::span<const std::shared_ptr<Allocation>> others) {
  const std::scoped_lock lock(mutex_);
  for (auto old = allocations_.lower_bound(begin); old != allocations_.end() && old->first < end;) {
    if (const u64 size = old->second->bytes().size(); size > kHugeBytes)
      huge_sizes_.erase(huge_sizes_.find(size));
    old = allocations_.erase(old);
  }
  for (const auto& allocation : others) add(allocation);
}

std::shared_ptr<Allocation> DeviceMemory::nearest(u64 address, isa::AddressSpace::Side side) const {
  const std::scoped_lock lock(mutex_);
  const auto after = allocations_.upper_bound(address);
  if (side == isa::AddressSpace::Side::after) return after == allocations_.end() ? nullptr : after->second;
  return after == allocations_.begin() ? nullptr : std::prev(after)->second;
}

Allocation* DeviceMemory::find(u64 address) const {
  const std::shared_ptr<Allocation> before = nearest(address, isa::AddressSpace::Side::before);
  return before && address < end_of(*before) ? before.get() : nullptr;
}

Allocation* DeviceMemory::find_named(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [address, allocation] : allocations_) {
    if (allocation->region().name == name) return allocation.get();
  }
  return nullptr;
}

u64 DeviceMemory::largest_huge_size() const {
  const std::scoped_lock lock(mutex_);
  return huge_sizes_.empty() ? 0 : *huge_sizes_.rbegin();
}

HostServices& DeviceMemory::host_services() {
  std::call_once(making_host_services_, [&] { host_services_ = std::make_shared<HostServices>(*this); });
  return *host_services_;
}

}  // namespace gfxsim
