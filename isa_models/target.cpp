#include "isa_models/target.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace gfxsim::isa {
namespace {

// clang-format off
constexpr auto kFeatureNames = std::to_array<std::string_view>({
    "wave32", "wave64", "dot", "mfma", "mfma_f64", "wmma", "wmma_f32", "xf32", "fp8", "fp8_fnuz", "fp8_ocp",
    "mx", "nvfp4", "sparse", "tdm", "clusters", "sramecc", "xnack", "legacy_16_bit",
    "gpr_indexing", "cmpx_writes_mask", "separate_accumulators", "unified_accumulators",
    "packed_work_item_ids", "kernarg_preload", "preload_prologue", "flushes_16_bit_products",
    "architected_scratch", "ids_in_trap_registers", "wmma_replicated", "true16", "vgpr_banks",
    "wide_addresses", "replicated_packed_scalars", "store_counter", "split_counters", "several_l2s",
    "ordered_lds_stores", "allocated_sgprs", "dx10_clamp", "permutes_by_halves", "transcendental_hazard",
    "repeats_dot_constants", "f32_constants_for_bf16", "saturation_keeps_infinity", "blgp_needs_blocks",
    "limits_bf16", "limits_matrix_sums", "scaled_infinity_is_nan", "canonical_fp8_nan",
    "float_dots_ignore_clamp", "fewer_clamps", "pairs_ignore_omod", "repeats_vop2_constants",
    "shifts_swap_sources", "prefers_second_nan",
    "max_sets_scc_on_tie", "trap_writes_keep_scc", "dispatch_in_trap_registers",
    "wave_id_in_workgroup_info", "atomic_add_flushes", "global_atomics_heed_mode",
    "flat_atomics_ignore_mode", "atomic_min_flushes", "equal_offsets_store_once", "lds_loads_whole_or_zero",
    "lds_stores_by_bytes", "flat_lds_wraps", "lds_counters_ignore_m0", "triton",
});
// clang-format on
static_assert(kFeatureNames.size() == static_cast<std::size_t>(Feature::triton) + 1);

constexpr auto kGenerationNames = std::to_array<std::string_view>(
    {"gcn5", "cdna1", "cdna2", "cdna3", "cdna4", "cdna5", "rdna2", "rdna3", "rdna4"});
static_assert(kGenerationNames.size() == static_cast<std::size_t>(Generation::rdna4) + 1);

constexpr auto kTargetFiles = std::to_array<const char*>({
#include "target_files.inc"
});

Target parse_target(const char* text) {
  const YAML::Node file = YAML::Load(text);
  Target target;
  target.name = file["name"].as<std::string>();
  target.architecture = file["architecture"].as<std::string>();
  const auto* generation = std::ranges::find(kGenerationNames, file["generation"].as<std::string>(""));
  if (generation == kGenerationNames.end()) throw std::logic_error(target.name + " has no known generation");
  target.generation = static_cast<Generation>(generation - kGenerationNames.begin());
  target.products = file["products"].as<std::string>();
  target.checked_against = file["checked_against"].as<std::string>();
  target.elf_machine = file["elf_machine"].as<u32>();
  if (file["generic"]) target.generic = file["generic"].as<std::map<std::string, u32>>();
  for (const auto& name : file["features"]) {
    const auto feature = find_feature(name.Scalar());
    if (!feature) throw std::logic_error(target.name + " has the unknown feature " + name.Scalar());
    target.features.insert(*feature);
  }
  target.lds_bytes = file["lds_bytes"].as<u32>();
  target.lds_granule = file["lds_granule"].as<u32>();
  target.vgpr_granule = file["vgpr_granule"].as<u32>();
  target.compute_units = file["compute_units"].as<u32>();
  target.waves_per_compute_unit = file["waves_per_compute_unit"].as<u32>();
  target.vgpr_kib_per_compute_unit = file["vgpr_kib_per_compute_unit"].as<u32>();
  return target;
}

}  // namespace

std::string_view name_of(Feature feature) { return kFeatureNames.at(static_cast<std::size_t>(feature)); }

std::optional<Feature> find_feature(std::string_view name) {
  const auto* found = std::ranges::find(kFeatureNames, name);
  if (found == kFeatureNames.end()) return std::nullopt;
  return static_cast<Feature>(found - kFeatureNames.begin());
}

std::span<const Target> all_targets() {
  static const std::vector<Target> targets = [] {
    std::vector<Target> parsed(kTargetFiles.size());
    std::ranges::transform(kTargetFiles, parsed.begin(), parse_target);
    std::ranges::sort(parsed, {},
                      [](const Target& target) { return std::pair(target.name.size(), target.name); });
    return parsed;
  }();
  return targets;
}

const Target* find_target(std::string_view name) {
  const auto targets = all_targets();
  const auto found = std::ranges::find(targets, name, &Target::name);
  return found == targets.end() ? nullptr : &*found;
}

}  // namespace gfxsim::isa
