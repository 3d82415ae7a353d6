version: 1
product: AMD Instinct MI308X
target: gfx942
like: base/gcn
calibration: 257 times that AMD measured for AITER's GEMMs
errors:
  matrix: {low: 0.8998, high: 1.037, rows: 231}
  short: {low: 0.9183, high: 1.063, rows: 20}
quantities:
  - source: AMD's product specification
    compute_units: 80
    l1_kib: 32
    line_bytes: 128
    l2_mib: 4
    llc_mib: 256
    memory_gib: 192
    memory_gbps: 5300
  - source: assumed to be as rocjitsu measured on an MI355X
    l2_bytes_per_cycle: 1280
  - source: an estimate
    chiplets: 4
    loaded_clock_share: 1
    read_efficiency: 0.6
  - source: fitted
    launch_us: 0.4607
    clock_mhz: 1319
    fill_us: 0.8523
    memory_latency_ns: 576.1
    llc_latency_ns: 406
    llc_gbps: 3519
    write_efficiency: 0.9995
    in_flight_kib: 47.75
    memory_issue_cycles: 12.36
    atomic_bytes_per_cycle: 181.5
  - source: fitted for mi355x
    non_temporal_saving: 0.1607
