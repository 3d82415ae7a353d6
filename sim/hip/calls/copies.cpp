// The calls that copy and fill memory. Each is a case of one copy, or one fill, of a box.
#include <fmt/format.h>

#include "sim/hip/calls/parameters.h"

namespace gfxsim::hip {
namespace {

/// A call without one is synchronous, and uses the default stream.
using StreamOfCall = std::optional<Handle>;

Stream& stream_of_call(Runtime& runtime, StreamOfCall stream) {
  if (!stream) runtime.captures.refuse_always(Error::capture_implicit);
  return runtime.streams.at(stream.value_or(nullptr));
}

/// As in HIP, a small copy from pageable memory takes its bytes at once, so that the call need not wait.
bool stage(runtime::Copy& copy) {
  constexpr u64 kMostBytes = 1 << 20;
  constexpr u64 kMostBytesInAll = 64 << 20;
  static std::atomic<u64> staged = 0;
  const u64 size = copy.extent.width;
  if (copy.extent.height * copy.extent.depth != 1 || size > kMostBytes || staged > kMostBytesInAll)
    return false;
  auto* bytes = new std::byte[size];
  std::copy_n(copy.from.start, size, bytes);
  staged += size;
  copy.from = {.start = bytes, .owner = {bytes, [size](const std::byte* used) {
                                           delete[] used;
                                           staged -= size;
                                         }}};
  return true;
}

bool is_within_a_device(const Memory& memory, const Copy3D& copy) {
  const auto to = memory.find(copy.to.memory.start);
  const auto from = memory.find(copy.from.memory.start);
  return to && from && to->is_on_device() && from->is_on_device() && to->gpu == from->gpu;
}

void submit_copy(Runtime& runtime, const Copy3D& copy, Stream& stream, bool is_async) {
  runtime::Copy command = command_for(copy, runtime.memory);
  if (command.extent.width == 0) return;
  if (stream.capture) return runtime.submit(stream, copy);
  // HIP waits for pageable memory even when it is asked not to, and never for a copy within a device.
  const bool waits = is_async ? !command.to.owner || (!command.from.owner && !stage(command))
                              : !is_within_a_device(runtime.memory, copy);
  const runtime::Event end = runtime.enqueue(stream, std::move(command));
  if (waits) runtime.wait({end});
}

Error make_copy(llvm::function_ref<Copy3D(Runtime&)> make, StreamOfCall stream,
                const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        Stream& chosen = stream_of_call(runtime, stream);
        submit_copy(runtime, make(runtime), chosen, stream.has_value());
      },
      name);
}

Error copy(void* to, const void* from, size_t size, Direction direction, StreamOfCall stream = {},
           const char* name = __builtin_FUNCTION()) {
  return make_copy([&](Runtime&) { return copy_of_bytes(to, from, size, direction); }, stream, name);
}

Error copy_2d(const Copy2D* what, StreamOfCall stream, const char* name = __builtin_FUNCTION()) {
  const auto side_of = [&](const Copy2D::Side& side) {
    const bool is_old = release() == 5;
    return Copy3D::Side{side.memory_type == (is_old ? 2 : 10) ? side.array : nullptr,
                        {side.x, side.y, 0},
                        {side.memory_type == (is_old ? 0 : 1) ? side.on_host : side.on_device,
                         side.pitch != 0 ? side.pitch : side.x + what->width}};
  };
  return make_copy(
      [&](Runtime&) {
        return Copy3D{
            side_of(in(what).from), side_of(what->to), {what->width, what->height, 1}, Direction::any};
      },
      stream, name);
}

Error copy_between(void* to, int to_device, const void* from, int from_device, size_t size, Handle stream,
                   bool is_async, const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        runtime.gpu(to_device);
        runtime.gpu(from_device);
        submit_copy(runtime, copy_of_bytes(to, from, size, Direction::device_to_device),
                    runtime.streams.at(stream), is_async);
      },
      name);
}

void* part_of_variable(Runtime& runtime, const void* symbol, size_t size, size_t offset) {
  const CodeObject::Variable variable = runtime.variable(symbol);
  if (offset > variable.size || size > variable.size - offset) {
    throw Failure(Error::invalid_value,
                  fmt::format("{} bytes from byte {} run past the end of the variable, which has {} bytes",
                              size, offset, variable.size));
  }
  return pointer_to(variable.address + offset);
}

