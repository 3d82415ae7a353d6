# It shares the host's memory, here 128 bits of LPDDR5-5500.
version: 1
product: Steam Deck
target: gfx1033
default: true
integrated: true
like: rx6800xt
quantities:
  - source: Valve's product specification
    compute_units: 8
    clock_mhz: 1600
    llc_mib: 0
    memory_gbps: 88
  - source: an estimate
    l2_mib: 1
    memory_gib: 16
    l2_bytes_per_cycle: 512
    llc_gbps: 88
