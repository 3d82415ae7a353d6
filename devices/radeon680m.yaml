# It shares the host's memory, here 128 bits of LPDDR5-6400.
version: 1
product: AMD Radeon 680M
target: gfx1035
default: true
integrated: true
like: rx6800xt
quantities:
  - source: AMD's product specification
    compute_units: 12
    clock_mhz: 2200
    llc_mib: 0
    memory_gbps: 102.4
  - source: an estimate
    l2_mib: 2
    memory_gib: 32
    l2_bytes_per_cycle: 512
    llc_gbps: 102.4
