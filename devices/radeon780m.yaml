# It shares the host's memory, here 128 bits of LPDDR5X-7500.
version: 1
product: AMD Radeon 780M
target: gfx1103
default: true
integrated: true
like: rx7600
quantities:
  - source: AMD's product specification
    compute_units: 12
    clock_mhz: 2700
    llc_mib: 0
    memory_gbps: 120
  - source: an estimate
    l2_mib: 2
    memory_gib: 32
    l2_bytes_per_cycle: 512
    llc_gbps: 120
