// What a stream can be asked to do, and so what a node of a graph can be.
#pragma once

#include "sim/hip/runtime/memory.h"

namespace gfxsim::hip {

struct Event;
struct Graph;

struct KernelWork {
  const void* function;  // as the program named it
  runtime::Launch launch;
  std::vector<void*> pointers;  // to its arguments, once the program has asked for them
};

/// `box.x` counts values.
struct FillWork {
  PitchedPointer to;
  Box box;
  u64 value;
  u32 value_bytes;
  bool is_flag = false;
};

struct ChildWork {
  std::shared_ptr<Graph> graph;
};

struct EmptyWork {};

struct WaitWork {
  std::shared_ptr<Event> event;
};

struct RecordWork {
  std::shared_ptr<Event> event;
};

struct AllocateWork {
  AllocationParameters parameters;
  Lease lease;
};

struct FreeWork {
  Lease lease;
};

/// In the order of hipGraphNodeType.
using Work = std::variant<KernelWork, Copy3D, FillWork, HostParameters, ChildWork, EmptyWork, WaitWork,
                          RecordWork, AllocateWork, FreeWork>;

Copy3D copy_of_rows(const void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                    size_t height, Direction direction);
inline Copy3D copy_of_bytes(const void* to, const void* from, size_t size, Direction direction) {
  return copy_of_rows(to, size, from, size, size, 1, direction);
}

// These check the work against the memory as it is now, and throw `Failure`.
runtime::Copy command_for(const Copy3D& copy, const Memory& memory);
runtime::Fill command_for(const FillWork& fill, const Memory& memory);

}  // namespace gfxsim::hip
