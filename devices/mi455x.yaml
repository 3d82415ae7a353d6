# Its eight chiplets share two L2 caches, and the model counts a chiplet for each L2.
version: 1
product: AMD Instinct MI455X
target: gfx1250
default: true
like: base/rdna
quantities:
  - source: AMD's whitepaper on CDNA 5
    compute_units: 256
    chiplets: 2
    clock_mhz: 2400
    l2_mib: 96
    l2_bytes_per_cycle: 11250
    llc_mib: 0
    llc_gbps: 23300
    memory_gib: 432
    memory_gbps: 23300
  - source: the ISA guide and LLVM's AMDGPU back end
    units_per_processor: 1
    vgprs_per_simd: 1024
    vgpr_granule: 16
    lds_kib: 320
    lds_granule: 2048
    lds_banks: 64
    l1_kib: 64
    slow_vector_cycles: 2
  - source: an estimate
    loaded_clock_share: 0.7
    l1_bytes_per_cycle: 128
    in_flight_kib: 128
    memory_latency_ns: 400
    read_efficiency: 0.8
    atomic_bytes_per_cycle: 2048
