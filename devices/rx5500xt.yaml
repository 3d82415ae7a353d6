version: 1
product: AMD Radeon RX 5500 XT
target: gfx1012
default: true
like: rx5700xt
quantities:
  - source: AMD's product specification
    compute_units: 22
    clock_mhz: 1845
    l2_mib: 2
    llc_mib: 0
    memory_gib: 8
    memory_gbps: 224
  - source: an estimate
    l2_bytes_per_cycle: 512
    llc_gbps: 224
