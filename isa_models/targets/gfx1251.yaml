name: gfx1251
family: gfx1250
products: no announced product
elf_machine: 0x5a
compute_units: 256
