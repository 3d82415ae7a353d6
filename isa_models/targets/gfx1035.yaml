name: gfx1035
family: gfx1030
products: Radeon 680M, 660M
elf_machine: 0x3d
compute_units: 12
