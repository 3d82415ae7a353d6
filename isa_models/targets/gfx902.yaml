name: gfx902
family: gfx900
products: Ryzen 5 2400G, Ryzen 3 2200G
elf_machine: 0x2d
compute_units: 11
