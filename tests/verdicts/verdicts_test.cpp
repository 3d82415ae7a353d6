// A pass must mean that the kernel is right: real kernels with planted faults, under the default options.
#include <fmt/format.h>

#include <random>

#include "tests/support/npy.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

/// As planted.hip numbers them.
enum class Fault : std::uint8_t {
  none,
  narrow_sum,
  narrow_partials,
  narrow_inputs,
  whole_inputs,
  dropped_product,
  truncation,
  zeros,
  saturation,
  no_scalars,
  wrong_lda,
  wrong_ldb,
  no_edge,
  no_tail,
  reads_output,
};

Outcome run_planted(const std::string& gemm, Fault fault, const std::string& words,
                    const std::string& more = "") {
  const Folder folder;
  const std::string launch = folder.write(
      "planted.yaml", fmt::format("code: {}\ngemm: {{{}}}\ngrid: ['cdiv(n, 64)', m]\nblock: [64]\n"
                                  "args: [a, b, c, d, m, n, k, lda, ldb, ldd, alpha, beta, {}]\n{}",
                                  (source_folder() / "tests/verdicts/planted.hip").string(), gemm,
                                  static_cast<int>(fault), more));
  return gfxsim({"run", launch},
                words.find("--target") == std::string::npos ? words + " --target gfx942" : words);
}

const std::string kSingle = "a: f32, d: f32";

std::string save_matrix(const Folder& folder, const std::string& name, i64 rows, i64 columns,
                        const ref::Values& values) {
  write_npy(folder / name, values, {1, rows, columns}, 2, ref::element("f32"));
  return folder / name;
}

TEST_CASE("each numerical fault fails across types, sizes and targets, and the right kernel passes") {
  std::mt19937 random(1);
  for (const auto& [gemm, target] : {std::pair<std::string, std::string>("a: f64, d: f64", "gfx90a"),
                                     {kSingle, "gfx942"},
                                     {"a: f16, d: f16", "gfx906"},
                                     {"a: f16, d: f32", "gfx1201"},
                                     {"a: bf16, d: bf16", "gfx950"},
                                     {"a: f16, d: f16, compute: f16", "gfx1100"},
                                     {"a: i8, d: i32", "gfx1250"}}) {
    const bool is_integer = gemm.starts_with("a: i8");
    for (const Fault fault : {Fault::none, Fault::narrow_sum, Fault::narrow_partials, Fault::narrow_inputs,
                              Fault::whole_inputs, Fault::dropped_product, Fault::truncation, Fault::zeros}) {
      if (is_integer && fault == Fault::whole_inputs) continue;
      for (const unsigned k : {40 + random() % 200, random() % 4 == 0 ? 65536 : 2500 + random() % 3000}) {
        const std::string words =
            fmt::format("--target {} -m {} -n 32 -k {} --seed {}", target, k < 1000 ? 12 : 2, k, random());
        INFO(gemm << ", fault " << static_cast<int>(fault) << ": " << words);
        // Sums in f16 have nothing left to truncate.
        const bool is_right =
            fault == Fault::none || (fault == Fault::truncation && gemm.ends_with("compute: f16"));
        if (!is_right || fault == Fault::none) expect(run_planted(gemm, fault, words), is_right ? 0 : 1);
      }
    }
  }
}

TEST_CASE("the message names the likely cause") {
  const std::string size = "-m 4 -n 64 -k 4096";
  expect(run_planted(kSingle, Fault::narrow_sum, size), 1, {"an f16 sum"});
  expect(run_planted(kSingle, Fault::narrow_partials, size), 1, {"in f16"});
  expect(run_planted(kSingle, Fault::narrow_inputs, size), 1, {"the elements of a are rounded to f16"});
  expect(run_planted(kSingle, Fault::whole_inputs, size), 1, {"cast to an integer"});
  expect(run_planted("a: bf16, d: bf16", Fault::truncation, size), 1, {"truncated", "rounding: toward_zero"});
}

