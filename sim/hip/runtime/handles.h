// What a program calls its streams, events, modules and graphs by.
#pragma once

#include <bit>
#include <unordered_map>

#include "isa_models/types.h"
#include "sim/hip/runtime/failure.h"

namespace gfxsim::hip {

inline u64 address_of(const void* pointer) { return std::bit_cast<u64>(pointer); }
inline void* pointer_to(u64 address) { return std::bit_cast<void*>(address); }

/// Each is greater than the last, so a stale one is always caught.
inline Handle new_handle() {
  static u64 last = 0x1000;
  return pointer_to(last += 0x10);
}

template <class T>
class Handles {
 public:
  /// `stale` is what most calls return for a handle that is not here.
  Handles(const char* kind, Error stale) : kind_(kind), stale_(stale) {}

  Handle add(T value, Handle handle = new_handle()) {
    return all_.emplace(handle, std::move(value)).first->first;
  }
  T& at(Handle handle) { return at(handle, stale_); }
  T& at(Handle handle, Error stale) {
    const auto found = all_.find(handle);
    if (found == all_.end()) fail_for_handle(kind_, handle, stale);
    return found->second;
  }
  T remove(Handle handle) {
    at(handle);
    return std::move(all_.extract(handle).mapped());
  }
  std::unordered_map<Handle, T>& all() { return all_; }

 private:
  const char* kind_;
  Error stale_;
  std::unordered_map<Handle, T> all_;
};

}  // namespace gfxsim::hip
