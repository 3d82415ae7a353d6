schema: 1
targets: [gfx942]
kernels: [launch.yaml]
params: {LOADS_IN_FLIGHT: [0, 1]}
problems: [[2, 64, 4], [2, 60, 4]]
check: true
