// The calls that copy and fill memory. Each is a case of one copy, or one fill, of a box.
#include <fmt/format.h>

#include <cstring>

#include "sim/hip/runtime/runtime.h"

namespace gfxsim::hip {
namespace {

/// Rows `pitch` bytes apart, in slices of `height` rows.
struct Rows {
  const void* start;
  size_t pitch;
  size_t height = 0;

  size_t offset(size_t row, size_t slice) const { return (slice * height + row) * pitch; }

  /// From the first byte of the box to its last.
  size_t span(const Box& box) const {
    require(pitch >= box.x, "the pitch is less than the width", Error::invalid_pitch);
    require(box.z == 1 || height >= box.y, "a slice has fewer rows than are asked for");
    const f64 bytes = static_cast<f64>(pitch) *
                      (static_cast<f64>(box.y) + static_cast<f64>(height) * static_cast<f64>(box.z - 1));
    require(bytes < 0x1p62, "the size is too large");
    return offset(box.y - 1, box.z - 1) + box.x;
  }
};

bool is_empty(const Box& box) { return box.x == 0 || box.y == 0 || box.z == 0; }

void submit_copy(Runtime& runtime, Rows to, Rows from, Box box, Direction direction, Handle stream) {
  constexpr auto kWithoutComputeUnits = static_cast<Direction>(1024);
  require(direction <= Direction::any || direction == kWithoutComputeUnits, "there is no such direction",
          Error::invalid_direction);
  if (is_empty(box)) return;
  const Memory& memory = runtime.memory;
  // As in HIP, the pointers tell the direction, so long as one of them is on the device if it says so.
  if (direction != Direction::host_to_host && direction != Direction::any && !memory.find(to.start) &&
      !memory.find(from.start))
    memory.at(direction == Direction::device_to_host ? from.start : to.start);
  runtime.submit(stream, [=, &memory] {
    std::byte* destination = memory.anywhere(to.start, to.span(box));
    const std::byte* source = memory.anywhere(from.start, from.span(box));
    for (size_t slice = 0; slice < box.z; ++slice) {
      for (size_t row = 0; row < box.y; ++row)
        std::memmove(destination + to.offset(row, slice), source + from.offset(row, slice), box.x);
    }
  });
}

Error copy_box(Rows to, Rows from, Box box, Direction direction, Handle stream,
               const char* name = __builtin_FUNCTION()) {
  return call([&](Runtime& runtime) { submit_copy(runtime, to, from, box, direction, stream); }, name);
}

Error copy(void* to, const void* from, size_t size, Direction direction, Handle stream = nullptr,
           const char* name = __builtin_FUNCTION()) {
  return copy_box({to, size}, {from, size}, {size, 1, 1}, direction, stream, name);
}

Error copy_2d(const Copy2D* what, Handle stream, const char* name = __builtin_FUNCTION()) {
  const auto rows_of = [&](const Copy2D::Side& side) {
    const bool is_old = release() == 5;
    require(side.memory_type != (is_old ? 2 : 10), "gfxsim does not provide arrays", Error::not_supported);
    const size_t pitch = side.pitch != 0 ? side.pitch : side.x + what->width;
    const void* start = side.memory_type == (is_old ? 0 : 1) ? side.on_host : side.on_device;
    return Rows{pointer_to(address_of(start) + side.y * pitch + side.x), pitch};
  };
  return call(
      [&](Runtime& runtime) {
        require(what != nullptr, "the parameters are null");
        submit_copy(runtime, rows_of(what->to), rows_of(what->from), {what->width, what->height, 1},
                    Direction::any, stream);
      },
      name);
}

Error copy_3d(const Copy3D* what, Handle stream, const char* name = __builtin_FUNCTION()) {
  const auto rows_of = [](const Copy3D::Side& side) {
    require(side.array == nullptr, "gfxsim does not provide arrays", Error::not_supported);
    Rows rows{side.memory.start, side.memory.pitch, side.memory.height};
    rows.start =
        pointer_to(address_of(rows.start) + rows.offset(side.position.y, side.position.z) + side.position.x);
    return rows;
  };
  return call(
      [&](Runtime& runtime) {
        require(what != nullptr, "the parameters are null");
        submit_copy(runtime, rows_of(what->to), rows_of(what->from), what->extent, what->direction, stream);
      },
      name);
}

/// One of `to` and `from` is a variable.
Error copy_variable(const void* to, const void* from, bool into, size_t size, size_t offset,
                    Direction direction, Handle stream, const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        const CodeObject::Variable variable = runtime.variable(into ? to : from);
        if (offset > variable.size || size > variable.size - offset) {
          throw Failure(
              Error::invalid_value,
              fmt::format("{} bytes from byte {} run past the end of the variable, which has {} bytes", size,
                          offset, variable.size));
        }
        (into ? to : from) = pointer_to(variable.address + offset);
        submit_copy(runtime, {to, size}, {from, size}, {size, 1, 1}, direction, stream);
      },
      name);
}

