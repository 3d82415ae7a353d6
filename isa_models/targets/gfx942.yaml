name: gfx942
architecture: CDNA 3
generation: cdna3
products: MI300A, MI300X, MI308X, MI325X
elf_machine: 0x4c
generic: {gfx9-4-generic: 0x5f}
features: [wave64, dot, mfma, mfma_f64, xf32, fp8, fp8_fnuz, sparse, sramecc, xnack, legacy_16_bit, gpr_indexing,
           cmpx_writes_mask, unified_accumulators, packed_work_item_ids, kernarg_preload, preload_prologue,
           architected_scratch, several_l2s, allocated_sgprs, dx10_clamp, blgp_needs_blocks, limits_matrix_sums,
           shifts_swap_sources, prefers_second_nan, max_sets_scc_on_tie, dispatch_in_trap_registers,
           wave_id_in_workgroup_info, atomic_add_flushes, atomic_min_flushes, equal_offsets_store_once,
           lds_counters_ignore_m0, triton]
lds_bytes: 65536
lds_granule: 512
vgpr_granule: 8
compute_units: 304
waves_per_compute_unit: 32
vgpr_kib_per_compute_unit: 512
checked_against: AMD's matrix layout tables; code from clang, Triton, Tensile and AITER
