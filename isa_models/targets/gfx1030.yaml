name: gfx1030
architecture: RDNA 2
generation: rdna2
products: Radeon RX 6800, RX 6800 XT, RX 6900 XT, Pro W6800
elf_machine: 0x36
generic: {gfx10-3-generic: 0x53}
features: [wave32, wave64, dot, store_counter, ordered_lds_stores, dx10_clamp, permutes_by_halves,
           shifts_swap_sources, prefers_second_nan, wave_id_in_workgroup_info, global_atomics_heed_mode,
           equal_offsets_store_once,
           coarse_float_atomics, triton]
lds_bytes: 65536
lds_granule: 1024
vgpr_granule: 4
compute_units: 72
waves_per_compute_unit: 32
vgpr_kib_per_compute_unit: 256
checked_against: the RDNA 2 ISA guide; code from clang, Triton and Tensile
