// The memory that a program has allocated or registered, and the checks on the pointers that it passes.
#pragma once

#include <set>

#include "sim/engine/device_memory.h"

namespace gfxsim::hip {

inline u64 address_of(const void* pointer) { return std::bit_cast<u64>(pointer); }
inline void* pointer_to(u64 address) { return std::bit_cast<void*>(address); }

/// Its functions throw `Failure`.
class Memory {
 public:
  enum class Kind : u8 { device, pinned, managed, registered };

  struct Block {
    Allocation* allocation;
    Kind kind;
    unsigned flags;
  };

  DeviceMemory& device() { return device_; }
  u64 used() const { return used_; }

  /// Without a name, it gets the next number.
  void* allocate(Kind kind, u64 size, unsigned flags = 0, std::string name = "");
  void free(const void* start);
  void register_host(void* start, u64 size, unsigned flags);
  void unregister_host(const void* start);
  /// Frees all but the blocks that start at `kept`.
  void reset(const std::set<const void*>& kept);

  /// The block that holds the address. A code object, with its variables, counts as device memory.
  std::optional<Block> find(const void* pointer) const;
  /// Likewise, and fails if there is none.
  Block at(const void* pointer) const;
  /// Where the host reaches these bytes, which must lie in one block.
  std::byte* in_block(const void* pointer, u64 size) const;
  /// Likewise, or else in the program's own memory.
  std::byte* anywhere(const void* pointer, u64 size) const;

 private:
  std::string why_unknown(const void* pointer) const;
  void release(Block block);

  DeviceMemory device_;
  std::map<u64, Block> blocks_;
  std::map<u64, std::pair<u64, std::string>> freed_;  // the size and name of recent ones, by address
  u64 used_ = 0;
  u64 made_ = 0;
};

}  // namespace gfxsim::hip
