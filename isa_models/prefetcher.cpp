#include "isa_models/prefetcher.h"

#include <atomic>

namespace gfxsim::isa {

u32 Prefetcher::next_access_number() {
  static std::atomic<u32> count = 0;
  return count++ % workspace::kAccessNumbers;
}

void Prefetcher::History::learn(u32 new_shape, std::span<const u32> offsets) {
  shape = new_shape;
  line_count = 0;
  for (const u32 offset : offsets) {
    const u32 distance = offset - offsets.front();
    if (line_count == 0 || distance - lines[line_count - 1] >= kLineBytes)
      lines[line_count++] = static_cast<i32>(distance);
  }
}

}  // namespace gfxsim::isa
