version: 1
product: AMD Instinct MI308X
target: gfx942
like: base/gcn
quantities:
  - source: AMD's product specification
    compute_units: 80
    l1_kib: 32
    line_bytes: 128
    l2_mib: 4
    llc_mib: 256
    memory_gib: 192
    memory_gbps: 5300
  - source: an estimate
    chiplets: 4
    clock_mhz: 1420
    loaded_clock_share: 1
    l2_bytes_per_cycle: 1280
    llc_gbps: 3000
    read_efficiency: 0.5
    write_efficiency: 0.4
