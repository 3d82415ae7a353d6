version: 1
product: AMD Radeon RX 7800 XT
target: gfx1101
default: true
like: rx7900xtx
quantities:
  - source: AMD's product specification
    compute_units: 60
    clock_mhz: 2430
    l2_mib: 4
    llc_mib: 64
    memory_gib: 16
    memory_gbps: 624
  - source: an estimate
    l2_bytes_per_cycle: 2048
    llc_gbps: 2300
