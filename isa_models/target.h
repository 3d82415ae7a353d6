// What each GPU has. The facts are in targets/*.yaml; code asks for a feature, never for a name.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa_models/types.h"

namespace gfxsim::isa {

enum class Feature : u8 {
  // What a launch file's `needs` asks for.
  wave32,
  wave64,
  dot,
  mfma,
  mfma_f64,
  wmma,
  wmma_f32,
  xf32,
  fp8,
  fp8_fnuz,
  fp8_ocp,
  mx,
  nvfp4,
  sparse,
  scalar_floats,
  tdm,
  clusters,
  // Differences in how the same code behaves.
  sramecc,                    // d16 loads clear the other half of the register
  xnack,                      // accepts the :xnack suffix
  legacy_16_bit,              // most 16-bit results clear the upper half
  gpr_indexing,               // s_set_gpr_idx_on
  cmpx_writes_mask,           // v_cmpx writes a scalar destination as well as EXEC
  separate_accumulators,      // AGPRs are a second register file
  unified_accumulators,       // AGPRs follow the VGPRs at the descriptor's offset
  packed_work_item_ids,       // x, y and z share v0
  kernarg_preload,            // leading arguments arrive in SGPRs
  preload_prologue,           // code that preloads starts 256 bytes after the entry
  flushes_16_bit_products,    // f16 and bf16 MFMA and dot flush denormals in every mode
  architected_scratch,        // no SGPRs describe the scratch memory
  ids_in_trap_registers,      // workgroup ids arrive in TTMP registers
  wmma_replicated,            // every 16 lanes hold all of A and B
  true16,                     // operands name register halves
  vgpr_banks,                 // s_set_vgpr_msb
  wide_addresses,             // 57-bit buffer descriptors, signed offsets, flat scratch with a lane number
  replicated_packed_scalars,  // packed f32 reads one SGPR for both halves
  store_counter,              // stores have a wait counter of their own, and flat instructions count in order
  split_counters,             // s_wait_loadcnt and its kin
  long_nops,                  // s_nop counts in 7 bits, and not in 4
  several_l2s,                // a store stays in its chiplet's L2 until it is written back
  ordered_lds_stores,         // compilers count on a barrier to order LDS stores that were not waited for
  allocated_sgprs,            // a wave has only the scalar registers that its descriptor asks for
  dx10_clamp,                 // MODE chooses whether NaN clamps to 0, and can turn output modifiers off
  permutes_by_halves,         // ds_permute keeps within each 32 lanes of a wave64
  transcendental_hazard,      // a VALU instruction does not wait for a transcendental one's result
  repeats_dot_constants,      // an inline factor of v_dot2 fills both halves, but for f16 ones summed in f32
  f32_constants_for_bf16,     // a bf16 source finds an inline float only in its high half
  saturation_keeps_infinity,  // FP16_OVFL limits only finite values in a conversion to 8 bits
  blgp_needs_blocks,          // an MFMA of one block has no broadcasts, unless its inputs are f32
  limits_bf16,                // FP16_OVFL limits bf16 results too
  limits_matrix_sums,         // FP16_OVFL limits the f32 and i32 sums of matrix instructions
  scaled_infinity_is_nan,     // under FP16_OVFL, in a scaled conversion to 8 bits
  canonical_fp8_nan,          // conversions from and to 8 bits make every NaN negative
  float_dots_ignore_clamp,    // v_dot2 of f16 and bf16
  fewer_clamps,               // integer products, bf16 functions and packed conversions ignore clamp
  pairs_ignore_omod,          // a result of two 16-bit floats ignores an output modifier
  repeats_vop2_constants,     // an inline factor of v_pk_fmac or v_dot2acc fills both halves
  shifts_swap_sources,        // DPP moves the value of v_lshlrev and its kin, not the count
  prefers_second_nan,         // the minimum or maximum of two NaNs is the second
  max_sets_scc_on_tie,        // s_max of equal values sets SCC
  trap_writes_keep_scc,       // a scalar instruction that may not write its TTMP leaves SCC too
  dispatch_in_trap_registers,  // TTMP6 to TTMP11 repeat the packet's address and the ids
  wave_id_in_workgroup_info,   // the SGPR of workgroup information holds the wave's number
  atomic_add_flushes,          // an f32 atomic add in global memory flushes its inputs in every mode
  coarse_float_atomics,        // a float atomic does nothing to fine-grained memory, and returns 0
  global_atomics_heed_mode,    // MODE chooses what float compares flush in global memory, as in the LDS
  flat_atomics_ignore_mode,    // flat atomics keep denormals even in the LDS
  atomic_min_flushes,          // an atomic minimum or maximum gives its flushed input, not the original
  equal_offsets_store_once,    // a paired LDS store to one address takes its first data
  lds_loads_whole_or_zero,     // a load that is partly outside the LDS gives only zeros
  lds_stores_by_bytes,         // a store that is partly outside the LDS writes every byte inside
  flat_lds_wraps,              // a flat address in the LDS has 17 bits
  lds_counters_ignore_m0,      // ds_append and ds_consume take their address from the offset alone
  dpp_scalar_source,           // the second source of a DPP instruction may be a scalar or a constant
  flat_offset_bug,             // a flat access to global memory ignores the instruction's offset
  scratch_offset_bug,          // a negative scratch offset beside a VGPR must be a multiple of 4
  lds_alignment_bug,           // in WGP mode, an LDS access of several dwords must be aligned to its size
  branch_offset_bug,           // a branch over 0x3f dwords goes wrong
  prefetch_bug,                // s_inst_prefetch can hang the wave
  mad_forwarding_bug,          // v_mad_u64_u32 may read a factor that it has already overwritten
  sgpr_init_bug,               // a wave32 kernel must start with 16 SGPRs or more
  fixed_xnack,                 // XNACK is on unless the code says otherwise
  triton,                      // Triton compiles for it
};

/// Whose encodings, descriptors, hazards and rounding of matrix sums a target has. These are tables, not
/// single features.
enum class Generation : u8 { gcn5, cdna1, cdna2, cdna3, cdna4, cdna5, rdna1, rdna2, rdna3, rdna4 };

std::string_view name_of(Feature feature);
std::optional<Feature> find_feature(std::string_view name);
/// Whether the feature is a capability that users ask for, as opposed to a detail of behaviour.
constexpr bool is_capability(Feature feature) { return feature <= Feature::clusters; }

struct Target {
  std::string name;
  std::string family;        // the target whose file it takes its facts from, or its own name
  std::string architecture;  // as users know it
  Generation generation{};
  std::string products;
  std::string checked_against;
  u32 elf_machine = 0;
  std::map<std::string, u32> generic;  // generic targets whose code runs here, with their ELF machine
  std::set<Feature> features;
  u32 lds_bytes = 0;     // for one workgroup
  u32 lds_granule = 0;   // the unit in which it is allocated
  u32 vgpr_granule = 0;  // the descriptor's unit in wave64; wave32 doubles it
  u32 compute_units = 0;
  u32 waves_per_compute_unit = 0;
  u32 vgpr_kib_per_compute_unit = 0;

  bool has(Feature feature) const { return features.contains(feature); }
  bool heads_family() const { return family == name; }
  u32 default_lanes() const { return has(Feature::wave32) ? 32 : 64; }
  /// For one wave, with the accumulation registers.
  u32 most_vgprs() const { return has(Feature::vgpr_banks) ? 1024 : has(Feature::mfma) ? 512 : 256; }
};

std::span<const Target> all_targets();
const Target* find_target(std::string_view name);

}  // namespace gfxsim::isa
