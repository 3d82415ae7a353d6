# It shares the host's memory, here 128 bits of LPDDR5X-8000.
version: 1
product: AMD Radeon 860M
target: gfx1152
default: true
integrated: true
like: rx7600
quantities:
  - source: AMD's product specification
    compute_units: 8
    clock_mhz: 3000
    llc_mib: 0
    memory_gbps: 128
  - source: an estimate
    l2_mib: 1
    memory_gib: 32
    l2_bytes_per_cycle: 512
    llc_gbps: 128
