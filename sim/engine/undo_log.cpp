#include "sim/engine/undo_log.h"

#include <algorithm>

namespace gfxsim {

std::span<std::byte> UndoLog::page(u64 number) const {
  return memory_.subspan(number * kPageBytes, std::min(kPageBytes, memory_.size() - number * kPageBytes));
}

void UndoLog::touch(u64 offset, u64 bytes) {
  for (u64 number = offset / kPageBytes; number * kPageBytes < offset + bytes; ++number) {
    const std::atomic_ref<std::byte> is_saved(is_saved_.data()[number]);
    if (is_saved.load(std::memory_order_acquire) != std::byte{0}) continue;
    const std::scoped_lock lock(saving_);
    if (is_saved.load(std::memory_order_relaxed) != std::byte{0}) continue;
    old_bytes_.push_back(std::make_unique_for_overwrite<std::array<std::byte, kPageBytes>>());
    std::ranges::copy(page(number), old_bytes_.back()->data());
    saved_pages_.push_back(number);
    is_saved.store(std::byte{1}, std::memory_order_release);
  }
}

void UndoLog::restore(std::byte* to) const {
  for (std::size_t index = 0; index < saved_pages_.size(); ++index) {
    const u64 number = saved_pages_[index];
    std::copy_n(old_bytes_[index]->data(), page(number).size(), to + number * kPageBytes);
  }
}

}  // namespace gfxsim
