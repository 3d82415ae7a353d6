version: 1
product: AMD Radeon RX Vega 64
target: gfx900
default: true
like: mi50
quantities:
  - source: AMD's product specification
    compute_units: 64
    clock_mhz: 1546
    l2_mib: 4
    llc_mib: 0
    memory_gib: 8
    memory_gbps: 484
  - source: the ISA guide and LLVM's AMDGPU back end
    f64_cycles: 64
  - source: an estimate
    l2_bytes_per_cycle: 1024
    llc_gbps: 484
