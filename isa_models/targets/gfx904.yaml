name: gfx904
family: gfx900
products: Radeon Pro Vega 20, Pro Vega 16
elf_machine: 0x2e
compute_units: 20
