version: 1
product: AMD Instinct MI355X
target: gfx950
default: true
like: base/gcn
calibration: 1298 times that AMD measured for AITER's GEMMs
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
    read_efficiency: 0.77
  - source: fitted
    loaded_clock_share: 0.6193
    traffic_power_share: 0.9
    launch_us: 1.515
    fill_us: 0.9698
    memory_latency_ns: 446.3
    llc_latency_ns: 370.6
    llc_gbps: 8499
    write_efficiency: 0.503
    writing_together: 0.6658
    in_flight_kib: 23.56
    memory_issue_cycles: 52.45
    atomic_bytes_per_cycle: 90.49
