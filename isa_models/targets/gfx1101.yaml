name: gfx1101
family: gfx1100
products: Radeon RX 7800 XT, RX 7700 XT, Pro W7700, Pro V710
elf_machine: 0x46
compute_units: 60
without: [sgpr_init_bug]
