# It shares the host's memory, here two channels of DDR4-3200.
version: 1
product: AMD Ryzen 7 5700G
target: gfx90c
default: true
integrated: true
like: rxvega64
quantities:
  - source: AMD's product specification
    compute_units: 8
    clock_mhz: 2000
    llc_mib: 0
    memory_gbps: 51.2
  - source: an estimate
    l2_mib: 1
    memory_gib: 32
    l2_bytes_per_cycle: 256
    llc_gbps: 51.2
