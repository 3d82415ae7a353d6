name: gfx908
architecture: CDNA 1
generation: cdna1
products: MI100
elf_machine: 0x30
features: [wave64, dot, mfma, sramecc, xnack, legacy_16_bit, gpr_indexing, cmpx_writes_mask, separate_accumulators,
           allocated_sgprs, dx10_clamp, shifts_swap_sources, prefers_second_nan, atomic_add_flushes,
           equal_offsets_store_once,
           coarse_float_atomics, triton]
lds_bytes: 65536
lds_granule: 512
vgpr_granule: 4
compute_units: 120
waves_per_compute_unit: 40
vgpr_kib_per_compute_unit: 512
checked_against: AMD's matrix layout tables; code from clang, Triton and Tensile
