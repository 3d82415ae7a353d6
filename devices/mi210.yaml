version: 1
product: AMD Instinct MI210
target: gfx90a
like: mi250x
quantities:
  - source: AMD's product specification
    compute_units: 104
