version: 1
product: AMD Radeon RX 6600 XT
target: gfx1032
default: true
like: rx6800xt
quantities:
  - source: AMD's product specification
    compute_units: 32
    clock_mhz: 2589
    l2_mib: 2
    llc_mib: 32
    memory_gib: 8
    memory_gbps: 256
  - source: an estimate
    l2_bytes_per_cycle: 1024
    llc_gbps: 950
