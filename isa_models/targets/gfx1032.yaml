name: gfx1032
family: gfx1030
products: Radeon RX 6600 XT, RX 6650 XT, Pro W6600
elf_machine: 0x38
compute_units: 32
