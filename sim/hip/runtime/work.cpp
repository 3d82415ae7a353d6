#include "sim/hip/runtime/work.h"

namespace gfxsim::hip {
namespace {

bool is_empty(const Box& box) { return box.x == 0 || box.y == 0 || box.z == 0; }

size_t offset_in(const PitchedPointer& rows, const Box& position) {
  return (position.z * rows.height + position.y) * rows.pitch + position.x;
}

/// From the first byte of the box to its last.
size_t span_of(const PitchedPointer& rows, const Box& box) {
  require(rows.pitch >= box.x, "the pitch is less than the width", Error::invalid_pitch);
  require(box.z == 1 || rows.height >= box.y, "a slice has fewer rows than are asked for");
  const f64 bytes = static_cast<f64>(rows.pitch) *
                    (static_cast<f64>(box.y) + static_cast<f64>(rows.height) * static_cast<f64>(box.z - 1));
  require(bytes < 0x1p62, "the size is too large");
  return offset_in(rows, {box.x, box.y - 1, box.z - 1});
}

runtime::Rows with_pitches(runtime::Rows found, const PitchedPointer& rows) {
  found.pitch = rows.pitch;
  found.slice_pitch = rows.pitch * rows.height;
  return found;
}

}  // namespace

Copy3D copy_of_rows(const void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                    size_t height, Direction direction) {
  const auto side = [&](const void* start, size_t pitch) {
    return Copy3D::Side{.memory = {const_cast<void*>(start), pitch, width, height}};
  };
  return {side(from, from_pitch), side(to, to_pitch), {width, height, 1}, direction};
}

runtime::Copy command_for(const Copy3D& copy, const Memory& memory) {
  constexpr auto kWithoutComputeUnits = static_cast<Direction>(1024);
  require(copy.direction <= Direction::any || copy.direction == kWithoutComputeUnits,
          "there is no such direction", Error::invalid_direction);
  require(copy.to.array == nullptr && copy.from.array == nullptr, "gfxsim does not provide arrays",
          Error::not_supported);
  if (is_empty(copy.extent)) return {.extent = {0, 0, 0}};
  const auto rows_of = [&](const Copy3D::Side& side, bool is_written) {
    const void* start = pointer_to(address_of(side.memory.start) + offset_in(side.memory, side.position));
    const size_t span = span_of(side.memory, copy.extent);
    require(side.position.x <= side.memory.pitch - copy.extent.x, "a row runs past its pitch");
    return with_pitches(memory.anywhere(start, span, is_written), side.memory);
  };
  runtime::Copy command{
      rows_of(copy.to, true), rows_of(copy.from, false), {copy.extent.x, copy.extent.y, copy.extent.z}};
  // As in HIP, the pointers tell the direction, so long as one of them is on the device if it says so.
  if (copy.direction != Direction::host_to_host && copy.direction != Direction::any && !command.to.owner &&
      !command.from.owner)
    memory.at(copy.direction == Direction::device_to_host ? command.from.start : command.to.start);
  return command;
}

runtime::Fill command_for(const FillWork& fill, const Memory& memory) {
  Box box = fill.box;
  if (is_empty(box)) return {.extent = {0, 0, 0}};
  require(!__builtin_mul_overflow(box.x, fill.value_bytes, &box.x), "the size is too large");
  require(fill.to.pitch >= box.x, "the pitch is less than the width");
  return {with_pitches(memory.in_block(fill.to.start, span_of(fill.to, box), true), fill.to),
          {box.x, box.y, box.z},
          fill.value,
          fill.value_bytes,
          fill.is_flag};
}

}  // namespace gfxsim::hip
