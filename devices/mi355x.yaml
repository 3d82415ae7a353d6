version: 1
product: AMD Instinct MI355X
target: gfx950
default: true
like: base/gcn
calibration: 1426 times that AMD measured for AITER's GEMMs, in assembly and in Triton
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
    non_temporal_saving: 0.1799
    loaded_clock_share: 0.6164
    launch_us: 1.572
    memory_latency_ns: 445.8
    llc_latency_ns: 365.6
    llc_gbps: 8590
    write_efficiency: 0.5046
    in_flight_kib: 23.42
    memory_issue_cycles: 48.87
    l1_bytes_per_cycle: 58.74
    read_efficiency: 0.7364
    atomic_bytes_per_cycle: 83.24
  - source: rounded from a wider fit, and then held fixed
    traffic_power_share: 0.9
    writing_together: 0.6
    fill_us: 1
