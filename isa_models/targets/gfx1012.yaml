name: gfx1012
family: gfx1010
products: Radeon RX 5500 XT, Pro W5500
elf_machine: 0x35
compute_units: 22
with: [dot]
