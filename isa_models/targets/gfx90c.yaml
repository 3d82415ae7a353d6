name: gfx90c
family: gfx900
products: Ryzen 7 5700G, Ryzen 5 5600G, Ryzen 7 4700G
elf_machine: 0x32
compute_units: 8
