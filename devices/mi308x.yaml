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
    clock_mhz: 1276
    launch_us: 0.9489
    fill_us: 0.6615
    memory_latency_ns: 581.3
    llc_latency_ns: 278.9
    llc_gbps: 3212
    write_efficiency: 0.7912
    in_flight_kib: 46.27
    memory_issue_cycles: 11.33
    atomic_bytes_per_cycle: 293.4
