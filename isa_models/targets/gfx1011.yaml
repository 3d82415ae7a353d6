name: gfx1011
family: gfx1010
products: Radeon Pro V520, Pro 5600M
elf_machine: 0x34
compute_units: 36
with: [dot]
