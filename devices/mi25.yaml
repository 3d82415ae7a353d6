version: 1
product: AMD Instinct MI25
target: gfx900
like: rxvega64
quantities:
  - source: AMD's product specification
    clock_mhz: 1500
    memory_gib: 16
