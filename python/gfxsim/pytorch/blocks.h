// The memory of tensors on the device. It is the host's, so both PyTorch's CPU code and kernels can reach it.
#pragma once

#include <c10/core/Storage.h>

#include <cstring>
#include <map>
#include <mutex>

#include "host.h"

namespace gfxsim::pytorch {

inline const c10::Device kGpu(c10::kCUDA, 0);

/// The memory of one storage. Deferred work keeps it after PyTorch has let it go.
struct Block {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  bool is_fresh = false;  // nothing has written it
  bool is_owned = true;   // by a tensor
  bool is_pinned = false;
  // Python sees only what is above.
  std::uint64_t holders = 1;
  void* reserved = nullptr;
  c10::Storage result;  // if an operation on the CPU made it
};

class Blocks {
 public:
  /// It is never destroyed, since tensors outlive everything else.
  static Blocks& all() {
    static auto& blocks = *new Blocks;
    return blocks;
  }

  c10::DataPtr allocate(std::size_t bytes, bool is_pinned) {
    if (bytes == 0) return {nullptr, is_pinned ? c10::Device(c10::kCPU) : kGpu};
    void* data = nullptr;
    void* reserved = host.allocate(bytes, &data);
    TORCH_CHECK_WITH(OutOfMemoryError, reserved != nullptr, "gfxsim: the host has no ", bytes,
                     " bytes for a tensor");
    return add({.size = bytes, .is_fresh = !is_pinned, .is_pinned = is_pinned, .reserved = reserved}, data);
  }

  c10::DataPtr adopt(const c10::Storage& result) {
    if (result.nbytes() == 0) return {nullptr, kGpu};
    return add({.size = result.nbytes(), .result = result}, result.mutable_data());
  }

  /// Null unless a tensor owns the address. The caller must release it.
  Block* hold(std::uint64_t address) {
    const std::scoped_lock lock(mutex_);
    const auto after = by_start_.upper_bound(address);
    if (after == by_start_.begin()) return nullptr;
    Block& block = std::prev(after)->second;
    if (address - block.start >= block.size || !block.is_owned) return nullptr;
    ++block.holders;
    return &block;
  }

  void release(Block* block) {
    const std::scoped_lock lock(mutex_);
    if (--block->holders != 0) return;
    if (block->reserved != nullptr) host.free(block->reserved);
    by_start_.erase(block->start);
  }

 private:
  /// As PyTorch's caching allocator counts.
  static std::uint64_t counted_bytes(const Block& block) {
    return block.is_pinned ? 0 : (block.size + 511) / 512 * 512;
  }

  c10::DataPtr add(Block made, void* data) {
    made.start = reinterpret_cast<std::uint64_t>(data);
    const std::scoped_lock lock(mutex_);
    Block& block = by_start_.emplace(made.start, std::move(made)).first->second;
    host.allocated_bytes += counted_bytes(block);
    host.peak_bytes = std::max(host.peak_bytes, host.allocated_bytes);
    return {data, &block, disown, block.is_pinned ? c10::Device(c10::kCPU) : kGpu};
  }

  static void disown(void* context) {
    auto* block = static_cast<Block*>(context);
    const std::scoped_lock lock(all().mutex_);
    block->is_owned = false;
    host.allocated_bytes -= counted_bytes(*block);
    all().release(block);
  }

  std::recursive_mutex mutex_;
  std::map<std::uint64_t, Block> by_start_;
};

struct BlockRelease {
  void operator()(Block* block) const { Blocks::all().release(block); }
};
using HeldBlock = std::unique_ptr<Block, BlockRelease>;

inline HeldBlock block_at(const void* address) {
  return HeldBlock(Blocks::all().hold(reinterpret_cast<std::uint64_t>(address)));
}

class BlockAllocator final : public c10::Allocator {
 public:
  static BlockAllocator* of(bool is_pinned) {
    static auto* on_device = new BlockAllocator(false);
    static auto* pinned = new BlockAllocator(true);
    return is_pinned ? pinned : on_device;
  }

  c10::DataPtr allocate(std::size_t bytes) override { return Blocks::all().allocate(bytes, is_pinned_); }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    std::memcpy(to, from, bytes);
  }

 private:
  explicit BlockAllocator(bool is_pinned) : is_pinned_(is_pinned) {}

  bool is_pinned_;
};

}  // namespace gfxsim::pytorch
