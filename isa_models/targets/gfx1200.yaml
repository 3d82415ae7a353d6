name: gfx1200
family: gfx1201
products: Radeon RX 9060 XT
elf_machine: 0x48
compute_units: 32
