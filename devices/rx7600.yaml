version: 1
product: AMD Radeon RX 7600
target: gfx1102
default: true
like: rx7900xtx
quantities:
  - source: AMD's product specification
    compute_units: 32
    clock_mhz: 2655
    l2_mib: 2
    llc_mib: 32
    memory_gib: 8
    memory_gbps: 288
  - source: the ISA guide and LLVM's AMDGPU back end
    vgprs_per_simd: 1024
    vgpr_granule: 16
  - source: an estimate
    l2_bytes_per_cycle: 1024
    llc_gbps: 1000