/// `box.x` counts elements.
template <class T>
Error fill_box(PitchedPointer to, T value, Box box, StreamOfCall handle, bool is_flag = false,
               const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        Stream& stream = stream_of_call(runtime, handle);
        const FillWork work{to, box, value, sizeof value, is_flag};
        if (command_for(work, runtime.memory).extent.width == 0) return;
        runtime.submit(stream, work);
        // HIP never waits for a fill from the start of coarse-grained device memory.
        const Memory::Block block = runtime.memory.at(to.start);
        if (!handle && (!block.is_on_device() || block.is_fine_grained ||
                        block.allocation->address() != address_of(to.start)))
          runtime.wait({stream.last});
      },
      name);
}

template <class T>
Error fill(void* to, T value, size_t count, StreamOfCall stream = {}, bool is_flag = false,
           const char* name = __builtin_FUNCTION()) {
  return fill_box({to, count * sizeof value}, value, {count, 1, 1}, stream, is_flag, name);
}

}  // namespace

Copy3D copy_to_variable(Runtime& runtime, const void* symbol, const void* from, size_t size, size_t offset,
                        Direction direction) {
  require(direction != Direction::host_to_host && direction != Direction::device_to_host,
          "the direction is to the host", Error::invalid_direction);
  return copy_of_bytes(part_of_variable(runtime, symbol, size, offset), from, size, direction);
}

Copy3D copy_from_variable(Runtime& runtime, void* to, const void* symbol, size_t size, size_t offset,
                          Direction direction) {
  require(direction > Direction::host_to_device, "the direction is from the host", Error::invalid_direction);
  return copy_of_bytes(to, part_of_variable(runtime, symbol, size, offset), size, direction);
}

GFXSIM_EXPORT Error hipMemcpy(void* to, const void* from, size_t size, Direction direction) {
  return copy(to, from, size, direction);
}
GFXSIM_EXPORT Error hipMemcpyAsync(void* to, const void* from, size_t size, Direction direction,
                                   Handle stream) {
  return copy(to, from, size, direction, stream);
}
GFXSIM_EXPORT Error hipMemcpyWithStream(void* to, const void* from, size_t size, Direction direction,
                                        Handle stream) {
  return call([&](Runtime& runtime) {
    submit_copy(runtime, copy_of_bytes(to, from, size, direction), runtime.streams.at(stream), false);
  });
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
  return copy_between(to, to_device, from, from_device, size, stream, true);
}
GFXSIM_EXPORT Error hipMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
  return copy_between(to, to_device, from, from_device, size, nullptr, false);
}

GFXSIM_EXPORT Error hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                size_t height, Direction direction) {
  return make_copy(
      [&](Runtime&) { return copy_of_rows(to, to_pitch, from, from_pitch, width, height, direction); },
      std::nullopt);
}
GFXSIM_EXPORT Error hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                     size_t width, size_t height, Direction direction, Handle stream) {
  return make_copy(
      [&](Runtime&) { return copy_of_rows(to, to_pitch, from, from_pitch, width, height, direction); },
      stream);
}
GFXSIM_EXPORT Error hipMemcpyParam2D(const Copy2D* what) { return copy_2d(what, std::nullopt); }
GFXSIM_EXPORT Error hipDrvMemcpy2DUnaligned(const Copy2D* what) { return copy_2d(what, std::nullopt); }
GFXSIM_EXPORT Error hipMemcpyParam2DAsync(const Copy2D* what, Handle stream) { return copy_2d(what, stream); }
GFXSIM_EXPORT Error hipMemcpy3D(const Copy3D* what) {
  return make_copy([&](Runtime&) { return in(what); }, std::nullopt);
}
GFXSIM_EXPORT Error hipMemcpy3DAsync(const Copy3D* what, Handle stream) {
  return make_copy([&](Runtime&) { return in(what); }, stream);
}

