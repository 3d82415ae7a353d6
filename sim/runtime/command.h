// What a queue can be asked to do.
#pragma once

#include <variant>

#include "sim/runtime/launch.h"

namespace gfxsim::runtime {

/// In bytes, rows and slices.
struct Extent {
  u64 width = 0;
  u64 height = 1;
  u64 depth = 1;
};

/// Rows of bytes where the host reaches them. Whoever submits a command has checked its extent against them.
struct Rows {
  std::byte* start = nullptr;
  u64 pitch = 0;
  u64 slice_pitch = 0;
  /// Keeps the bytes until the command is done.
  std::shared_ptr<const void> owner;
  /// What the program calls `start`, or 0 if the bytes are not its own.
  u64 address = 0;
  bool is_on_device = false;

  /// From `start`. The rows are numbered through all slices.
  u64 offset_of(const Extent& extent, u64 row) const {
    return row / extent.height * slice_pitch + row % extent.height * pitch;
  }
};

struct Copy {
  Rows to;
  Rows from;
  Extent extent;
};

struct Fill {
  Rows to;
  Extent extent;
  u64 value = 0;
  u32 value_bytes = 1;
  bool is_flag = false;  // which others may wait for
};

/// Does nothing but take its place in the queue. Its action runs between commands, and must not wait.
struct Marker {
  std::function<void()> action;
};

/// Runs on a thread of its own, so it may wait for anything.
struct HostCall {
  std::function<void()> function;
};

/// Holds its queue until the condition, which is about memory, holds.
struct WaitUntil {
  std::function<bool()> condition;
  std::function<void()> on_hang;
  // The bytes that the condition reads.
  u64 address = 0;
  u32 bytes = 0;
};

using Command = std::variant<Marker, Launch, Copy, Fill, HostCall, WaitUntil>;

void transfer(const Copy& copy);
void transfer(const Fill& fill);

}  // namespace gfxsim::runtime
