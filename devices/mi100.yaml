version: 1
product: AMD Instinct MI100
target: gfx908
default: true
like: base/gcn
quantities:
  - source: AMD's product specification
    compute_units: 120
    chiplets: 1
    clock_mhz: 1502
    l1_kib: 16
    l2_mib: 8
    llc_mib: 0
    memory_gib: 32
    memory_gbps: 1229
  - source: the ISA guide and LLVM's AMDGPU back end
    waves_per_simd: 10
    vgprs_per_simd: 256
    vgpr_granule: 4
    f64_cycles: 8
    line_bytes: 64
  - source: AMD's whitepaper on CDNA
    l2_bytes_per_cycle: 2048
  - source: an estimate
    llc_gbps: 1229
