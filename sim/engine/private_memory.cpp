#include "sim/engine/private_memory.h"

#include <cstring>

#include "sim/engine/host_services.h"

namespace gfxsim {

PrivateMemory::PrivateMemory(const Dispatch& dispatch, std::set<u64> blank)
    : dispatch_(dispatch), blank_(std::move(blank)) {
  if (dispatch.host_services() == nullptr) return;
  services_ = dispatch.host_services()->for_copies(
      [&](u64 address) -> Allocation& { return copy_of(*dispatch.region_before(address)); });
}

const isa::Region* PrivateMemory::look_up(u64 address, Side side) const {
  const isa::Region* original =
      side == Side::before ? dispatch_.region_before(address) : dispatch_.region_after(address);
  return original == nullptr ? nullptr : &copy_of(*original).region();
}

Allocation& PrivateMemory::copy_of(const isa::Region& original) const {
  const std::scoped_lock lock(copying_);
  const auto [entry, is_new] = copies_.try_emplace(&original, original.name, original.base, original.size);
  Allocation& copy = entry->second;
  if (!is_new) return copy;
  if (!original.writable) copy.make_read_only();
  copy.set_contents(original.contents);
  if (blank_.contains(original.base)) return copy;
  copy.fill_on_demand([&original](u64 offset, std::span<std::byte> page) {
    const u64 bytes = std::min<u64>(page.size(), original.size - std::min(offset, original.size));
    if (original.pager != nullptr) original.pager->touch(offset, bytes);
    std::memcpy(page.data(), original.host + offset, bytes);
  });
  return copy;
}

}  // namespace gfxsim
