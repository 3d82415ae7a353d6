name: gfx1033
family: gfx1030
products: Steam Deck
elf_machine: 0x39
compute_units: 8
