name: gfx1153
family: gfx1151
products: Radeon 820M
elf_machine: 0x58
compute_units: 2
vgpr_kib_per_compute_unit: 256
