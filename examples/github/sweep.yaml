targets: [gfx90a, gfx942, gfx950]
kernels: [../cmake/tile.yaml]
problems:
  - {m: [16, 256], n: [48, 256], k: [4, 512]}
