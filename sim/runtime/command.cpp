#include "sim/runtime/command.h"

#include <cstring>

namespace gfxsim::runtime {
namespace {

std::byte* row_of(const Rows& rows, const Extent& extent, u64 row) {
  return rows.start + rows.offset_of(extent, row);
}

}  // namespace

void transfer(const Copy& copy) {
  for (u64 row = 0; row < copy.extent.height * copy.extent.depth; ++row)
    std::memmove(row_of(copy.to, copy.extent, row), row_of(copy.from, copy.extent, row), copy.extent.width);
}

void transfer(const Fill& fill) {
  const u64 width = fill.extent.width;
  for (u64 row = 0; row < fill.extent.height * fill.extent.depth; ++row) {
    std::byte* start = row_of(fill.to, fill.extent, row);
    std::memcpy(start, &fill.value, std::min<u64>(fill.value_bytes, width));
    for (u64 done = fill.value_bytes; done < width; done *= 2)
      std::memcpy(start + done, start, std::min(done, width - done));
  }
}

}  // namespace gfxsim::runtime
