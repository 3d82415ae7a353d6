version: 1
product: AMD Radeon RX 9060 XT
target: gfx1200
default: true
like: rx9070xt
quantities:
  - source: AMD's product specification
    compute_units: 32
    clock_mhz: 3130
    l2_mib: 4
    llc_mib: 32
    memory_gib: 16
    memory_gbps: 320
  - source: an estimate
    l2_bytes_per_cycle: 1024
    llc_gbps: 1150
