version: 1
product: AMD Radeon RX 7900 XTX
target: gfx1100
default: true
like: base/rdna
quantities:
  - source: AMD's product specification
    compute_units: 96
    clock_mhz: 2500
    l1_kib: 32
    l2_mib: 6
    llc_mib: 96
    memory_gib: 24
    memory_gbps: 960
  - source: an estimate
    l2_bytes_per_cycle: 3072
    llc_gbps: 3500
