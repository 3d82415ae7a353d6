version: 1
product: AMD Radeon RX 6500 XT
target: gfx1034
default: true
like: rx6800xt
quantities:
  - source: AMD's product specification
    compute_units: 16
    clock_mhz: 2815
    l2_mib: 1
    llc_mib: 16
    memory_gib: 4
    memory_gbps: 144
  - source: an estimate
    l2_bytes_per_cycle: 512
    llc_gbps: 480
