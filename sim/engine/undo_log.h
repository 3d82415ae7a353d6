// Keeps the old contents of the pages that a kernel writes, so that its launch can be undone.
#pragma once

#include "sim/engine/device_memory.h"

namespace gfxsim {

/// For any number of threads. It costs time and memory only for what is written.
class UndoLog final : public isa::Pager {
 public:
  explicit UndoLog(std::span<std::byte> memory)
      : memory_(memory), is_saved_(memory.size() / kPageBytes + 1) {}

  void touch(u64 offset, u64 bytes) override;

  // These two are for when no kernel runs.
  bool empty() const { return saved_pages_.empty(); }
  /// Puts the old bytes into the memory itself, or into a copy of it.
  void restore(std::byte* to) const;

 private:
  std::span<std::byte> page(u64 number) const;

  std::span<std::byte> memory_;
  Reservation is_saved_;
  std::mutex saving_;
  std::vector<u64> saved_pages_;
  /// The pages, in that order. A heap hands small blocks out again with no page faults.
  std::vector<std::unique_ptr<std::array<std::byte, kPageBytes>>> old_bytes_;
};

}  // namespace gfxsim
