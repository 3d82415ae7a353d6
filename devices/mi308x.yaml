version: 1
product: AMD Instinct MI308X
target: gfx942
like: base/gcn
calibration: 257 times that AMD measured for AITER's GEMMs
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
    launch_us: 0.8
    clock_mhz: 1318
    fill_us: 0.897
    memory_latency_ns: 570.6
    llc_latency_ns: 424.1
    llc_gbps: 3695
    write_efficiency: 0.8001
    in_flight_kib: 51.45
    memory_issue_cycles: 9.409
    atomic_bytes_per_cycle: 222
  - source: fitted for mi355x
    non_temporal_saving: 0.17