/// `box.x` counts elements.
template <class T>
Error fill_box(Rows to, T value, Box box, Handle stream, const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        if (is_empty(box)) return;
        require(!__builtin_mul_overflow(box.x, sizeof value, &box.x), "the size is too large");
        require(to.pitch >= box.x, "the pitch is less than the width");
        runtime.submit(stream, [=, &memory = runtime.memory] {
          std::byte* start = memory.in_block(to.start, to.span(box));
          for (size_t line = 0; line < box.y * box.z; ++line) {
            std::byte* row = start + to.offset(line % box.y, line / box.y);
            for (size_t at = 0, end = box.x; at < end; at += sizeof value)
              std::memcpy(row + at, &value, sizeof value);
          }
        });
      },
      name);
}

template <class T>
Error fill(void* to, T value, size_t count, Handle stream = nullptr,
           const char* name = __builtin_FUNCTION()) {
  return fill_box({to, count * sizeof value}, value, {count, 1, 1}, stream, name);
}

}  // namespace

GFXSIM_EXPORT Error hipMemcpy(void* to, const void* from, size_t size, Direction direction) {
  return copy(to, from, size, direction);
}
GFXSIM_EXPORT Error hipMemcpyAsync(void* to, const void* from, size_t size, Direction direction,
                                   Handle stream) {
  return copy(to, from, size, direction, stream);
}
GFXSIM_EXPORT Error hipMemcpyWithStream(void* to, const void* from, size_t size, Direction direction,
                                        Handle stream) {
  return copy(to, from, size, direction, stream);
}
GFXSIM_EXPORT Error hipMemcpyHtoD(void* to, const void* from, size_t size) {
  return copy(to, from, size, Direction::host_to_device);
}
GFXSIM_EXPORT Error hipMemcpyDtoH(void* to, const void* from, size_t size) {
  return copy(to, from, size, Direction::device_to_host);
}
GFXSIM_EXPORT Error hipMemcpyDtoD(void* to, const void* from, size_t size) {
  return copy(to, from, size, Direction::device_to_device);
}
GFXSIM_EXPORT Error hipMemcpyHtoDAsync(void* to, const void* from, size_t size, Handle stream) {
  return copy(to, from, size, Direction::host_to_device, stream);
}
GFXSIM_EXPORT Error hipMemcpyDtoHAsync(void* to, const void* from, size_t size, Handle stream) {
  return copy(to, from, size, Direction::device_to_host, stream);
}
GFXSIM_EXPORT Error hipMemcpyDtoDAsync(void* to, const void* from, size_t size, Handle stream) {
  return copy(to, from, size, Direction::device_to_device, stream);
}

GFXSIM_EXPORT Error hipMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                       size_t size, Handle stream) {
  return call([&](Runtime& runtime) {
    runtime.require_device(to_device | from_device);
    submit_copy(runtime, {to, size}, {from, size}, {size, 1, 1}, Direction::device_to_device, stream);
  });
}
GFXSIM_EXPORT Error hipMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
  return hipMemcpyPeerAsync(to, to_device, from, from_device, size, nullptr);
}

