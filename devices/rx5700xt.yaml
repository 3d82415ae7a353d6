version: 1
product: AMD Radeon RX 5700 XT
target: gfx1010
default: true
like: rx6800xt
quantities:
  - source: AMD's product specification
    compute_units: 40
    clock_mhz: 1905
    l2_mib: 4
    llc_mib: 0
    memory_gib: 8
    memory_gbps: 448
  - source: the ISA guide and LLVM's AMDGPU back end
    waves_per_simd: 20
    vgpr_granule: 8
  - source: an estimate
    l2_bytes_per_cycle: 1024
    llc_gbps: 448
