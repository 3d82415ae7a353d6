version: 1
product: AMD Radeon RX 6800 XT
target: gfx1030
default: true
like: base/rdna
calibration: 360 times that AMD measured for rocBLAS's GEMMs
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
    register_bank_cycles: 0.5768
    clock_mhz: 2279
    l2_bytes_per_cycle: 1436
    llc_latency_ns: 217
    l2_latency_cycles: 193.5
    lds_latency_cycles: 26.49
    read_efficiency: 0.95
    llc_gbps: 2076
    write_efficiency: 0.8868
