version: 1
name: "mi300x"
product: "AMD Instinct MI300X"
target: gfx942
calibration: "1 measured times of the stand-in runtime, not of hardware"
quantities:
  - source: "AMD's product specification"
    compute_units: 304
    chiplets: 8
    l1_kib: 32
    line_bytes: 128
    l2_mib: 4
    llc_mib: 256
    memory_gib: 192
    clock_mhz: 2100
    memory_gbps: 5300
  - source: "an estimate"
    fetch_cycles: 20
    workgroup_start_cycles: 400
    traffic_power_share: 0.5
    write_efficiency: 0.5
    writing_together: 0.5
  - source: "assumed to be as rocjitsu measured on an MI355X"
    vector_latency_cycles: 0
    branch_cycles: 22
    barrier_cycles: 8
    lds_latency_cycles: 56
    scalar_latency_cycles: 80
    l1_latency_cycles: 120
    l1_bytes_per_cycle: 64
    l2_latency_cycles: 215
    l2_bytes_per_cycle: 1280
    llc_gbps: 6700
    read_efficiency: 0.77
  - source: "fitted"
    launch_us: 49.3297
  - source: "fitted for mi308x"
    memory_issue_cycles: 11.33
    in_flight_kib: 46.27
    atomic_bytes_per_cycle: 293.4
    fill_us: 0.6615
  - source: "fitted for mi325x"
    loaded_clock_share: 0.5225
    llc_latency_ns: 511
    memory_latency_ns: 600.6
  - source: "the ISA guide and LLVM's AMDGPU back end"
    units_per_processor: 1
    waves_per_simd: 8
    vgprs_per_simd: 512
    vgpr_granule: 8
    sgprs_per_simd: 800
    workgroups_per_processor: 16
    lds_kib: 64
    lds_granule: 512
    lds_banks: 32
    lds_checks_whole_wave: 0
    issue_cycles: 4
    vector_cycles: 4
    simple_vector_cycles: 4
    slow_vector_cycles: 16
    f64_cycles: 4
