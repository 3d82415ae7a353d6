name: gfx1152
family: gfx1151
products: Radeon 860M
elf_machine: 0x55
compute_units: 8
vgpr_kib_per_compute_unit: 256
