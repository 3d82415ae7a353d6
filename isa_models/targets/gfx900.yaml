name: gfx900
architecture: GCN 5.0
generation: gcn5
products: Radeon RX Vega 64, RX Vega 56, MI25
elf_machine: 0x2c
generic: {gfx9-generic: 0x51}
features: [wave64, xnack, legacy_16_bit, gpr_indexing, cmpx_writes_mask, allocated_sgprs, dx10_clamp,
           shifts_swap_sources, prefers_second_nan, equal_offsets_store_once]
lds_bytes: 65536
lds_granule: 512
vgpr_granule: 4
compute_units: 64
waves_per_compute_unit: 40
vgpr_kib_per_compute_unit: 256
checked_against: the Vega ISA guide; code from clang and Tensile
