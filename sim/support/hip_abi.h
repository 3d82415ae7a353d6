// The numbers and layouts of HIP's binary interface that gfxsim uses, so that it builds without ROCm. The
// tests hold them against the real headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace gfxsim::hip {

using std::size_t;

/// How the name of the stand-in's device ends.
constexpr std::string_view kStandInSuffix = " (gfxsim)";

enum class Error : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  invalid_configuration = 9,
  invalid_pitch = 12,
  invalid_symbol = 13,
  invalid_direction = 21,
  missing_configuration = 52,
  invalid_device_function = 98,
  no_device = 100,
  invalid_device = 101,
  invalid_image = 200,
  no_binary_for_gpu = 209,
  unsupported_limit = 215,
  file_not_found = 301,
  invalid_handle = 400,
  illegal_state = 401,
  not_found = 500,
  not_ready = 600,
  illegal_address = 700,
  launch_timeout = 702,
  peer_access_enabled = 704,
  peer_access_not_enabled = 705,
  destroyed = 709,
  assertion = 710,
  already_registered = 712,
  not_registered = 713,
  launch_failure = 719,
  cooperative_launch_too_large = 720,
  not_supported = 801,
  unsupported_in_capture = 900,
  capture_invalidated = 901,
  capture_merge = 902,
  capture_unmatched = 903,
  capture_unjoined = 904,
  capture_isolation = 905,
  capture_implicit = 906,
  captured_event = 907,
  capture_wrong_thread = 908,
  graph_update_failure = 910,
  unknown = 999,
};

/// A stream, an event, a module, a function or a graph.
using Handle = void*;

enum class Direction : unsigned { host_to_host, host_to_device, device_to_host, device_to_device, any };

struct Size3 {
  unsigned x, y, z;
};

/// A flag of events. Without it, recording one writes the caches back and invalidates them.
constexpr unsigned kEventDisableSystemFence = 0x2000'0000;

/// The keys in the `extra` list of a module launch.
enum class Extra : std::uintptr_t { arguments = 1, size = 2, end = 3 };

/// What `hipGetDeviceProperties` fills in, in every release. From ROCm 6 on, the headers call another.
struct Properties5 {
  std::array<char, 256> name;
  size_t memory_bytes, lds_per_block;
  int registers_per_block, lanes, most_block_threads;
  std::array<int, 3> largest_block, largest_grid;
  int clock_khz, memory_clock_khz, memory_bus_bits;
  size_t constant_bytes;
  int major, minor, compute_units, l2_bytes, threads_per_unit, compute_mode, timer_khz;
  unsigned abilities;
  int concurrent_kernels, pci_domain, pci_bus, pci_device;
  size_t lds_per_unit;
  int multi_gpu_board, maps_host_memory, architecture_number;
  std::array<char, 256> architecture;
  int integrated, cooperative, cooperative_across_devices;
  std::array<int, 7> texture_limits;
  std::array<void*, 2> flush_registers;
  size_t most_pitch, texture_alignment, texture_pitch_alignment;
  int has_watchdog, ecc;
  std::array<int, 7> unused;
  int managed_memory, managed_from_host, managed_concurrently, pageable_access, host_page_tables;
};

/// What `hipGetDevicePropertiesR0600` fills in.
struct Properties6 {
  std::array<char, 256> name;
  std::array<char, 16> uuid;
  std::array<int, 3> windows_identity;
  size_t memory_bytes, lds_per_block;
  int registers_per_block, lanes;
  size_t most_pitch;
  int most_block_threads;
  std::array<int, 3> largest_block, largest_grid;
  int clock_khz;
  size_t constant_bytes;
  int major, minor;
  size_t texture_alignment, texture_pitch_alignment;
  int overlaps_copies, compute_units, has_watchdog, integrated, maps_host_memory, compute_mode;
  std::array<int, 40> texture_and_surface_limits;
  size_t surface_alignment;
  int concurrent_kernels, ecc, pci_bus, pci_device, pci_domain, tcc, copy_engines, unified_addressing;
  int memory_clock_khz, memory_bus_bits, l2_bytes, persisting_l2_bytes, threads_per_unit, stream_priorities;
  std::array<int, 2> has_l1;
  size_t lds_per_multiprocessor;
  int registers_per_unit, managed_memory, multi_gpu_board, board_group, host_atomics, f32_to_f64_ratio;
  int pageable_access, managed_concurrently, preemption, registers_in_place, cooperative;
  int cooperative_across_devices;
  size_t most_lds_per_block;
  int host_page_tables, managed_from_host, blocks_per_unit, access_window;
  size_t reserved_lds;
  int registers_host_memory;
  std::array<int, 3> interoperation;
  int memory_pools;
  std::array<int, 103> unused;
  std::array<char, 256> architecture;
  size_t lds_per_unit;
  int timer_khz;
  unsigned abilities;
  std::array<void*, 2> flush_registers;
  std::array<int, 6> more_unused;
};

struct FunctionAttributes {
  int binary_version, cache_mode;
  size_t constant_bytes, scratch_bytes;
  int most_dynamic_lds, most_block_threads, registers, carve_out, ptx_version;
  size_t lds_bytes;
};

struct PointerAttributes {
  int type, device;
  void* on_device;
  void* on_host;
  int is_managed;
  unsigned flags;
};

struct PitchedPointer {
  void* start;
  size_t pitch, width, height;
};

/// A position or an extent, with x in bytes.
struct Box {
  size_t x, y, z;
};

struct Copy2D {
  struct Side {
    size_t x, y;
    int memory_type;
    void* on_host;
    void* on_device;
    Handle array;
    size_t pitch;
  } from, to;
  size_t width, height;
};

struct Copy3D {
  struct Side {
    Handle array;
    Box position;
    PitchedPointer memory;
  } from, to;
  Box extent;
  Direction direction;
};

struct LaunchAttribute {
  int kind;
  alignas(8) std::array<int, 16> value;
};

struct LaunchConfiguration {
  Size3 grid, block;
  size_t lds_bytes;
  Handle stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

enum class CaptureMode : unsigned { global, thread_local_only, relaxed };

/// `kind` is 1 for a GPU.
struct Location {
  int kind, gpu;
};

struct Access {
  Location location;
  unsigned rights;
};
constexpr unsigned kReadWrite = 3;

/// `kind` is 1 for memory that is pinned, here and below.
struct PhysicalProperties {
  int kind, shared_as;
  Location location;
  void* for_windows;
  unsigned flags;
};

struct PoolProperties {
  int kind, shared_as;
  Location location;
  void* for_windows;
  size_t most_bytes;
  std::array<char, 56> unused;
};

struct KernelParameters {
  Size3 block;
  void** extra;
  const void* function;
  Size3 grid;
  void** arguments;
  unsigned lds_bytes;
};

struct FillParameters {
  void* start;
  unsigned value_bytes;
  size_t height, pitch;
  unsigned value;
  size_t width;
};

struct HostParameters {
  void (*function)(void*);
  void* data;
};

struct AllocationParameters {
  PoolProperties pool;
  const Access* access;
  size_t access_count, bytes;
  void* start;
};

struct InstantiationParameters {
  Handle failed_node;
  std::uint64_t flags;
  int result;
  Handle stream;
};

}  // namespace gfxsim::hip
