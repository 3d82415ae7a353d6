# The workgroup processor of RDNA: two compute units with two SIMD32 each.
version: 1
quantities:
  - source: the ISA guide and LLVM's AMDGPU back end
    units_per_processor: 2
    chiplets: 1
    waves_per_simd: 16
    vgprs_per_simd: 1536
    vgpr_granule: 24
    sgprs_per_simd: 0
    workgroups_per_processor: 32
    lds_kib: 128
    lds_granule: 512
    lds_banks: 32
    lds_checks_whole_wave: 0
    line_bytes: 128
    issue_cycles: 1
    vector_cycles: 1
    simple_vector_cycles: 1
  - source: LLVM's scheduling model
    slow_vector_cycles: 4
    f64_cycles: 32
    vector_latency_cycles: 4
    branch_cycles: 32
  - source: an estimate
    barrier_cycles: 16
    fetch_cycles: 20
    workgroup_start_cycles: 400
    lds_latency_cycles: 40
    scalar_latency_cycles: 40
    l1_latency_cycles: 80
    l1_bytes_per_cycle: 64
    memory_issue_cycles: 4
    in_flight_kib: 32
    loaded_clock_share: 0.9
    traffic_power_share: 0.5
    writing_together: 0.5
    l2_latency_cycles: 200
    llc_latency_ns: 150
    memory_latency_ns: 250
    read_efficiency: 0.88
    write_efficiency: 0.8
    atomic_bytes_per_cycle: 256
    launch_us: 1.4
    fill_us: 1
