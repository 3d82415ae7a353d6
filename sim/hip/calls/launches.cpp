// The calls that launch a kernel.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "sim/errors.h"
#include "sim/hip/runtime/runtime.h"
#include "sim/timing/occupancy.h"

namespace gfxsim::hip {

GFXSIM_EXPORT Error hipEventRecord(Handle event, Handle stream);

namespace {

constexpr size_t kMostArgumentBytes = 1 << 20;

struct Launch {
  const void* function;
  LaunchConfiguration configuration;
  void** arguments = nullptr;  // a pointer to each
  void** extra = nullptr;      // or else all of them in one buffer
  bool cooperative = false;
};

/// What a kernel finds through its hidden pointer in a cooperative launch.
struct GridBarrier {
  u64 across_devices;
  u32 grid, grids;
  u64 threads_before, threads;
  std::array<u32, 2> counters;
  u32 workgroups;
};

/// `<<<>>>` pushes one before it evaluates the arguments, which may themselves launch.
std::vector<LaunchConfiguration>& pushed() {
  thread_local std::vector<LaunchConfiguration> configurations;
  return configurations;
}

std::vector<std::byte> read_buffer(void** extra) {
  const std::byte* start = nullptr;
  const size_t* size = nullptr;
  for (; static_cast<Extra>(address_of(extra[0])) != Extra::end; extra += 2) {
    const auto key = static_cast<Extra>(address_of(extra[0]));
    require(key == Extra::arguments || key == Extra::size, "`extra` has an unknown key");
    if (key == Extra::arguments) start = static_cast<const std::byte*>(extra[1]);
    if (key == Extra::size) size = static_cast<const size_t*>(extra[1]);
  }
  require(start != nullptr && size != nullptr, "`extra` lacks the buffer or its size");
  // Programs often point at an int, and HIP never reads it.
  u32 bytes = 0;
  std::memcpy(&bytes, size, sizeof bytes);
  require(bytes <= kMostArgumentBytes, "the arguments take more than the limit of 1 MiB");
  return {start, start + bytes};
}

std::vector<std::byte> pack(const Kernel& kernel, const Launch& launch) {
  require(launch.arguments == nullptr || launch.extra == nullptr, "the arguments are given in both ways");
  std::vector<std::byte> bytes =
      launch.extra != nullptr ? read_buffer(launch.extra) : std::vector<std::byte>();
  void** next = launch.arguments;
  for (const KernelArgument& argument : kernel.metadata.arguments) {
    require(argument.kind != "hidden_printf_buffer",
            "gfxsim does not provide buffered printf; build with -mprintf-kind=hostcall",
            Error::not_supported);
    if (argument.is_hidden()) continue;
    bytes.resize(std::max<size_t>(bytes.size(), argument.offset + argument.size));
    if (launch.extra != nullptr) continue;
    require(next != nullptr && *next != nullptr, "the pointer to an argument is null");
    std::memcpy(bytes.data() + argument.offset, *next++, argument.size);
  }
  return bytes;
}

void check_shape(const LoadedKernel& kernel, const DispatchRequest& request) {
  const auto fail = [&](Error error, const std::string& why) {
    throw Failure(error, readable_name(kernel.kernel->name) + ": " + why);
  };
  for (u32 axis = 0; axis < 3; ++axis) {
    const u64 threads = u64{request.grid[axis]} * request.block[axis];
    if (threads == 0 || high_word(threads) != 0) {
      fail(Error::invalid_configuration,
           fmt::format("a grid of {} blocks of {} is empty, or has 2^32 threads along an axis",
                       fmt::join(request.grid, " x "), fmt::join(request.block, " x ")));
    }
  }
  try {
    Dispatch::check(kernel, request);
  } catch (const InputError& error) {
    const bool fits_device =
        std::ranges::max(request.block) <= kMostWorkItems && volume(request.block) <= kMostWorkItems;
    const bool breaks_bounds =
        fits_device && volume(request.block) > kernel.kernel->metadata.max_workgroup_size;
    const bool lacks_lds =
        request.dynamic_lds_bytes > kernel.target().lds_bytes - kernel.kernel->descriptor.lds_bytes;
    fail(lacks_lds       ? Error::invalid_value
         : breaks_bounds ? Error::launch_failure
                         : Error::invalid_configuration,
         error.what());
  }
}

void run_cooperatively(Runtime& runtime, Function& function, DispatchRequest request) {
  DeviceMemory& memory = runtime.memory.device();
  const Allocation& state = memory.allocate_briefly("the grid's barrier", sizeof(GridBarrier));
  const GridBarrier barrier{.workgroups = low_word(volume(request.grid))};
  std::memcpy(state.bytes().data(), &barrier, sizeof barrier);
  request.grid_barrier = state.address();
  runtime.launch(function, request);
  memory.release(state);
}

void submit(Runtime& runtime, const Launch& launch) {
  const auto& [grid, block, lds_bytes, stream, attributes, attribute_count] = launch.configuration;
  Function& function = runtime.function(launch.function);
  const DispatchRequest request{{grid.x, grid.y, grid.z},
                                {block.x, block.y, block.z},
                                std::nullopt,
                                lds_bytes,
                                pack(*function.kernel.kernel, launch)};
  check_shape(function.kernel, request);
  constexpr int kCooperative = 2;
  const bool cooperative =
      launch.cooperative ||
      std::any_of(attributes, attributes + attribute_count, [](const LaunchAttribute& each) {
        return each.kind == kCooperative && each.value[0] != 0;
      });
  if (cooperative) {
    const u64 most = timing::occupancy(runtime.device(), function.kernel, volume(request.block), lds_bytes)
                         .on_device(runtime.device());
    if (volume(request.grid) > most)
      throw Failure(Error::cooperative_launch_too_large,
                    fmt::format("the device holds {} of its blocks", most));
  }
  // A graph keeps its kernels' module.
  runtime.submit(
      stream, [&runtime, &function, request, cooperative, module = function.module->shared_from_this()] {
        cooperative ? run_cooperatively(runtime, function, request) : runtime.launch(function, request);
      });
}

Error launch_kernel(const Launch& launch, const char* name = __builtin_FUNCTION()) {
  return call([&](Runtime& runtime) { submit(runtime, launch); }, name);
}

Error launch_between(Handle start, const Launch& launch, Handle stop,
                     const char* name = __builtin_FUNCTION()) {
  const Error error = call(
      [&](Runtime& runtime) {
        const Error recorded =
            start == nullptr ? Error::success : hipEventRecord(start, launch.configuration.stream);
        require(recorded == Error::success, "its start event cannot be recorded", recorded);
        submit(runtime, launch);
      },
      name);
  return error != Error::success || stop == nullptr ? error
                                                    : hipEventRecord(stop, launch.configuration.stream);
}

Error launch_configured(const LaunchConfiguration* configuration, Launch launch,
                        const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        require(configuration != nullptr, "the configuration is null");
        launch.configuration = *configuration;
        submit(runtime, launch);
      },
      name);
}

}  // namespace

