name: gfx1010
architecture: RDNA 1
generation: rdna1
products: Radeon RX 5700 XT, RX 5600 XT, Pro W5700
elf_machine: 0x33
generic: {gfx10-1-generic: 0x52}
features: [wave32, wave64, xnack, store_counter, ordered_lds_stores, dx10_clamp, permutes_by_halves,
           shifts_swap_sources, prefers_second_nan, global_atomics_heed_mode, equal_offsets_store_once,
           flat_offset_bug, scratch_offset_bug, lds_alignment_bug, branch_offset_bug, prefetch_bug,
           coarse_float_atomics, triton]
lds_bytes: 65536
lds_granule: 512
vgpr_granule: 4
compute_units: 40
waves_per_compute_unit: 40
vgpr_kib_per_compute_unit: 256
checked_against: the RDNA 1 ISA guide; code from clang, Triton and Tensile
