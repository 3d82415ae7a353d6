description: The mended twin of complex_temporaries.yaml
code: complex_temporaries.s
params: {MENDED: 1}
gemm: {a: c32, d: c32}
require: ["m % 16 == 0", "n % 16 == 0", "k % 4 == 0", "k > 0"]
grid: [n / 16, m / 16]
block: [32]
args: [a, b, d, n, k]
