// What the extension and extension.py share. The Python side mirrors each layout.
#pragma once

#include <array>
#include <cstdint>

namespace gfxsim::pytorch {

/// What PyTorch's own operations have done on the device.
struct Work {
  double operations = 0;
  double bytes = 0;
  /// Of matrix products, by the bytes of an element: 1, 2, 4 and 8.
  std::array<double, 4> flops{};
};

struct Access {
  std::uint64_t start;  // of a block
  std::uint64_t is_written;
};

struct Host {
  void* (*allocate)(std::uint64_t bytes, void** data);
  void (*free)(void* memory);
  /// The predicted time, in microseconds.
  double (*clock)();
  /// Is told of an operation. Without a `deferred` one, it finishes the work that the accesses depend on.
  /// It returns null, or why it could not.
  const char* (*announce)(const Access* accesses, std::uint64_t count, void* deferred);
  bool has_backlog;
  bool defers;
  bool captures;  // a graph, so that every operation must be deferred
  Work work;
  std::uint64_t allocated_bytes;
  std::uint64_t peak_bytes;
};

inline Host host{};

}  // namespace gfxsim::pytorch
