name: gfx1102
family: gfx1100
products: Radeon RX 7600, RX 7600 XT, Pro W7600
elf_machine: 0x47
compute_units: 32
vgpr_kib_per_compute_unit: 256