GFXSIM_EXPORT Error hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                size_t height, Direction direction) {
  return copy_box({to, to_pitch}, {from, from_pitch}, {width, height, 1}, direction, nullptr);
}
GFXSIM_EXPORT Error hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                     size_t width, size_t height, Direction direction, Handle stream) {
  return copy_box({to, to_pitch}, {from, from_pitch}, {width, height, 1}, direction, stream);
}
GFXSIM_EXPORT Error hipMemcpyParam2D(const Copy2D* what) { return copy_2d(what, nullptr); }
GFXSIM_EXPORT Error hipDrvMemcpy2DUnaligned(const Copy2D* what) { return copy_2d(what, nullptr); }
GFXSIM_EXPORT Error hipMemcpyParam2DAsync(const Copy2D* what, Handle stream) { return copy_2d(what, stream); }
GFXSIM_EXPORT Error hipMemcpy3D(const Copy3D* what) { return copy_3d(what, nullptr); }
GFXSIM_EXPORT Error hipMemcpy3DAsync(const Copy3D* what, Handle stream) { return copy_3d(what, stream); }

GFXSIM_EXPORT Error hipMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset,
                                      Direction direction) {
  return copy_variable(symbol, from, true, size, offset, direction, nullptr);
}
GFXSIM_EXPORT Error hipMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                           Direction direction, Handle stream) {
  return copy_variable(symbol, from, true, size, offset, direction, stream);
}
GFXSIM_EXPORT Error hipMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset,
                                        Direction direction) {
  return copy_variable(to, symbol, false, size, offset, direction, nullptr);
}
GFXSIM_EXPORT Error hipMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset,
                                             Direction direction, Handle stream) {
  return copy_variable(to, symbol, false, size, offset, direction, stream);
}

GFXSIM_EXPORT Error hipMemset(void* to, int value, size_t size) { return fill<u8>(to, value, size); }
GFXSIM_EXPORT Error hipMemsetD8(void* to, u8 value, size_t count) { return fill(to, value, count); }
GFXSIM_EXPORT Error hipMemsetD16(void* to, u16 value, size_t count) { return fill(to, value, count); }
GFXSIM_EXPORT Error hipMemsetD32(void* to, int value, size_t count) { return fill(to, value, count); }
GFXSIM_EXPORT Error hipMemsetAsync(void* to, int value, size_t size, Handle stream) {
  return fill<u8>(to, value, size, stream);
}
GFXSIM_EXPORT Error hipMemsetD8Async(void* to, u8 value, size_t count, Handle stream) {
  return fill(to, value, count, stream);
}
GFXSIM_EXPORT Error hipMemsetD16Async(void* to, u16 value, size_t count, Handle stream) {
  return fill(to, value, count, stream);
}
GFXSIM_EXPORT Error hipMemsetD32Async(void* to, int value, size_t count, Handle stream) {
  return fill(to, value, count, stream);
}
GFXSIM_EXPORT Error hipMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return fill_box<u8>({to, pitch}, value, {width, height, 1}, nullptr);
}
GFXSIM_EXPORT Error hipMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                                     Handle stream) {
  return fill_box<u8>({to, pitch}, value, {width, height, 1}, stream);
}
GFXSIM_EXPORT Error hipMemset3D(PitchedPointer to, int value, Box extent) {
  return fill_box<u8>({to.start, to.pitch, to.height}, value, extent, nullptr);
}
GFXSIM_EXPORT Error hipMemset3DAsync(PitchedPointer to, int value, Box extent, Handle stream) {
  return fill_box<u8>({to.start, to.pitch, to.height}, value, extent, stream);
}
GFXSIM_EXPORT Error hipStreamWriteValue32(Handle stream, void* to, u32 value, unsigned /*flags*/) {
  return fill(to, value, 1, stream);
}
GFXSIM_EXPORT Error hipStreamWriteValue64(Handle stream, void* to, u64 value, unsigned /*flags*/) {
  return fill(to, value, 1, stream);
}

}  // namespace gfxsim::hip
