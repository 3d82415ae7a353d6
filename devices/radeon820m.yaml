# It shares the host's memory, here 128 bits of LPDDR5X-8000.
version: 1
product: AMD Radeon 820M
target: gfx1153
default: true
integrated: true
like: rx7600
quantities:
  - source: AMD's product specification
    compute_units: 2
    clock_mhz: 2800
    llc_mib: 0
    memory_gbps: 128
  - source: an estimate
    l2_mib: 0.25
    memory_gib: 16
    l2_bytes_per_cycle: 256
    llc_gbps: 128
