// What launch files can say, each on a naive kernel that spells the same thing out in C++.
#include "sim/launch/expression.h"
#include "tests/support/npy.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

i64 value_of(const std::string& text) {
  return evaluate(Expression::parse(text), [](const Expression& /*name*/) { return 10; });
}

TEST_CASE("expressions follow C") {
  CHECK(value_of("1 + 2 * 3 - x / 3 % 2") == 1 + 2 * 3 - 10 / 3 % 2);
  CHECK(value_of("1 << 2 + 1 | 0x10 & ~1 ^ 2") == (1 << (2 + 1) | ((0x10 & ~1) ^ 2)));
  CHECK(value_of("x > 3 && !(x == 4) ? -7 / 2 : 1 / 0") == -3);
  CHECK(value_of("cdiv(x, 4) + min(x, 3, 5) + max(-1, -2) + log2(x) + cdiv(0, 8)") == 3 + 3 - 1 + 3);
  for (const std::string& bad :
       std::vector<std::string>{"", "1 +", "(1", "1 2", "1 / 0", "1 << 63", "9223372036854775807 + 1", "1.5",
                                "cdiv(1)", std::string(500, '(')}) {
    CHECK_THROWS_AS(value_of(bad), std::invalid_argument);
  }
}

/// A kernel over row and col of D, with these parameters before m, n and k.
Outcome run_gemm(const std::string& parameters, const std::string& body, const std::string& launch,
                 const std::string& options = "") {
  const std::string source = "extern \"C\" __global__ void k(" + parameters +
                             ", int m, int n, int k) {\nconst int row = blockIdx.x, col = threadIdx.x;\nif "
                             "(col >= n) return;\nfloat sum = 0;\n" +
                             body + "\n}\n";
  return run_files("k.hip", source, "code: k.hip\ngrid: [m, batch]\nblock: [64]\n" + launch,
                   "--target gfx90a -m 19 -n 37 -k 72 " + options);
}

constexpr const char* kPlainSum = "for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + col];\n";

TEST_CASE("epilogues with further tensors") {
  const auto run_with = [](const std::string& epilogue, const std::string& code) {
    return run_gemm("float* a, float* b, float* d, float* bias, float* gate",
                    kPlainSum + ("const float x = sum + bias[col];\nd[row * n + col] = " + code + ";"),
                    "gemm: {a: f32, d: f32}\nbuffers:\n  bias: {type: f32, shape: [n], fill: random}\n  "
                    "gate: {type: f32, shape: [m, 1], fill: random}\n"
                    "epilogue: \"" +
                        epilogue + "\"\nargs: [a, b, d, bias, gate, m, n, k]\n");
  };
  expect(run_with("relu(product + bias) * gate", "(x > 0 ? x : 0) * gate[row]"), 0);
  expect(run_with("relu(product + bias) * gate", "x * gate[row]"), 1);
  expect(run_with("silu(product + bias) - 0.5", "x / (1 + __builtin_expf(-x)) - 0.5f"), 0);
  expect(
      run_with("gelu(product + bias)", "x / (1 + __builtin_expf(-1.5957691f * (x + 0.044715f * x * x * x)))"),
      0);
  expect(run_with("gelu(product + bias)", "x / (1 + __builtin_expf(-1.702f * x))"), 1);
  expect(run_with("sqrt(product)", "x"), 2, {"cannot use 'sqrt'"});
}

TEST_CASE("packed 4-bit and 6-bit operands, a tiled layout, and scales by row, block and tensor") {
  const std::string parameters =
      "unsigned char* a, unsigned char* b, float* d, float* scale_a, unsigned char* scale_b, float* whole";
  const std::string body = R"(
for (int i = 0; i < k; ++i) {
  const int nibble = ((row / 4 * 9 + i / 8) * 4 + row % 4) * 8 + i % 8, x = a[nibble / 2] >> nibble % 2 * 4 & 15;
  const int first = (col * k + i) * 6, y = (b[first / 8] | (first % 8 > 2 ? b[first / 8 + 1] << 8 : 0)) >> first % 8 & 63;
  const float fp4 = (x & 6 ? (2 + (x & 1)) << (x >> 1 & 3) : (x & 1) * 2) / (x & 8 ? -4.f : 4.f);
  const float fp6 = (y & 24 ? (8 + (y & 7)) << (y >> 3 & 3) : (y & 7) * 2) / (y & 32 ? -16.f : 16.f);
  sum += fp4 * fp6 * __builtin_ldexpf(1, scale_b[col / 8 * 3 + i / 32] - 127);
}
d[row * n + col] = sum * scale_a[row] * *whole;)";
  const std::string launch =
      R"yaml(gemm: {a: fp4, b: fp6, d: f32, layout_a: [row / 4, col / 8, row % 4, col % 8], layout_b: [col, row],
       scale_a: {type: f32, block: [1, k]}, scale_b: {type: e8m0, block: [32, 8]}}
buffers: {whole: {type: f32, shape: [1], fill: 0.75}}
epilogue: product * whole
args: [a, b, d, scale_a, scale_b, whole, m, n, k]
)yaml";
  expect(run_gemm(parameters, body, launch), 0);
  expect(run_gemm(parameters, body, launch, "--data integer"), 0, {"exactly"});
  expect(run_gemm(parameters, body, replaced(launch, "[32, 8]", "[24, 8]")), 1);
  expect(run_gemm(parameters, body, replaced(launch, "row % 4", "row % 2")), 2, {"gap or overlap"});
}

