name: gfx950
architecture: CDNA 4
generation: cdna4
products: MI350X, MI355X
elf_machine: 0x4f
generic: {gfx9-4-generic: 0x5f}
features: [wave64, dot, mfma, mfma_f64, fp8, fp8_ocp, mx, sparse, sramecc, xnack, legacy_16_bit, gpr_indexing,
           cmpx_writes_mask, unified_accumulators, packed_work_item_ids, kernarg_preload, preload_prologue,
           architected_scratch, several_l2s, allocated_sgprs, dx10_clamp, blgp_needs_blocks, limits_matrix_sums,
           shifts_swap_sources, prefers_second_nan, max_sets_scc_on_tie, dispatch_in_trap_registers,
           wave_id_in_workgroup_info, atomic_add_flushes, atomic_min_flushes, equal_offsets_store_once,
           lds_counters_ignore_m0, triton]
lds_bytes: 163840
lds_granule: 1280
vgpr_granule: 8
compute_units: 256
waves_per_compute_unit: 32
vgpr_kib_per_compute_unit: 512
checked_against: the CDNA 4 ISA guide; code from clang, Triton and AITER
