name: gfx1201
architecture: RDNA 4
generation: rdna4
products: Radeon RX 9070 XT, AI Pro R9700
elf_machine: 0x4e
generic: {gfx12-generic: 0x59}
features: [wave32, wave64, dot, wmma, fp8, fp8_ocp, sparse, true16, packed_work_item_ids, architected_scratch,
           ids_in_trap_registers, store_counter, split_counters, long_nops, repeats_dot_constants, saturation_keeps_infinity,
           canonical_fp8_nan, float_dots_ignore_clamp, pairs_ignore_omod, repeats_vop2_constants,
           max_sets_scc_on_tie, trap_writes_keep_scc, flat_atomics_ignore_mode, atomic_min_flushes,
           lds_stores_by_bytes, flat_lds_wraps, lds_counters_ignore_m0, scalar_floats, dpp_scalar_source, triton]
lds_bytes: 65536
lds_granule: 1024
vgpr_granule: 4
compute_units: 64
waves_per_compute_unit: 32
vgpr_kib_per_compute_unit: 384
checked_against: AMD's matrix layout tables; code from clang, Triton and TensileLite