TEST_CASE("a batch through arrays of pointers, updating d in place") {
  const std::string body = std::string(
                               "const float *a = as[blockIdx.y], *b = bs[blockIdx.y];\nfloat& d = "
                               "ds[blockIdx.y][row * n + col];\n") +
                           kPlainSum + "d = alpha * sum + beta * d;";
  const std::string launch = R"yaml(gemm: {a: f32, d: f32}
buffers:
  as: {type: u64, shape: [batch], fill: a + i * stride_a * 4}
  bs: {type: u64, shape: [batch], fill: b + i * stride_b * 4}
  ds: {type: u64, shape: [batch], fill: d + i * stride_d * 4}
args: [as, bs, ds, alpha, beta, m, n, k]
)yaml";
  const std::string parameters = "float** as, float** bs, float** ds, float alpha, float beta";
  expect(run_gemm(parameters, body, launch, "--batch 3 --alpha 0.3 --beta -1.7"), 0, {"2109 elements"});
  // This kernel reads C although beta is 0.
  expect(run_gemm(parameters, body, launch, "--batch 3"), 1);
}

TEST_CASE("several launches share a workspace, and need not be a GEMM") {
  const Folder folder;
  const ref::Element& f32 = ref::element("f32");
  const auto ramp = [](double step, double start) {
    return ref::by_position(
        [=](const ref::Coordinates& at, int /*part*/) { return static_cast<double>(at[2]) * step + start; });
  };
  write_npy(folder / "in.npy", ramp(0.5, 0), {1, 1, 64}, 1, f32);
  write_npy(folder / "out.npy", ramp(-1.5, 94.5001), {1, 1, 64}, 1, f32);
  folder.write("k.hip", R"(
__global__ void scale(const float* in, float* out, float factor) { out[threadIdx.x] = in[threadIdx.x] * factor; }
__global__ void reverse(const float* in, float* out) { out[63 - threadIdx.x] = in[threadIdx.x]; })");
  const std::string launch = R"yaml(code: k.hip
grid: [1]
block: [64]
buffers:
  in: {type: f32, shape: [64], fill: in.npy}
  work: {type: f32, shape: [64]}
  out: {type: f32, shape: [64], expect: out.npy, tolerance: {abs: 1e-3}}
launches:
  - {kernel: scale, args: [in, work, 3.0]}
  - {kernel: reverse, args: [work, out]}
)yaml";
  expect(gfxsim({"run", folder.write("a.yaml", launch), "--save", folder / "saved"}, "--target gfx1201"), 0,
         {"64 elements are as expected"});
  CHECK(ref::value_at(read_npy_values(folder / "saved/work.npy", {1, 1, 64}, 1), {0, 0, 2}) == 3);
  expect(gfxsim({"run", folder.write("b.yaml", replaced(launch, "1e-3", "1e-6"))}, "--target gfx1201"), 1,
         {"of out are wrong"});
}

TEST_CASE("a .bin file passes bit for bit") {
  const Folder folder;
  // 2^63 + 1, which f64 cannot hold, and then 5.
  const std::string image("\1\0\0\0\0\0\0\x80\5\0\0\0\0\0\0\0", 16);
  folder.write("my data.bin", image);
  folder.write("k.hip", "__global__ void k(unsigned long* x) { x[1] = x[0]; }");
  const std::string launch =
      "code: k.hip\ngrid: [1]\nblock: [1]\nbuffers: {x: {type: u64, shape: [2], fill: my data.bin}}\nargs: "
      "[x]\n";
  const auto run = [&](const std::string& text) {
    return gfxsim({"run", folder.write("a.yaml", text), "--save", folder / "saved"}, "--target gfx942");
  };
  expect(run(launch), 0);
  CHECK(read_file(folder / "saved/x.bin") == image.substr(0, 8) + image.substr(0, 8));
  expect(run(replaced(launch, "fill:", "expect: my data.bin, fill:")), 1, {"of x"});
  expect(run(replaced(launch, "fill:", "read_only: true, fill:")), 1, {"read-only"});
  expect(run(replaced(replaced(launch, "fill:", "address: 0x10000, fill:"), "[x]", "[0x10000]")), 0);
  expect(run(replaced(launch, "[2]", "[3]")), 2, {"a.yaml:4", "has 16 bytes, and the buffer x has 24"});
}

TEST_CASE("arguments are spelled out where there is no metadata") {
  const std::string body =
      "s_load_dwordx8 s[4:11], s[0:1], 0\ns_waitcnt 0\nv_mov_b32 v0, 0\nv_mov_b32 v2, s4\nv_mov_b32 v3, "
      "s8\nglobal_store_dwordx2 v0, v[2:3], s[10:11]";
  const std::string launch =
      "code: k.s\ngrid: [1]\nblock: [1]\nbuffers: {out: {type: u32, shape: [2], expect: \"i ? 0x40000000 : "
      "m\"}}\nargs: [{u32: m}, {pad: 12}, {f32: 2}, out]\n";
  expect(run_files("k.s", assembly_kernel(body), launch, "--target gfx942 -m 77"), 0);
  expect(run_files("k.s", assembly_kernel(body), replaced(launch, "{u32: m}", "m"), "--target gfx942"), 2,
         {"{u32: m}"});
}

}  // namespace
}  // namespace gfxsim::test
