name: gfx1034
family: gfx1030
products: Radeon RX 6500 XT, RX 6400
elf_machine: 0x3e
compute_units: 16
