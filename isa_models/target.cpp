#include "isa_models/target.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace gfxsim::isa {
namespace {

// clang-format off
constexpr auto kFeatureNames = std::to_array<std::string_view>({
    "wave32", "wave64", "dot", "mfma", "mfma_f64", "wmma", "wmma_f32", "xf32", "fp8", "fp8_fnuz", "fp8_ocp",
    "mx", "nvfp4", "sparse", "scalar_floats", "tdm", "clusters", "sramecc", "xnack", "legacy_16_bit",
    "gpr_indexing", "cmpx_writes_mask", "separate_accumulators", "unified_accumulators",
    "packed_work_item_ids", "kernarg_preload", "preload_prologue", "flushes_16_bit_products",
    "architected_scratch", "ids_in_trap_registers", "wmma_replicated", "true16", "vgpr_banks",
    "wide_addresses", "replicated_packed_scalars", "store_counter", "split_counters", "long_nops",
    "several_l2s",
    "ordered_lds_stores", "allocated_sgprs", "dx10_clamp", "permutes_by_halves", "transcendental_hazard",
    "repeats_dot_constants", "f32_constants_for_bf16", "saturation_keeps_infinity", "blgp_needs_blocks",
    "limits_bf16", "limits_matrix_sums", "scaled_infinity_is_nan", "canonical_fp8_nan",
    "float_dots_ignore_clamp", "fewer_clamps", "pairs_ignore_omod", "repeats_vop2_constants",
    "shifts_swap_sources", "prefers_second_nan",
    "max_sets_scc_on_tie", "trap_writes_keep_scc", "dispatch_in_trap_registers",
    "wave_id_in_workgroup_info", "atomic_add_flushes", "coarse_float_atomics", "global_atomics_heed_mode",
    "flat_atomics_ignore_mode", "atomic_min_flushes", "equal_offsets_store_once", "lds_loads_whole_or_zero",
    "lds_stores_by_bytes", "flat_lds_wraps", "lds_counters_ignore_m0",
    "dpp_scalar_source", "flat_offset_bug", "scratch_offset_bug", "lds_alignment_bug", "branch_offset_bug",
    "prefetch_bug", "mad_forwarding_bug", "sgpr_init_bug", "fixed_xnack", "triton",
});
// clang-format on
static_assert(kFeatureNames.size() == static_cast<std::size_t>(Feature::triton) + 1);

constexpr auto kGenerationNames = std::to_array<std::string_view>(
    {"gcn5", "cdna1", "cdna2", "cdna3", "cdna4", "cdna5", "rdna1", "rdna2", "rdna3", "rdna4"});
static_assert(kGenerationNames.size() == static_cast<std::size_t>(Generation::rdna4) + 1);

constexpr auto kTargetFiles = std::to_array<const char*>({
#include "target_files.inc"
});

std::set<Feature> features_in(const YAML::Node& list, const std::string& target) {
  std::set<Feature> features;
  for (const auto& name : list) {
    const auto feature = find_feature(name.Scalar());
    if (!feature) throw std::logic_error(target + " has the unknown feature " + name.Scalar());
    features.insert(*feature);
  }
  return features;
}

/// What a relative's file leaves out comes from `family`, the file of its family's head.
Target parse_target(const YAML::Node& file, const YAML::Node& family) {
  const auto fact = [&](const char* key) { return file[key] ? file[key] : family[key]; };
  Target target;
  target.name = file["name"].as<std::string>();
  target.family = family["name"].as<std::string>();
  target.architecture = fact("architecture").as<std::string>();
  const auto* generation = std::ranges::find(kGenerationNames, family["generation"].as<std::string>(""));
  if (generation == kGenerationNames.end()) throw std::logic_error(target.name + " has no known generation");
  target.generation = static_cast<Generation>(generation - kGenerationNames.begin());
  target.products = file["products"].as<std::string>();
  target.checked_against = file["checked_against"].as<std::string>("LLVM's differences from " +
                                                                   target.family + "; code from clang");
  target.elf_machine = file["elf_machine"].as<u32>();
  if (fact("generic")) target.generic = fact("generic").as<std::map<std::string, u32>>();
  target.features = features_in(family["features"], target.name);
  target.features.merge(features_in(file["with"], target.name));
  for (const Feature feature : features_in(file["without"], target.name)) target.features.erase(feature);
  target.lds_bytes = fact("lds_bytes").as<u32>();
  target.lds_granule = fact("lds_granule").as<u32>();
  target.vgpr_granule = fact("vgpr_granule").as<u32>();
  target.compute_units = file["compute_units"].as<u32>();
  target.waves_per_compute_unit = fact("waves_per_compute_unit").as<u32>();
  target.vgpr_kib_per_compute_unit = fact("vgpr_kib_per_compute_unit").as<u32>();
  return target;
}

std::vector<Target> parse_targets() {
  std::map<std::string, YAML::Node> files;
  for (const char* text : kTargetFiles) {
    const YAML::Node file = YAML::Load(text);
    files.emplace(file["name"].as<std::string>(), file);
  }
  std::vector<Target> targets;
  for (const auto& [name, file] : std::as_const(files)) {
    const auto family = files.find(file["family"].as<std::string>(name));
    if (family == files.end()) throw std::logic_error(name + " has no known family");
    targets.push_back(parse_target(file, family->second));
  }
  std::ranges::sort(targets, {},
                    [](const Target& target) { return std::pair(target.name.size(), target.name); });
  return targets;
}

}  // namespace

std::string_view name_of(Feature feature) { return kFeatureNames.at(static_cast<std::size_t>(feature)); }

std::optional<Feature> find_feature(std::string_view name) {
  const auto* found = std::ranges::find(kFeatureNames, name);
  if (found == kFeatureNames.end()) return std::nullopt;
  return static_cast<Feature>(found - kFeatureNames.begin());
}

std::span<const Target> all_targets() {
  static const std::vector<Target> targets = parse_targets();
  return targets;
}

const Target* find_target(std::string_view name) {
  const auto targets = all_targets();
  const auto found = std::ranges::find(targets, name, &Target::name);
  return found == targets.end() ? nullptr : &*found;
}

}  // namespace gfxsim::isa
