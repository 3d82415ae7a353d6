version: 1
product: AMD Radeon RX 7900 XTX
target: gfx1100
default: true
like: base/rdna
calibration: 360 times that AMD measured for rocBLAS's GEMMs
errors:
  matrix: {low: 0.8444, high: 1.182, rows: 360}
quantities:
  - source: AMD's product specification
    compute_units: 96
    clock_mhz: 2500
    l1_kib: 32
    l2_mib: 6
    llc_mib: 96
    memory_gib: 24
    memory_gbps: 960
  - source: an estimate
    l2_latency_cycles: 200
    launch_us: 4
    l2_channels: 24
  - source: the ISA guide and LLVM's AMDGPU back end
    dual_issue: 1
  - source: fitted
    workgroup_start_cycles: 2059
    llc_gbps: 3760
    read_efficiency: 0.6833
    l2_bytes_per_cycle: 6523
    matrix_gap_cycles: 2.496
    matrix_port_cycles: 0.7953
    lds_efficiency: 0.4542
    llc_latency_ns: 183.3
    memory_latency_ns: 145.8
    lds_latency_cycles: 32.61
