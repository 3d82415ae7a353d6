version: 1
product: AMD Radeon Pro Vega 20
target: gfx904
default: true
like: rxvega64
quantities:
  - source: AMD's product specification
    compute_units: 20
    memory_gib: 4
  - source: an estimate
    clock_mhz: 1283
    l2_mib: 1
    memory_gbps: 189
    l2_bytes_per_cycle: 512
    llc_gbps: 189
