version: 1
product: AMD Instinct MI325X
target: gfx942
like: mi300x
calibration: 24 times that AMD measured for AITER's GEMMs
quantities:
  - source: AMD's product specification
    memory_gib: 256
    memory_gbps: 6000
  - source: fitted
    loaded_clock_share: 0.56
    llc_latency_ns: 511
    memory_latency_ns: 600.6
