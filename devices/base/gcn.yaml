# The compute unit of GCN 5 and CDNA: four SIMDs that each issue for a wave every four cycles.
version: 1
quantities:
  - source: the ISA guide and LLVM's AMDGPU back end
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
  - source: assumed to be as rocjitsu measured on an MI355X
    vector_latency_cycles: 0
    branch_cycles: 22
    barrier_cycles: 8
    lds_latency_cycles: 56
    scalar_latency_cycles: 80
    l1_latency_cycles: 120
    l1_bytes_per_cycle: 64
    memory_issue_cycles: 12
    l2_latency_cycles: 215
  - source: an estimate
    fetch_cycles: 20
    workgroup_start_cycles: 400
    in_flight_kib: 32
    loaded_clock_share: 0.9
    traffic_power_share: 0.5
    writing_together: 0.5
    llc_latency_ns: 300
    memory_latency_ns: 400
    read_efficiency: 0.8
    write_efficiency: 0.7
    atomic_bytes_per_cycle: 256
    launch_us: 1.4
    fill_us: 1
