name: gfx1031
family: gfx1030
products: Radeon RX 6700 XT, RX 6750 XT
elf_machine: 0x37
compute_units: 40
