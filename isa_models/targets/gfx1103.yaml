name: gfx1103
family: gfx1100
products: Radeon 780M, 760M, 740M
elf_machine: 0x44
compute_units: 12
vgpr_kib_per_compute_unit: 256
without: [sgpr_init_bug]
