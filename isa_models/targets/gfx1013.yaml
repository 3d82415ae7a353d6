name: gfx1013
family: gfx1010
products: BC-250
elf_machine: 0x42
compute_units: 24
