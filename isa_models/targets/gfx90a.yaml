name: gfx90a
architecture: CDNA 2
generation: cdna2
products: MI210, MI250, MI250X
elf_machine: 0x3f
features: [wave64, dot, mfma, mfma_f64, sramecc, xnack, legacy_16_bit, gpr_indexing, cmpx_writes_mask,
           unified_accumulators, packed_work_item_ids, kernarg_preload, preload_prologue, flushes_16_bit_products,
           allocated_sgprs, dx10_clamp, shifts_swap_sources, prefers_second_nan, atomic_add_flushes,
           equal_offsets_store_once,
           coarse_float_atomics, triton]
lds_bytes: 65536
lds_granule: 512
vgpr_granule: 8
compute_units: 110
waves_per_compute_unit: 32
vgpr_kib_per_compute_unit: 512
checked_against: AMD's matrix layout tables; code from clang, Triton and Tensile
