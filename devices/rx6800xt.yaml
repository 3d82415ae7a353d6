version: 1
product: AMD Radeon RX 6800 XT
target: gfx1030
default: true
like: base/rdna
calibration: 360 times that AMD measured for rocBLAS's GEMMs
errors:
  vector: {low: 0.8657, high: 1.292, rows: 360}
quantities:
  - source: AMD's product specification
    compute_units: 72
    l1_kib: 16
    l2_mib: 4
    llc_mib: 128
    memory_gib: 16
    memory_gbps: 512
  - source: the ISA guide and LLVM's AMDGPU back end
    vgprs_per_simd: 1024
    vgpr_granule: 16
    f64_cycles: 16
  - source: an estimate
    launch_us: 4
    loaded_clock_share: 1
  - source: fitted
    register_bank_cycles: 0.5115
    clock_mhz: 2228
    l2_bytes_per_cycle: 1526
    llc_latency_ns: 205.4
    l2_latency_cycles: 197.1
    lds_latency_cycles: 26.6
    read_efficiency: 0.99
    llc_gbps: 2998
    write_efficiency: 0.8512
