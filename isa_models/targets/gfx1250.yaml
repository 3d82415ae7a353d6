name: gfx1250
architecture: CDNA 5
generation: cdna5
products: MI400 series, MI455X
elf_machine: 0x49
generic: {gfx12-5-generic: 0x5b}
features: [wave32, dot, wmma, wmma_f32, fp8, fp8_ocp, mx, nvfp4, sparse, tdm, clusters, sramecc, xnack, true16,
           packed_work_item_ids, kernarg_preload, architected_scratch, ids_in_trap_registers, vgpr_banks,
           wide_addresses, replicated_packed_scalars, store_counter, split_counters, long_nops, several_l2s,
           f32_constants_for_bf16, limits_bf16, limits_matrix_sums, scaled_infinity_is_nan,
           float_dots_ignore_clamp, fewer_clamps, pairs_ignore_omod, repeats_vop2_constants, max_sets_scc_on_tie,
           trap_writes_keep_scc, flat_atomics_ignore_mode, atomic_min_flushes, lds_stores_by_bytes,
           lds_counters_ignore_m0, scalar_floats, dpp_scalar_source, fixed_xnack, triton]
lds_bytes: 327680
lds_granule: 2048
vgpr_granule: 8
compute_units: 256
waves_per_compute_unit: 64
vgpr_kib_per_compute_unit: 512
checked_against: the CDNA 5 ISA guide; code from clang, Triton and AITER
