version: 1
product: AMD Instinct MI325X
target: gfx942
like: mi300x
calibration: 24 times that AMD measured for AITER's GEMMs
quantities:
  - source: AMD's product specification
    memory_gib: 256
    memory_gbps: 6000
  - source: fitted for mi308x
    in_flight_kib: 47.75
    write_efficiency: 0.9995
    launch_us: 0.4607
  - source: an estimate
    fetch_cycles: 20
  - source: fitted
    loaded_clock_share: 0.5151
    llc_latency_ns: 320.5
    memory_latency_ns: 757.7
