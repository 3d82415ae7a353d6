// `targets` and `kernels`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/cli/command.h"
#include "sim/cli/option_values.h"
#include "sim/launch/selection.h"
#include "sim/support/lists.h"
#include "sim/timing/device.h"

namespace gfxsim::cli {
namespace {

void add_no_options(po::options_description& /*options*/) {}

void list_targets_command(const po::variables_map& options, Report& report) {
  const std::string name = text_of(options, "operand");
  const isa::Target* chosen = !options.contains("operand") ? nullptr : parse_modelled_target(name).model();
  if (const timing::Device* device = timing::find_product(name)) report.details["device"] = device->name;
  for (const isa::Target& target : isa::all_targets()) {
    if (chosen != nullptr && chosen != &target) continue;
    std::vector<std::string_view> features;
    for (const isa::Feature feature : target.features) {
      if (isa::is_capability(feature)) features.push_back(isa::name_of(feature));
    }
    report.details["targets"].push_back({{"name", target.name},
                                         {"architecture", target.architecture},
                                         {"products", target.products},
                                         {"features", features},
                                         {"lds_bytes", target.lds_bytes},
                                         {"compute_units", target.compute_units},
                                         {"waves_per_compute_unit", target.waves_per_compute_unit},
                                         {"wave_size", target.default_lanes()},
                                         {"triton", target.has(isa::Feature::triton)},
                                         {"checked_against", target.checked_against}});
    report.text += fmt::format("{:<8} {}: {}\n         {} KiB of LDS; {}\n         checked against {}\n",
                               target.name, target.architecture, target.products, target.lds_bytes / 1024,
                               fmt::join(features, " "), target.checked_against);
  }
  report.text += "No model has been compared with a run on hardware.\n";
}

void list_kernels_command(const po::variables_map& /*options*/, Report& report) {
  for (const auto& [name, path] : bundled_kernels()) {
    const LaunchFile file = LaunchFile::load(path);
    const std::vector<LaunchFile> variants = file.variants();
    std::vector<std::string> types;
    std::vector<std::string> targets;
    for (const LaunchFile& variant : variants) {
      if (const auto type = variant.gemm("a")) add_once(types, type->word());
    }
    for (const isa::Target& target : isa::all_targets()) {
      if (std::ranges::any_of(
              variants, [&](const LaunchFile& variant) { return missing_features(variant, target).empty(); }))
        targets.push_back(target.name);
    }
    const std::string description = file.at("description").text();
    report.details["kernels"].push_back({{"name", name},
                                         {"description", description},
                                         {"types", types},
                                         {"targets", targets},
                                         {"file", path.string()}});
    report.text += fmt::format("{:<16} {}\n{:17}types: {}\n{:17}targets: {}\n", name, description, "",
                               fmt::join(types, " "), "", fmt::join(targets, " "));
  }
}

const Registration kTargets({"targets", "[NAME]", "list the GPUs that gfxsim models, or describe one",
                             "gfxsim targets --json", add_no_options, list_targets_command});
const Registration kKernels({"kernels", "", "list the GEMM kernels that come with gfxsim", "gfxsim kernels",
                             add_no_options, list_kernels_command});

}  // namespace
}  // namespace gfxsim::cli
