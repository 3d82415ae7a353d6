# One of its two dies, which is what HIP shows as a device.
version: 1
product: AMD Instinct MI250X
target: gfx90a
default: true
like: base/gcn
quantities:
  - source: AMD's product specification
    compute_units: 110
    chiplets: 1
    clock_mhz: 1700
    l1_kib: 16
    l2_mib: 8
    llc_mib: 0
    memory_gib: 64
    memory_gbps: 1638
  - source: AMD's whitepaper on CDNA 2
    l2_bytes_per_cycle: 4096
  - source: an estimate
    line_bytes: 64
    llc_gbps: 1638
    loaded_clock_share: 0.8