GFXSIM_EXPORT Error __hipPushCallConfiguration(Size3 grid, Size3 block, size_t lds, Handle stream) {
  pushed().push_back({grid, block, lds, stream});
  return Error::success;
}

GFXSIM_EXPORT Error __hipPopCallConfiguration(Size3* grid, Size3* block, size_t* lds, Handle* stream) {
  return call([&](Runtime&) {
    require(!pushed().empty(), "a kernel was called without <<<>>>", Error::missing_configuration);
    const LaunchConfiguration& last = pushed().back();
    std::tie(*grid, *block, *lds, *stream) = std::tie(last.grid, last.block, last.lds_bytes, last.stream);
    pushed().pop_back();
  });
}

GFXSIM_EXPORT Error hipLaunchKernel(const void* stub, Size3 grid, Size3 block, void** arguments, size_t lds,
                                    Handle stream) {
  return launch_kernel({stub, {grid, block, lds, stream}, arguments});
}

GFXSIM_EXPORT Error hipExtLaunchKernel(const void* stub, Size3 grid, Size3 block, void** arguments,
                                       size_t lds, Handle stream, Handle start, Handle stop, int /*flags*/) {
  return launch_between(start, {stub, {grid, block, lds, stream}, arguments}, stop);
}

GFXSIM_EXPORT Error hipLaunchCooperativeKernel(const void* stub, Size3 grid, Size3 block, void** arguments,
                                               unsigned lds, Handle stream) {
  return launch_kernel({stub, {grid, block, lds, stream}, arguments, nullptr, true});
}

GFXSIM_EXPORT Error hipLaunchKernelExC(const LaunchConfiguration* configuration, const void* stub,
                                       void** arguments) {
  return launch_configured(configuration, {stub, {}, arguments});
}

/// Its configuration has the same layout, with 32 bits for the LDS and padding after them.
GFXSIM_EXPORT Error hipDrvLaunchKernelEx(const LaunchConfiguration* configuration, Handle function,
                                         void** arguments, void** extra) {
  LaunchConfiguration narrowed = configuration != nullptr ? *configuration : LaunchConfiguration{};
  narrowed.lds_bytes = low_word(narrowed.lds_bytes);
  return launch_configured(&narrowed, {function, {}, arguments, extra});
}

GFXSIM_EXPORT Error hipModuleLaunchKernel(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                          unsigned x, unsigned y, unsigned z, unsigned lds, Handle stream,
                                          void** arguments, void** extra) {
  return launch_kernel({function, {{grid_x, grid_y, grid_z}, {x, y, z}, lds, stream}, arguments, extra});
}

GFXSIM_EXPORT Error hipModuleLaunchCooperativeKernel(Handle function, unsigned grid_x, unsigned grid_y,
                                                     unsigned grid_z, unsigned x, unsigned y, unsigned z,
                                                     unsigned lds, Handle stream, void** arguments) {
  return launch_kernel(
      {function, {{grid_x, grid_y, grid_z}, {x, y, z}, lds, stream}, arguments, nullptr, true});
}

/// This one counts its grid in threads, and cuts a larger block down to it.
GFXSIM_EXPORT Error hipExtModuleLaunchKernel(Handle function, unsigned all_x, unsigned all_y, unsigned all_z,
                                             unsigned x, unsigned y, unsigned z, size_t lds, Handle stream,
                                             void** arguments, void** extra, Handle start, Handle stop) {
  const Size3 block = {std::min(x, all_x), std::min(y, all_y), std::min(z, all_z)};
  Size3 grid{};
  const Error error = call([&](Runtime&) {
    const auto count = [](unsigned threads, unsigned each) {
      require(each != 0, "the grid or the block is empty", Error::invalid_configuration);
      require(threads % each == 0, "gfxsim needs a grid of whole blocks");
      return threads / each;
    };
    grid = {count(all_x, block.x), count(all_y, block.y), count(all_z, block.z)};
  });
  if (error != Error::success) return error;
  return launch_between(start, {function, {grid, block, lds, stream}, arguments, extra}, stop);
}

}  // namespace gfxsim::hip
