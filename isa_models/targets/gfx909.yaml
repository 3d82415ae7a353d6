name: gfx909
family: gfx900
products: Athlon 3000G
elf_machine: 0x31
compute_units: 3