GFXSIM_EXPORT Error hipMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset,
                                      Direction direction) {
  return make_copy(
      [&](Runtime& runtime) { return copy_to_variable(runtime, symbol, from, size, offset, direction); },
      std::nullopt);
}
GFXSIM_EXPORT Error hipMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                           Direction direction, Handle stream) {
  return make_copy(
      [&](Runtime& runtime) { return copy_to_variable(runtime, symbol, from, size, offset, direction); },
      stream);
}
GFXSIM_EXPORT Error hipMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset,
                                        Direction direction) {
  return make_copy(
      [&](Runtime& runtime) { return copy_from_variable(runtime, to, symbol, size, offset, direction); },
      std::nullopt);
}
GFXSIM_EXPORT Error hipMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset,
                                             Direction direction, Handle stream) {
  return make_copy(
      [&](Runtime& runtime) { return copy_from_variable(runtime, to, symbol, size, offset, direction); },
      stream);
}

GFXSIM_EXPORT Error hipMemset(void* to, int value, size_t size) { return fill<u8>(to, value, size); }
GFXSIM_EXPORT Error hipMemsetD8(void* to, u8 value, size_t count) { return fill(to, value, count); }
GFXSIM_EXPORT Error hipMemsetD16(void* to, u16 value, size_t count) { return fill(to, value, count); }
GFXSIM_EXPORT Error hipMemsetD32(void* to, u32 value, size_t count) { return fill(to, value, count); }
GFXSIM_EXPORT Error hipMemsetAsync(void* to, int value, size_t size, Handle stream) {
  return fill<u8>(to, value, size, stream);
}
GFXSIM_EXPORT Error hipMemsetD8Async(void* to, u8 value, size_t count, Handle stream) {
  return fill(to, value, count, stream);
}
GFXSIM_EXPORT Error hipMemsetD16Async(void* to, u16 value, size_t count, Handle stream) {
  return fill(to, value, count, stream);
}
GFXSIM_EXPORT Error hipMemsetD32Async(void* to, u32 value, size_t count, Handle stream) {
  return fill(to, value, count, stream);
}
GFXSIM_EXPORT Error hipMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return fill_box<u8>({to, pitch}, value, {width, height, 1}, std::nullopt);
}
GFXSIM_EXPORT Error hipMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                                     Handle stream) {
  return fill_box<u8>({to, pitch}, value, {width, height, 1}, stream);
}
GFXSIM_EXPORT Error hipMemset3D(PitchedPointer to, int value, Box extent) {
  return fill_box<u8>(to, value, extent, std::nullopt);
}
GFXSIM_EXPORT Error hipMemset3DAsync(PitchedPointer to, int value, Box extent, Handle stream) {
  return fill_box<u8>(to, value, extent, stream);
}
GFXSIM_EXPORT Error hipStreamWriteValue32(Handle stream, void* to, u32 value, unsigned /*flags*/) {
  return fill(to, value, 1, stream, true);
}
GFXSIM_EXPORT Error hipStreamWriteValue64(Handle stream, void* to, u64 value, unsigned /*flags*/) {
  return fill(to, value, 1, stream, true);
}

GFXSIM_PER_THREAD(hipMemcpy);
GFXSIM_PER_THREAD(hipMemcpyAsync);
GFXSIM_PER_THREAD(hipMemcpy2D);
GFXSIM_PER_THREAD(hipMemcpy2DAsync);
GFXSIM_PER_THREAD(hipMemcpy3D);
GFXSIM_PER_THREAD(hipMemcpy3DAsync);
GFXSIM_PER_THREAD(hipMemcpyToSymbol);
GFXSIM_PER_THREAD(hipMemcpyToSymbolAsync);
GFXSIM_PER_THREAD(hipMemcpyFromSymbol);
GFXSIM_PER_THREAD(hipMemcpyFromSymbolAsync);
GFXSIM_PER_THREAD(hipMemset);
GFXSIM_PER_THREAD(hipMemsetAsync);
GFXSIM_PER_THREAD(hipMemset2D);
GFXSIM_PER_THREAD(hipMemset2DAsync);
GFXSIM_PER_THREAD(hipMemset3D);
GFXSIM_PER_THREAD(hipMemset3DAsync);

}  // namespace gfxsim::hip
