# AMD publishes no specification of it. It shares its GDDR6 with the host.
version: 1
product: AMD BC-250
target: gfx1013
default: true
integrated: true
like: rx5700xt
quantities:
  - source: an estimate
    compute_units: 24
    clock_mhz: 2000
    l2_mib: 2
    memory_gib: 16
    memory_gbps: 448
