# It shares the host's memory, here two channels of DDR5-5200.
version: 1
product: AMD Ryzen 9 7950X
target: gfx1036
default: true
integrated: true
like: rx6800xt
quantities:
  - source: AMD's product specification
    compute_units: 2
    clock_mhz: 2200
    llc_mib: 0
    memory_gbps: 83.2
  - source: an estimate
    l2_mib: 0.25
    memory_gib: 32
    l2_bytes_per_cycle: 256
    llc_gbps: 83.2
