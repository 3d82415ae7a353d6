name: gfx906
architecture: GCN 5.1
generation: gcn5
products: MI50, MI60, Radeon VII
elf_machine: 0x2f
generic: {gfx9-generic: 0x51}
features: [wave64, dot, sramecc, xnack, legacy_16_bit, gpr_indexing, cmpx_writes_mask, allocated_sgprs, dx10_clamp,
           shifts_swap_sources, prefers_second_nan, equal_offsets_store_once]
lds_bytes: 65536
lds_granule: 512
vgpr_granule: 4
compute_units: 60
waves_per_compute_unit: 40
vgpr_kib_per_compute_unit: 256
checked_against: the Vega 7 nm ISA guide; code from clang and Tensile
