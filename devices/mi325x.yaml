version: 1
product: AMD Instinct MI325X
target: gfx942
like: mi308x
quantities:
  - source: AMD's product specification
    compute_units: 304
    chiplets: 8
    clock_mhz: 2100
    memory_gib: 256
    memory_gbps: 6000
  - source: an estimate
    loaded_clock_share: 0.65
    llc_gbps: 6000
    read_efficiency: 0.75
    write_efficiency: 0.6
