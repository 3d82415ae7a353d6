# It shares the host's memory, here 256 bits of LPDDR5X-8000.
version: 1
product: AMD Radeon 8060S
target: gfx1151
default: true
integrated: true
like: rx7900xtx
quantities:
  - source: AMD's product specification
    compute_units: 40
    clock_mhz: 2900
    l2_mib: 2
    llc_mib: 32
    memory_gib: 128
    memory_gbps: 256
  - source: an estimate
    l2_bytes_per_cycle: 1024
    llc_gbps: 1000
