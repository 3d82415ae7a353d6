# It shares the host's memory, here two channels of DDR4-2667.
version: 1
product: AMD Athlon 3000G
target: gfx909
default: true
integrated: true
like: rxvega64
quantities:
  - source: AMD's product specification
    compute_units: 3
    clock_mhz: 1100
    llc_mib: 0
    memory_gbps: 42.7
  - source: an estimate
    l2_mib: 0.125
    memory_gib: 8
    l2_bytes_per_cycle: 128
    llc_gbps: 42.7
