name: gfx1100
architecture: RDNA 3
generation: rdna3
products: Radeon RX 7900 XTX, Pro W7900
elf_machine: 0x41
generic: {gfx11-generic: 0x54}
features: [wave32, wave64, dot, wmma, wmma_replicated, true16, packed_work_item_ids, architected_scratch,
           store_counter, dx10_clamp, permutes_by_halves, transcendental_hazard, repeats_dot_constants,
           float_dots_ignore_clamp, pairs_ignore_omod, repeats_vop2_constants, trap_writes_keep_scc,
           wave_id_in_workgroup_info, atomic_add_flushes, global_atomics_heed_mode, atomic_min_flushes,
           lds_loads_whole_or_zero, mad_forwarding_bug, sgpr_init_bug, coarse_float_atomics, triton]
lds_bytes: 65536
lds_granule: 1024
vgpr_granule: 4
compute_units: 96
waves_per_compute_unit: 32
vgpr_kib_per_compute_unit: 384
checked_against: AMD's matrix layout tables; code from clang, Triton and Tensile
