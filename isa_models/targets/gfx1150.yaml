name: gfx1150
family: gfx1151
products: Radeon 890M, 880M
elf_machine: 0x43
compute_units: 16
vgpr_kib_per_compute_unit: 256
