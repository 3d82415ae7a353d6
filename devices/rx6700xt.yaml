version: 1
product: AMD Radeon RX 6700 XT
target: gfx1031
default: true
like: rx6800xt
quantities:
  - source: AMD's product specification
    compute_units: 40
    clock_mhz: 2581
    l2_mib: 3
    llc_mib: 96
    memory_gib: 12
    memory_gbps: 384
  - source: an estimate
    l2_bytes_per_cycle: 1536
    llc_gbps: 1400
