version: 1
product: AMD Instinct MI300A
target: gfx942
integrated: true
like: mi300x
quantities:
  - source: AMD's product specification
    compute_units: 228
    chiplets: 6
    memory_gib: 128
