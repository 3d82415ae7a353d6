version: 1
product: AMD Radeon RX 6900 XT
target: gfx1030
like: rx6800xt
quantities:
  - source: AMD's product specification
    compute_units: 80
