version: 1
product: AMD Radeon RX 9070 XT
target: gfx1201
default: true
like: rx7900xtx
quantities:
  - source: AMD's product specification
    compute_units: 64
    clock_mhz: 2970
    l1_kib: 32
    l2_mib: 8
    llc_mib: 64
    memory_gib: 16
    memory_gbps: 640
  - source: an estimate
    l2_bytes_per_cycle: 2048
    llc_gbps: 2300
