version: 1
product: AMD Instinct MI300X
target: gfx942
default: true
like: mi325x
quantities:
  - source: AMD's product specification
    memory_gib: 192
    memory_gbps: 5300
