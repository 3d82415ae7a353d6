version: 1
product: AMD Instinct MI325X
target: gfx942
like: mi308x
calibration: 24 times that AMD measured for AITER's GEMMs
quantities:
  - source: AMD's product specification
    compute_units: 304
    chiplets: 8
    clock_mhz: 2100
    memory_gib: 256
    memory_gbps: 6000
  - source: assumed to be as rocjitsu measured on an MI355X
    llc_gbps: 6700
    read_efficiency: 0.77
  - source: an estimate
    write_efficiency: 0.5
    launch_us: 1.4
  - source: fitted
    loaded_clock_share: 0.5225
    llc_latency_ns: 511
    memory_latency_ns: 600.6
