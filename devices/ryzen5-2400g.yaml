# It shares the host's memory, here two channels of DDR4-2933.
version: 1
product: AMD Ryzen 5 2400G
target: gfx902
default: true
integrated: true
like: rxvega64
quantities:
  - source: AMD's product specification
    compute_units: 11
    clock_mhz: 1250
    llc_mib: 0
    memory_gbps: 46.9
  - source: an estimate
    l2_mib: 1
    memory_gib: 16
    l2_bytes_per_cycle: 256
    llc_gbps: 46.9
