name: gfx1036
family: gfx1030
products: Ryzen 9 7950X, Radeon 610M
elf_machine: 0x45
compute_units: 2
