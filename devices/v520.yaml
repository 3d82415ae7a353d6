version: 1
product: AMD Radeon Pro V520
target: gfx1011
default: true
like: rx5700xt
quantities:
  - source: AMD's product specification
    compute_units: 36
    clock_mhz: 1600
    l2_mib: 4
    llc_mib: 0
    memory_gib: 8
    memory_gbps: 512
  - source: an estimate
    l2_bytes_per_cycle: 1024
    llc_gbps: 512