TEST_CASE("a launch can declare truncation and saturation, and is then held to them") {
  const std::string size = "-m 8 -n 64 -k 256";
  expect(run_planted("a: bf16, d: bf16, rounding: toward_zero", Fault::truncation, size), 0);
  expect(run_planted("a: bf16, d: bf16, rounding: toward_zero", Fault::none, size), 1,
         {"rounded to nearest"});
  for (const Fault fault : {Fault::none, Fault::truncation})
    expect(run_planted("a: bf16, d: bf16, rounding: any", fault, size), 0);
  expect(run_planted("a: i8, d: i8, saturate: true", Fault::saturation, size), 0);
  expect(run_planted("a: i8, d: i8, saturate: true", Fault::none, size), 1, {"do not saturate"});
  expect(run_planted("a: i8, d: i8", Fault::saturation, size), 1, {"saturate: true"});
  expect(run_planted("a: i8, d: i8, rounding: up", Fault::none, size), 2, {"planted.yaml:2", "toward_zero"});
}

TEST_CASE("zeros fail with any kind of data and numerics") {
  for (const char* options : {"--data random", "--data integer", "--numerics exact"})
    expect(run_planted("a: f16, d: f16, compute: f16", Fault::zeros,
                       fmt::format("--target gfx1100 -m 8 -n 64 -k 256 {}", options)),
           1);
}

TEST_CASE("a problem of one element is run with enough seeds to show a fault") {
  for (int seed = 1; seed < 800; seed += 100)
    expect(run_planted("a: bf16, d: bf16", Fault::truncation, fmt::format("-m 1 -n 1 -k 50 --seed {}", seed)),
           1);
  expect(run_planted("a: bf16, d: bf16", Fault::none, "-m 1 -n 1 -k 50"), 0);
}

TEST_CASE("NaN that a kernel wrote is not said to be unwritten") {
  for (const char* gemm : {"a: f32, d: f32", "a: f16, d: f16", "a: bf16, d: bf16"}) {
    const Outcome outcome = run_planted(gemm, Fault::reads_output, "-m 4 -n 32 -k 8");
    expect(outcome, 1, {"128 of them are NaN"});
    CHECK(outcome.number("/validation/unwritten") == 0);
  }
}

TEST_CASE("a kernel that chooses its output's scales cannot hide behind them") {
  const Folder folder;
  folder.write("quantise.hip", R"(
    __global__ void gemm(const float* a, const float* b, signed char* d, float* scales, int n, int k, float factor) {
      const int row = blockIdx.x;
      float sums[16], largest = 0;
      for (int column = 0; column < n; ++column) {
        sums[column] = 0;
        for (int l = 0; l < k; ++l) sums[column] += a[row * k + l] * b[l * n + column];
        largest = __builtin_fmaxf(largest, __builtin_fabsf(sums[column]));
      }
      const float scale = scales[row] = factor * largest / 127;
      for (int column = 0; column < n; ++column)
        d[row * n + column] = __builtin_rintf(__builtin_fminf(__builtin_fmaxf(sums[column] / scale, -127), 127));
    })");
  for (const auto& [factor, exit_code] :
       {std::pair("1.0", 0), {"2.0", 0}, {"60.0", 1}, {"1e6", 1}, {"1e-6", 1}}) {
    INFO("scales times " << std::string(factor));
    const std::string launch = folder.write(
        "quantise.yaml",
        fmt::format("code: quantise.hip\ngemm: {{a: f32, d: i8, scale_d: {{type: f32, block: [1, n]}}}}\n"
                    "grid: [m]\nblock: [1]\nargs: [a, b, d, scale_d, n, k, {}]\n",
                    factor));
    expect(gfxsim({"run", launch}, "--target gfx942 -m 8 -n 16 -k 40"), exit_code);
  }
}

