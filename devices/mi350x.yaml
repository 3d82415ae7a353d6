version: 1
product: AMD Instinct MI350X
target: gfx950
like: mi355x
quantities:
  - source: AMD's product specification
    clock_mhz: 2200
