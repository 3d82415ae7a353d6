// Which bytes of device memory hold nothing that a program may count on. It lasts from launch to launch.
#pragma once

#include <deque>

#include "sim/check/rules.h"
#include "sim/check/shadow_memory.h"

namespace gfxsim::check {

/// The shadow of one allocation. It costs memory only where it is written.
class ShadowBuffer {
 public:
  /// If it does not start defined, the allocation must hold `kUnwrittenByte` throughout.
  ShadowBuffer(std::string name, u64 size, bool starts_defined);

  const std::string& name() const { return name_; }
  u64 size() const { return size_; }
  bool is_all_defined() const { return undefined_bytes_.load(std::memory_order_relaxed) == 0; }
  /// The first undefined byte of these, or their end.
  u64 first_undefined(u64 begin, u64 end) const;
  bool is_undefined(u64 offset) const { return bit(undefined_bits(offset / 64), offset % 64); }
  /// What an undefined byte could as well hold, and where it comes from.
  std::byte value(u64 offset) const { return bytes_.bytes()[offset]; }
  OriginId origin(u64 offset) const { return bytes_.origin(offset); }

  /// Likewise, the first that a kernel has computed.
  u64 first_computed(u64 begin, u64 end) const;

  // For one thread at a time.
  void define(u64 begin, u64 end);
  void undefine(u64 offset, std::byte value, OriginId origin);
  void copy(u64 to, const ShadowBuffer& source, u64 from, u64 bytes);

 private:
  /// Whether the line has only the values and origins that it started with.
  bool is_blank(u64 line) const;
  u64 undefined_bits(u64 line) const {
    return std::atomic_ref(bytes_.trusted(line)).load(std::memory_order_relaxed) ^ flip_;
  }
  void set_undefined_bits(u64 line, u64 bits);

  std::string name_;
  u64 size_;
  u64 flip_;  // so that the bits start as zeros either way
  ShadowMemory bytes_;
  std::atomic<u64> undefined_bytes_;
  std::atomic<bool> is_all_blank_ = true;
};

/// Addresses are the device's. Those of allocations that it was not told of are ignored.
class UndefinedMemory {
 public:
  /// A kernel's first use of an undefined value that it then stored.
  struct Origin {
    Rule rule;
    Finding finding;
    u64 workgroup = 0;
  };

  void add(const isa::Region& region, bool starts_defined);
  void remove(u64 base);
  std::shared_ptr<ShadowBuffer> find(u64 base) const;

  // These are for what is not a kernel, between launches.
  void write(u64 address, u64 bytes);
  void copy(u64 to, u64 from, u64 bytes);
  /// What the bytes mean to a host that copies them. The finding is yet to be judged.
  std::optional<Finding> read_by_host(u64 address, std::span<const std::byte> bytes);

  /// `describe` is called for a new key, or for an earlier workgroup of a known one.
  using OriginKey = std::tuple<u64, u64, u64>;
  OriginId note_origin(const OriginKey& key, u64 workgroup, const std::function<Origin()>& describe);
  Origin origin(OriginId id) const;
  /// Gives the origins that are new since the last call the launch that made them.
  void name_launch(const std::function<ProgramCall()>& describe);

 private:
  std::pair<std::shared_ptr<ShadowBuffer>, u64> holding(u64 address) const;

  mutable std::mutex mutex_;
  std::map<u64, std::shared_ptr<ShadowBuffer>> buffers_;
  std::map<OriginKey, OriginId> origin_ids_;
  std::deque<Origin> origins_;  // from the id 1 on
  std::size_t named_origins_ = 0;
};

}  // namespace gfxsim::check
