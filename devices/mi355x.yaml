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
    loaded_clock_share: 0.6126
    traffic_power_share: 0.9
    launch_us: 1.454
    fill_us: 1.023
    memory_latency_ns: 441.9
    llc_latency_ns: 368.1
    llc_gbps: 8272
    write_efficiency: 0.4854
    writing_together: 0.5122
    in_flight_kib: 23.17
    memory_issue_cycles: 52.63
    atomic_bytes_per_cycle: 88.72
