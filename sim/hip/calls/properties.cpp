// The calls that describe the device.
#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "sim/hip/runtime/call.h"

namespace gfxsim::hip {
namespace {

/// Everything in hipDeviceArch_t but funnel shifts, the extended barriers, surfaces and dynamic parallelism.
constexpr unsigned kAbilities = 0b0'1001'0111'1111'1111;
constexpr int kAlignment = 256;
constexpr int kWallClockKhz = 100'000;

void copy_text(std::span<char> to, const std::string& text) {
  require(to.data() != nullptr && !to.empty(), "there is no room for the text");
  std::snprintf(to.data(), to.size(), "%s", text.c_str());
}

std::span<char> room(char* start, int size) { return {start, static_cast<size_t>(std::max(size, 0))}; }

std::string bus_id(u32 gpu) { return fmt::format("0000:{:02x}:00.0", gpu); }

/// The fields that both layouts have. The rest is zero, which says that the device lacks it.
template <class Properties>
Properties common_properties(Runtime& runtime, int gpu) {
  const timing::Device& device = runtime.product();
  const isa::Target& target = *device.target;
  Properties properties{};
  properties.pci_bus = static_cast<int>(runtime.gpu(gpu));
  copy_text(properties.name, device.product + std::string(kStandInSuffix));
  copy_text(properties.architecture, with_usual_settings(runtime.target()).text());
  properties.memory_bytes = runtime.memory.capacity();
  properties.constant_bytes = INT_MAX;
  properties.lds_per_block = target.lds_bytes;
  properties.lds_per_unit = size_t{device.lds_kib} * 1024 / device.units_per_processor;
  properties.lanes = static_cast<int>(target.default_lanes());
  properties.registers_per_block = static_cast<int>(device.vgprs_per_simd * timing::kSimds *
                                                    target.default_lanes() / device.units_per_processor);
  properties.most_block_threads = kMostWorkItems;
  properties.largest_block.fill(kMostWorkItems);
  properties.largest_grid = {INT_MAX, 65535, 65535};
  // Like HIP, this counts a pair of RDNA's compute units as one.
  properties.compute_units = static_cast<int>(device.processors());
  properties.threads_per_unit =
      static_cast<int>(device.waves_per_simd * timing::kSimds * target.default_lanes());
  properties.clock_khz = static_cast<int>(device.clock_mhz * 1000);
  properties.timer_khz = properties.clock_khz;
  // A device file has only the bandwidth, which programs work out as twice the clock times the width.
  properties.memory_bus_bits = 4096;
  properties.memory_clock_khz =
      static_cast<int>(device.memory_gbps * 1e6 * 8 / 2 / properties.memory_bus_bits);
  properties.l2_bytes = static_cast<int>(std::min<f64>(device.l2_mib * 0x1p20, INT_MAX));
  properties.integrated = device.integrated ? 1 : 0;
  const std::string digits = target.name.substr(3);
  properties.major = std::stoi(digits.substr(0, digits.size() - 2));
  properties.minor = digits[digits.size() - 2] - '0';
  properties.abilities = kAbilities;
  properties.most_pitch = INT_MAX;
  properties.texture_alignment = properties.texture_pitch_alignment = kAlignment;
  properties.ecc = with_usual_settings(runtime.target()).sramecc.value_or(false) ? 1 : 0;
  properties.maps_host_memory = properties.managed_memory = properties.managed_concurrently = 1;
  properties.concurrent_kernels = properties.cooperative = 1;
  return properties;
}

Properties6 current_properties(Runtime& runtime, int gpu) {
  auto properties = common_properties<Properties6>(runtime, gpu);
  copy_text(properties.uuid, "gfxsim " + runtime.target().processor);
  properties.uuid.back() = static_cast<char>(gpu);
  properties.overlaps_copies = properties.copy_engines = properties.unified_addressing = 1;
  properties.stream_priorities = properties.host_atomics = properties.memory_pools = 1;
  properties.registers_host_memory = properties.registers_in_place = 1;
  properties.has_l1 = {1, 1};
  properties.persisting_l2_bytes = properties.l2_bytes;
  properties.lds_per_multiprocessor = properties.lds_per_unit;
  properties.most_lds_per_block = properties.lds_per_block;
  properties.registers_per_unit = properties.registers_per_block;
  properties.blocks_per_unit = static_cast<int>(runtime.product().workgroups_per_processor);
  return properties;
}

/// By the numbers of hipDeviceAttribute_t, which the releases share.
u64 attribute(Runtime& runtime, int number, int gpu) {
  const Properties6 all = current_properties(runtime, gpu);
  switch (number) {
    case 0:
      return all.ecc;
    case 2:
    case 3:
    case 4:
    case 8:
    case 9:
    case 10:
    case 12:
    case 14:
    case 15:
    case 20:
    case 24:
    case 78:
    case 85:
    case 88:
    case 89:
    case 90:
    case 10013:
    case 10016:
      return 1;
    case 5:
    case 10000:
      return all.clock_khz;
    case 16:
      return all.integrated;
    case 19:
    case 70:
      return all.l2_bytes;
    case 23:
      return all.major;
    case 25:
      return all.blocks_per_unit;
    case 26:
    case 27:
    case 28:
    case 55:
    case 56:
      return kMostWorkItems;
    case 29:
    case 30:
    case 31:
      return all.largest_grid[number - 29];
    case 57:
      return all.threads_per_unit;
    case 58:
      return all.most_pitch;
    case 59:
      return all.memory_bus_bits;
    case 60:
      return all.memory_clock_khz;
    case 61:
      return all.minor;
    case 63:
    case 10015:
      return all.compute_units;
    case 67:
      return all.pci_bus;
    case 71:
    case 72:
      return all.registers_per_block;
    case 74:
    case 75:
      return all.lds_per_block;
    case 76:
    case 10002:
      return all.lds_per_unit;
    case 81:
    case 82:
      return kAlignment;
    case 83:
      return all.constant_bytes;
    case 84:
      return all.memory_bytes;
    case 87:
      return all.lanes;
    case 10017:
      return kWallClockKhz;
    case 10018:
      return runtime.product().chiplets;
    case 10019:
      return runtime.product().target->most_vgprs();
    default:
      require((number >= 0 && number <= 91) || (number >= 10000 && number <= 10020),
              "there is no such attribute");
      return 0;
  }
}

}  // namespace

GFXSIM_EXPORT Error hipGetDeviceProperties(Properties5* properties, int device) {
  return call([&](Runtime& runtime) {
    out(properties) = common_properties<Properties5>(runtime, device);
    const int stepping = std::stoi(std::string(1, runtime.target().processor.back()), nullptr, 16);
    properties->architecture_number = properties->major * 100 + properties->minor * 10 + stepping;
  });
}

GFXSIM_EXPORT Error hipGetDevicePropertiesR0000(Properties5* properties, int device) {
  return hipGetDeviceProperties(properties, device);
}

GFXSIM_EXPORT Error hipGetDevicePropertiesR0600(Properties6* properties, int device) {
  return call([&](Runtime& runtime) { out(properties) = current_properties(runtime, device); });
}

GFXSIM_EXPORT Error hipDeviceGetAttribute(int* value, int number, int device) {
  return call([&](Runtime& runtime) {
    out(value) = static_cast<int>(std::min<u64>(attribute(runtime, number, device), INT_MAX));
  });
}

GFXSIM_EXPORT Error hipDeviceComputeCapability(int* major, int* minor, int device) {
  return call([&](Runtime& runtime) {
    out(major) = current_properties(runtime, device).major;
    out(minor) = current_properties(runtime, device).minor;
  });
}

GFXSIM_EXPORT Error hipDeviceGetName(char* name, int size, int device) {
  return call([&](Runtime& runtime) {
    copy_text(room(name, size), current_properties(runtime, device).name.data());
  });
}

GFXSIM_EXPORT Error hipDeviceGetUuid(std::array<char, 16>* uuid, int device) {
  return call([&](Runtime& runtime) { out(uuid) = current_properties(runtime, device).uuid; });
}

GFXSIM_EXPORT Error hipDeviceGetPCIBusId(char* text, int size, int device) {
  return call([&](Runtime& runtime) {
    const std::string id = bus_id(runtime.gpu(device));
    copy_text(room(text, size), id);
    require(size > std::ssize(id), "there is no room for the whole text");
  });
}

GFXSIM_EXPORT Error hipDeviceGetByPCIBusId(int* device, const char* text) {
  return call([&](Runtime& runtime) {
    require(text != nullptr, "the text is null");
    u32 gpu = 0;
    while (gpu < runtime.gpus.size() && bus_id(gpu) != text) ++gpu;
    out(device) = static_cast<int>(runtime.gpu(static_cast<int>(gpu), Error::invalid_value));
  });
}

}  // namespace gfxsim::hip
