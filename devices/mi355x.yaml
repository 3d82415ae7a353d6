version: 1
product: AMD Instinct MI355X
target: gfx950
default: true
like: base/gcn
calibration: 1426 times that AMD measured for AITER's GEMMs, in assembly and in Triton
errors:
  compiled: {low: 0.8785, high: 1.124, rows: 99}
  matrix: {low: 0.9044, high: 1.121, rows: 1119}
  short: {low: 0.7019, high: 1.133, rows: 208}
quantities:
  - source: AMD's product specification
    compute_units: 256
    chiplets: 8
    clock_mhz: 2400
    l1_kib: 32
    line_bytes: 128
    l2_mib: 4
    llc_mib: 256
    memory_gib: 288
    memory_gbps: 8000
  - source: the ISA guide and LLVM's AMDGPU back end
    lds_kib: 160
    lds_granule: 1280
    lds_banks: 64
  - source: measured on an MI355X by rocjitsu (timing-measured-scheduler.md, gfx950_mi355x_measured.json)
    lds_checks_whole_wave: 1
    simple_vector_cycles: 2
    slow_vector_cycles: 8
    l2_bytes_per_cycle: 1280
  - source: fitted
    non_temporal_saving: 0.1607
    loaded_clock_share: 0.6787
    launch_us: 1.44
    memory_latency_ns: 467.3
    llc_latency_ns: 404.1
    llc_gbps: 8718
    write_efficiency: 0.6039
    in_flight_kib: 24.88
    memory_issue_cycles: 61.73
    l1_bytes_per_cycle: 51.31
    read_efficiency: 0.7537
    atomic_bytes_per_cycle: 111.8
  - source: rounded from a wider fit, and then held fixed
    traffic_power_share: 0.9
    writing_together: 0.6
    fill_us: 1
