// The calls that launch a kernel.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "sim/hip/calls/parameters.h"
#include "sim/support/errors.h"
#include "sim/timing/occupancy.h"

namespace gfxsim::hip {

namespace {

struct KernelCall {
  const void* function;
  LaunchConfiguration configuration;
  void** arguments = nullptr;  // a pointer to each
  void** extra = nullptr;      // or else all of them in one buffer
  bool is_cooperative = false;
  Handle start_event = nullptr;
  Handle stop_event = nullptr;
};

std::span<const std::byte> buffer_in(void** extra) {
  const auto is = [&](int place, Extra key) { return static_cast<Extra>(address_of(extra[place])) == key; };
  require(is(0, Extra::arguments) && is(2, Extra::size) && is(4, Extra::end) && extra[1] != nullptr &&
              extra[3] != nullptr,
          "`extra` must list the buffer, then its size, and then end");
  // Programs often point at an int, and HIP never reads it.
  u32 bytes = 0;
  std::memcpy(&bytes, extra[3], sizeof bytes);
  return {static_cast<const std::byte*>(extra[1]), bytes};
}

/// As in HIP, the kernel gets only the arguments that its metadata lists.
std::vector<std::byte> pack(const Kernel& kernel, const KernelCall& launch) {
  require(launch.arguments == nullptr || launch.extra == nullptr, "the arguments are given in both ways");
  const auto buffer = launch.extra != nullptr ? buffer_in(launch.extra) : std::span<const std::byte>();
  std::vector<std::byte> bytes;
  void** next = launch.arguments;
  for (const KernelArgument& argument : kernel.metadata.arguments) {
    if (argument.is_hidden()) continue;
    bytes.resize(std::max<size_t>(bytes.size(), argument.offset + argument.size));
    if (launch.extra == nullptr) {
      require(next != nullptr && *next != nullptr, "the pointer to an argument is null");
      std::memcpy(bytes.data() + argument.offset, *next++, argument.size);
    } else if (argument.offset < buffer.size()) {
      std::memcpy(bytes.data() + argument.offset, &buffer[argument.offset],
                  std::min<size_t>(argument.size, buffer.size() - argument.offset));
    }
  }
  return bytes;
}

/// HIP has other codes for a function that a module gave than for a stub.
void check_shape(const LoadedKernel& kernel, const DispatchRequest& request, bool is_of_module) {
  const auto fail = [&](Error error, const std::string& why) {
    throw Failure(error, readable_name(kernel.kernel->name) + ": " + why);
  };
  for (u32 axis = 0; axis < 3; ++axis) {
    const u64 threads = u64{request.grid[axis]} * request.block[axis];
    if (threads == 0 || high_word(threads) != 0) {
      fail(threads == 0 && is_of_module && release() >= 7 ? Error::invalid_value
                                                          : Error::invalid_configuration,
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
    fail(lacks_lds || (is_of_module && !fits_device) ? Error::invalid_value
         : breaks_bounds                             ? Error::launch_failure
                                                     : Error::invalid_configuration,
         error.what());
  }
}

KernelWork work_of(Runtime& runtime, const KernelCall& launch, u32 gpu) {
  const auto& [grid, block, lds_bytes, stream, attributes, attribute_count] = launch.configuration;
  Function& function = runtime.function(launch.function);
  DispatchRequest request{.grid = {grid.x, grid.y, grid.z},
                          .block = {block.x, block.y, block.z},
                          .dynamic_lds_bytes = lds_bytes,
                          .arguments = pack(*function.kernel.kernel, launch),
                          .stack_bytes = runtime.gpus[gpu].stack_bytes,
                          .chiplets = runtime.product().chiplets};
  require(!launch.is_cooperative || lds_bytes <= function.kernel.target().lds_bytes,
          "the device has not that much LDS", Error::cooperative_launch_too_large);
  check_shape(function.kernel, request, launch.function == function.handle);
  constexpr int kCooperative = 2;
  const bool is_cooperative =
      launch.is_cooperative ||
      std::ranges::any_of(list_of(attributes, attribute_count), [](const LaunchAttribute& each) {
        return each.kind == kCooperative && each.value[0] != 0;
      });
  if (is_cooperative) {
    const u64 most = timing::occupancy(runtime.product(), function.kernel, volume(request.block), lds_bytes)
                         .on_device(runtime.product());
    if (volume(request.grid) > most)
      throw Failure(Error::cooperative_launch_too_large,
                    fmt::format("the device holds {} of its blocks", most));
  }
  KernelWork work{launch.function, runtime.launcher.launch_of(function, gpu, runtime.product())};
  work.launch.request = std::move(request);
  work.launch.is_cooperative = is_cooperative;
  return work;
}

void submit(Runtime& runtime, const KernelCall& launch) {
  Stream& stream = runtime.streams.at(launch.configuration.stream,
                                      launch.is_cooperative ? Error::destroyed : Error::invalid_value);
  KernelWork work = work_of(runtime, launch, stream.gpu);
  if (launch.start_event != nullptr) runtime.record(runtime.events.at(launch.start_event), stream);
  runtime.submit(stream, std::move(work));
  if (launch.stop_event != nullptr) runtime.record(runtime.events.at(launch.stop_event), stream);
}

Error launch_kernel(const KernelCall& launch, const char* name = __builtin_FUNCTION()) {
  return call([&](Runtime& runtime) { submit(runtime, launch); }, name);
}

Error launch_configured(const LaunchConfiguration* configuration, KernelCall launch,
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

KernelWork kernel_work(Runtime& runtime, const KernelParameters& parameters) {
  const auto& [block, extra, function, grid, arguments, lds_bytes] = parameters;
  return work_of(runtime, {function, {grid, block, lds_bytes}, arguments, extra}, runtime.current_gpu());
}

GFXSIM_EXPORT Error __hipPushCallConfiguration(Size3 grid, Size3 block, size_t lds, Handle stream) {
  this_thread().configurations.push_back({grid, block, lds, stream});
  return Error::success;
}

GFXSIM_EXPORT Error __hipPopCallConfiguration(Size3* grid, Size3* block, size_t* lds, Handle* stream) {
  return call([&](Runtime&) {
    std::vector<LaunchConfiguration>& pushed = this_thread().configurations;
    require(!pushed.empty(), "a kernel was called without <<<>>>", Error::missing_configuration);
    const LaunchConfiguration& last = pushed.back();
    std::tie(*grid, *block, *lds, *stream) = std::tie(last.grid, last.block, last.lds_bytes, last.stream);
    pushed.pop_back();
  });
}

GFXSIM_EXPORT Error hipLaunchKernel(const void* stub, Size3 grid, Size3 block, void** arguments, size_t lds,
                                    Handle stream) {
  return launch_kernel({stub, {grid, block, lds, stream}, arguments});
}

GFXSIM_EXPORT Error hipExtLaunchKernel(const void* stub, Size3 grid, Size3 block, void** arguments,
                                       size_t lds, Handle stream, Handle start, Handle stop, int /*flags*/) {
  return launch_kernel({stub, {grid, block, lds, stream}, arguments, nullptr, false, start, stop});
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
      require(each != 0, "the grid or the block is empty",
              release() >= 7 ? Error::invalid_value : Error::invalid_configuration);
      require(threads % each == 0, "gfxsim needs a grid of whole blocks");
      return threads / each;
    };
    grid = {count(all_x, block.x), count(all_y, block.y), count(all_z, block.z)};
  });
  if (error != Error::success) return error;
  return launch_kernel({function, {grid, block, lds, stream}, arguments, extra, false, start, stop});
}

GFXSIM_PER_THREAD(hipLaunchKernel);
GFXSIM_PER_THREAD(hipLaunchCooperativeKernel);

}  // namespace gfxsim::hip
