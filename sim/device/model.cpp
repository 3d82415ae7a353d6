#include "sim/device/model.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/support/text.h"

namespace gfxsim::device {
namespace {

constexpr u32 kMostProcessors = 2048;

/// The bundled device whose name is in the GPU's, or else one with as many processors.
const timing::Device& most_alike(const Record& record, const isa::Target& target) {
  std::string name = lower_case(record.device.at("name").get<std::string>());
  std::erase(name, ' ');
  const auto likeness = [&](const timing::Device& device) {
    return (mentions(name, device.name) ? 2 : 0) +
           (record.device.at("multiprocessors") == device.processors() ? 1 : 0);
  };
  const timing::Device* best = &timing::default_device(target);
  for (const auto& [key, device] : timing::bundled_devices()) {
    if (device.target == &target && likeness(device) > likeness(*best)) best = &device;
  }
  return *best;
}

/// A GPU with fewer chiplets is a partition, and is taken to get their share of the memory's bandwidth. The
/// model gives each chiplet the same number of processors.
timing::Device scaled(const timing::Device& whole, u32 processors) {
  timing::Device part = whole;
  const u32 on_chiplet = whole.processors() / whole.chiplets;
  part.chiplets = std::min((processors + on_chiplet - 1) / on_chiplet, whole.chiplets);
  part.compute_units = processors / part.chiplets * part.chiplets * whole.units_per_processor;
  part.llc_gbps = whole.llc_gbps * part.chiplets / whole.chiplets;
  part.memory_gbps = whole.memory_gbps * part.chiplets / whole.chiplets;
  part.name = fmt::format("{}-{}cu", whole.name, part.compute_units);
  part.calibration.clear();
  part.errors.clear();
  for (const char* quantity : {"compute_units", "chiplets", "llc_gbps", "memory_gbps"})
    part.sources[quantity] = "scaled from " + whole.name;
  return part;
}

}  // namespace

Model model_of(const Record& record, const isa::Target& target, const std::string& chosen) {
  const timing::Device whole =
      chosen.empty() ? most_alike(record, target) : timing::choose_device(chosen, target);
  Model model{whole, static_cast<u64>((whole.l2_mib * whole.chiplets + whole.llc_mib) * 0x1p20)};
  // HIP counts what holds a workgroup, which on RDNA is a pair of compute units.
  const u32 processors = record.device.at("multiprocessors");
  if (processors == whole.processors()) return model;
  const bool scales = chosen.empty() && processors != 0 && processors <= kMostProcessors;
  if (scales) model.device = scaled(whole, processors);
  model.mismatch =
      fmt::format("the GPU has {} compute units, and {} has {}; {}",
                  u64{processors} * whole.units_per_processor, whole.name, whole.compute_units,
                  scales ? fmt::format("the model is scaled to {}, with {:.0f} GB/s of memory bandwidth",
                                       model.device.compute_units, model.device.memory_gbps)
                         : "the model is taken as it is");
  return model;
}

}  // namespace gfxsim::device
