version: 1
product: AMD Radeon RX 6900 XT
target: gfx1030
default: true
like: base/rdna
quantities:
  - source: AMD's product specification
    compute_units: 80
    clock_mhz: 2250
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
    l2_bytes_per_cycle: 2048
    llc_gbps: 1900