TEST_CASE("loaded data cannot hide a kernel that computes nothing, or narrow sums") {
  const Folder folder;
  const auto load = [&](const ref::Values& a, const ref::Values& b) {
    return fmt::format("-m 4 -n 64 -k 4096 --load a={} --load b={}", save_matrix(folder, "a.npy", 4, 4096, a),
                       save_matrix(folder, "b.npy", 4096, 64, b));
  };
  const ref::Values a = ref::random_values(ref::element("f32"), {1, "a"});
  const ref::Values b = ref::random_values(ref::element("f32"), {1, "b"});
  // One large column of a meets one small row of b, so their norms say little.
  const auto with_outlier = [](const ref::Values& values, ref::Axis axis, f64 factor) {
    return ref::by_position([=](const ref::Coordinates& at, int /*part*/) {
      return ref::value_at(values, at) * (at[axis] == 0 ? factor : 1);
    });
  };
  const std::string uneven = load(with_outlier(a, ref::kColumn, 3e4), with_outlier(b, ref::kRow, 1e-4));
  expect(run_planted(kSingle, Fault::none, uneven), 0);
  expect(run_planted(kSingle, Fault::zeros, uneven), 1);
  expect(run_planted(kSingle, Fault::narrow_partials, uneven), 1, {"generated data"});
  // Equal products round the same way again and again.
  expect(run_planted(kSingle, Fault::none, load(ref::constant_values(0.1), ref::constant_values(0.7))), 0);
  expect(run_planted(kSingle, Fault::none, load(ref::constant_values(0), b)), 2, {"cannot fail"});
  expect(run_planted(kSingle, Fault::none, load(ref::constant_values(NAN), b)), 2, {"cannot fail"});
}

TEST_CASE("options that leave a test which cannot fail are refused") {
  expect(run_planted(kSingle, Fault::none, "-m 8 -n 8 -k 8 --alpha 1e-20 --beta 1"), 2, {"cannot fail"});
  expect(run_planted("a: f16, d: f16", Fault::none, "-m 8 -n 8 -k 8 --alpha 1e-20"), 2, {"cannot fail"});
  expect(run_planted(kSingle, Fault::none, "-m 8 -n 8 -k 8 --alpha 0 --beta 1"), 0);
  expect(run_planted(kSingle, Fault::none, "-m 8 -n 8 -k 8",
                     "buffers: {out: {type: f32, shape: [4], fill: 1, expect: 1, tolerance: {abs: 5}}}"),
         2, {"cannot fail", "tolerance of out"});
}

TEST_CASE("without a size, awkward problems show the bugs that the default one hides") {
  const Outcome right = run_planted(kSingle, Fault::none, "");
  expect(right, 0, {"65536 elements"});
  CHECK_FALSE(right.at("/further_runs/2").empty());
  for (const Fault fault :
       {Fault::no_scalars, Fault::wrong_lda, Fault::wrong_ldb, Fault::no_edge, Fault::no_tail}) {
    INFO("fault " << static_cast<int>(fault));
    const Outcome outcome = run_planted(kSingle, fault, "");
    expect(outcome, 1, {"awkward problem"});
    const std::string options = outcome.at("/failed_with");
    expect(run_planted(kSingle, fault, options.substr(1, options.size() - 2)), 1);
  }
  expect(run_planted(kSingle, Fault::no_tail, "-m 16"), 0);
  expect(run_planted(kSingle, Fault::no_scalars, "--alpha 1 --beta 0"), 0);
}

TEST_CASE("awkward problems keep to what the launch requires") {
  expect(run_planted(kSingle, Fault::no_tail, "", "require: [k % 16 == 0]"), 0);
  expect(run_planted(kSingle, Fault::no_tail, "", "require: [k % 8 == 0, k >= 100]"), 1, {"-k 312"});
  expect(run_planted(kSingle, Fault::wrong_ldb, "", "require: [m == n, ldb == n]"), 0);
  expect(run_planted(kSingle, Fault::no_edge, "", "require: [m == n, n == k]"), 1);
  expect(run_planted(kSingle, Fault::no_edge, "", "require: [lda % 16 == 0, ldb % 16 == 0, ldd % 16 == 0]"),
         1);
}

TEST_CASE("what is saved is the problem that failed") {
  const Folder folder;
  expect(run_planted(kSingle, Fault::no_tail, "--save " + folder / "out"), 1, {"-m 37 -n 83 -k 53"});
  CHECK_NOTHROW(read_npy_values(folder / "out/d.npy", {1, 37, 83}, 1));
}

}  // namespace
}  // namespace gfxsim::test
