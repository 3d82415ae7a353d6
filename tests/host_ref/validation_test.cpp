// What validation says about a wrong result. The "kernel" here is a plain loop on the host.
#include <random>

#include "sim/report/wrong_result.h"
#include "tests/host_ref/host_gemm.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

bool mentions(const ref::Verdict& verdict, const std::string& words) {
  return describe_failure(verdict).find(words) != std::string::npos;
}

void expect_cause(const HostProblem& problem, const HostKernel& kernel, const std::string& words) {
  const ref::Verdict verdict = verdict_on(problem, kernel);
  INFO(describe_failure(verdict));
  CHECK_FALSE(verdict.passed());
  CHECK(verdict.mismatches() > 0);
  CHECK(verdict.cause.find(words) != std::string::npos);
}

TEST_CASE("a failure names its likely cause") {
  for (const char* output : {"f32", "f16"}) {
    const HostProblem problem{16, 16, 3000, "f32", output};
    expect_cause(problem, {.sums = "f16"}, "those of an f16 sum");
    expect_cause(problem, {.sums = "bf16", .block = 16}, "those of a bf16 sum");
    expect_cause(problem, {.sums = "f16", .block = 7}, "those of an f16 sum");
    expect_cause(problem, {.partials = "f16", .splits = 4}, "partial sums in f16");
    expect_cause(problem, {.inputs = "bf16"}, "the inputs are rounded to bf16");
    expect_cause(problem, {.dropped_k = 1777}, "the product at k = 1777 is missing");
    expect_cause(problem, {.dropped_k = 1777, .dropping_element = 9}, "the size of one product");
    expect_cause(problem, {.stores_zeros = true}, "stored 0");
  }
  expect_cause({16, 16, 300, "bf16", "bf16"}, {.rounding = ref::Rounding::toward_zero}, "truncated");
  expect_cause({.m = 16, .n = 16, .k = 300, .output = "f16", .rounding = ref::Rounding::toward_zero},
               {.rounding = ref::Rounding::nearest}, "rounded to nearest");
}

TEST_CASE("saturation must be declared, and must then happen") {
  for (const Index k : {40, 65536}) {
    HostProblem problem{8, 8, k, "i8", "i8", "i32"};
    CHECK(verdict_on(problem, {}).passed());
    expect_cause(problem, {.saturates = true}, "declare `saturate: true`");
    problem.saturates = true;
    CHECK(verdict_on(problem, {}).passed());
    expect_cause(problem, {.saturates = false}, "do not saturate");
    CHECK_FALSE(verdict_on(problem, {.dropped_k = k / 3, .dropping_element = 11}).passed());
  }
  for (const char* type : {"fp8", "f16"}) {
    const HostProblem problem{.m = 32, .n = 32, .k = 100, .input = type, .output = type, .saturates = true};
    CHECK(verdict_on(problem, {}).passed());
    CHECK_FALSE(verdict_on(problem, {.saturates = false}).passed());
  }
}

TEST_CASE("a value has no excess over what it becomes, and some over the neighbours of that") {
  std::mt19937 random(3);
  for (const char* name : {"f32", "f16", "bf16", "fp8", "bf8_fnuz", "fp4", "i8"}) {
    const ref::Element& type = ref::element(name);
    for (const ref::Rounding rounding : {ref::Rounding::nearest, ref::Rounding::toward_zero}) {
      const ref::Conversion conversion{&type, rounding, true};
      for (int trial = 0; trial < 200; ++trial) {
        const double value = std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random), trial % 24 - 14);
        const double right = conversion.apply(value);
        const double step = type.spacing(right);
        const std::array stored = {right, right + step, right - step};
        std::array<double, 3> excesses{};
        conversion.excesses(stored, std::array{value, value, value}.data(), excesses.data());
        INFO(std::string(name) << " " << value);
        CHECK(excesses[0] == 0);
        if (std::fabs(right) < type.largest()) CHECK(std::min(excesses[1], excesses[2]) > 0);
        CHECK(excesses[1] == conversion.excess(stored[1], value));
      }
    }
  }
}

TEST_CASE("integer sums may not pass through f32") {
  CHECK_FALSE(verdict_on({8, 8, 4096, "i8", "i32", "i32"}, {.sums = "f32"}).passed());
}

TEST_CASE("integer data is needed only where random data cannot tell") {
  const auto needs_it = [](const HostProblem& problem) {
    return ref::needs_integer_data(HostGemm(problem, ref::DataKind::random).gemm());
  };
  CHECK_FALSE(needs_it({4, 4, 65536, "bf16", "bf16"}));
  CHECK_FALSE(needs_it({4, 4, 65536, "fp8", "fp8"}));
  CHECK(needs_it({4, 4, 1 << 20, "f32", "f32"}));
  CHECK(needs_it({4, 4, 256, "f16", "f16", "f16"}));
}

TEST_CASE("a wrong result is located") {
  HostGemm gemm({40, 24, 32}, ref::DataKind::random);
  gemm.compute();
  REQUIRE(gemm.validate().passed());
  SUBCASE("two swapped rows") {
    std::swap_ranges(gemm.at(3, 0), gemm.at(3, 24), gemm.at(17, 0));
    CHECK(gemm.validate().wrong == 48);
    CHECK(mentions(gemm.validate(), "rows 3, 17; all columns"));
  }
  SUBCASE("one unwritten element") {
    gemm.restore(5, 7);
    CHECK(gemm.validate().wrong == 1);
    CHECK(mentions(gemm.validate(), "d[5, 7] is nan"));
    CHECK(mentions(gemm.validate(), "1 of them was never written"));
  }
  SUBCASE("one write into padding") {
    std::memset(gemm.at(9, 25), 0, 4);
    CHECK_FALSE(gemm.validate().passed());
    CHECK(mentions(gemm.validate(),
                   "1 element was written outside the matrix, in the padding of d; the first at d[9, 25]"));
  }
  SUBCASE("a whole tile") {
    for (Index row = 16; row < 32; ++row) std::memset(gemm.at(row, 8), 0, 32);
    CHECK(mentions(gemm.validate(), "rows 16-31; columns 8-15 (the edges are those of 16 x 8 tiles)"));
    CHECK(draw_map(gemm.validate()).find("16 ..##..\n") != std::string::npos);
  }
}

TEST_CASE("on integer data the last bit counts") {
  HostGemm gemm({4, 4, 33}, ref::DataKind::integer);
  gemm.compute();
  REQUIRE(gemm.validate().max_error == 0);
  *gemm.at(1, 1) ^= std::byte{1};
  CHECK(gemm.validate().wrong == 1);
}

}  // namespace
}  // namespace gfxsim::test
