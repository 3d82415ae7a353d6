// Every kind of numerical fault must fail, for every type and length of sum, and no right kernel may.
// GFXSIM_VALIDATION_SEEDS sets how many seeds are tried.
#include <fmt/format.h>

#include <cstdlib>
#include <random>

#include "tests/host_ref/host_gemm.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

struct Types {
  HostProblem problem;
  /// The next narrower types, where there are any.
  std::string narrower_inputs;
  std::string narrower_sums;
};

Types types(const char* input, const char* output, const char* compute, const char* narrower_inputs,
            const char* narrower_sums, const char* scale = "", const char* partials = "") {
  return {{.input = input, .output = output, .compute = compute, .partials = partials, .scale = scale},
          narrower_inputs,
          narrower_sums};
}

const std::vector<Types> kTypes = {
    types("f64", "f64", "f64", "f32", "f32"),
    types("f32", "f32", "f32", "f16", "f16"),
    types("f32", "bf16", "f32", "f16", "f16"),
    types("xf32", "f32", "f32", "bf16", "f16"),
    types("f16", "f32", "f32", "bf16", "f16"),
    types("f16", "f16", "f32", "bf16", "f16"),
    types("bf16", "bf16", "f32", "f16", "f16"),
    types("bf16", "f32", "f32", "fp8", "f16"),
    types("fp8", "bf16", "f32", "bf8", "f16"),
    types("bf8_fnuz", "f16", "f32", "fp4", "f16"),
    types("fp8", "fp8", "f32", "bf8", "bf16"),
    types("fp8", "bf16", "f32", "bf8", "f16", "e8m0"),
    types("fp6", "f32", "f32", "fp4", "f16", "e8m0"),
    types("fp4", "bf16", "f32", "", "bf16", "e8m0"),
    types("i8", "i32", "i32", "i4", "i16"),
    types("i8", "bf16", "f32", "i4", "f16", "f32"),
    types("f16", "f16", "f16", "bf16", "bf16"),
    types("bf16", "bf16", "bf16", "fp8", "fp8"),
    types("f16", "f16", "f32", "bf16", "bf16", "", "f16"),
    types("bf16", "bf16", "f32", "fp8", "fp8", "", "bf16"),
};

/// Calls `test` with each set of types, at a short, a middling and a long k. One set in ten gets the
/// longest.
template <class Test>
void for_each_problem(unsigned salt, Test test) {
  const char* wanted = std::getenv("GFXSIM_VALIDATION_SEEDS");
  for (unsigned seed = 0; seed < (wanted == nullptr ? 1 : std::stoul(wanted)); ++seed) {
    std::mt19937 random(seed * 16 + salt);
    const auto between = [&](Index least, Index most) {
      return least + static_cast<Index>(random() % (most - least + 1));
    };
    for (Types each : kTypes) {
      for (const Index k :
           {between(48, 100), between(200, 1200), between(0, 9) == 0 ? 65536 : between(2500, 5000)}) {
        HostProblem& problem = each.problem;
        problem.m = k > 2000 ? 8 : between(8, 20);
        problem.n = k > 2000 ? 8 : between(8, 20);
        problem.k = k;
        problem.seed = random();
        INFO(fmt::format("{} -> {}, {} sums, partials '{}', scales '{}', {} x {} x {}, seed {}",
                         problem.input, problem.output, problem.compute, problem.partials, problem.scale,
                         problem.m, problem.n, k, problem.seed));
        test(each, between);
      }
    }
  }
}

bool is_narrow(const HostProblem& problem) {
  return ref::element(problem.compute).bits == 16 || !problem.partials.empty();
}

TEST_CASE("a right kernel passes in any order of summing, with any scalars and declared rounding") {
  for_each_problem(0, [](Types each, auto between) {
    HostProblem& problem = each.problem;
    CHECK(verdict_on(problem, {}).passed());
    const bool is_integer = problem.output == "i32";
    problem.alpha = is_integer ? 2 : std::array{1.0, -1.5, 0.1}[between(0, 2)];
    problem.beta = is_integer ? -3 : std::array{0.0, 2.0, -0.3}[between(0, 2)];
    problem.rounding = between(0, 1) == 0 ? ref::Rounding::nearest : ref::Rounding::toward_zero;
    INFO("alpha " << problem.alpha << ", beta " << problem.beta << ", rounding "
                  << static_cast<int>(problem.rounding));
    HostKernel kernel{.block = between(1, 16), .splits = between(1, 4)};
    if (problem.rounding == ref::Rounding::toward_zero) kernel.rounding = problem.rounding;
    const ref::Verdict verdict = verdict_on(problem, kernel);
    CHECK(verdict.passed());
    CHECK(verdict.is_telling);
  });
}

TEST_CASE("narrow sums fail") {
  for_each_problem(1, [](const Types& each, auto between) {
    CHECK_FALSE(verdict_on(each.problem, {.sums = each.narrower_sums, .block = between(0, 1) == 0 ? 1 : 16})
                    .passed());
  });
}

TEST_CASE("narrow partial sums fail") {
  for_each_problem(2, [](const Types& each, auto between) {
    // Partial sums that are finer than the output change too few of so few elements.
    const ref::Element& output = ref::element(each.problem.output);
    const bool is_coarse =
        !output.is_integer() && output.precision() < ref::element(each.narrower_sums).precision();
    CHECK_FALSE(verdict_on(each.problem, {.partials = is_coarse ? output.name.data() : each.narrower_sums,
                                          .splits = between(2, 8)})
                    .passed());
  });
}

TEST_CASE("narrow inputs fail") {
  for_each_problem(3, [](const Types& each, auto /*between*/) {
    if (!each.narrower_inputs.empty())
      CHECK_FALSE(verdict_on(each.problem, {.inputs = each.narrower_inputs}).passed());
  });
}

TEST_CASE("one dropped product fails") {
  for_each_problem(4, [](const Types& each, auto between) {
    const HostProblem& problem = each.problem;
    HostKernel kernel{.dropped_k = between(0, problem.k - 1)};
    // host_ref/README.md says where a single element may lose a product unseen.
    const bool shows_in_each = problem.scale.empty() && problem.output != "fp8" &&
                               !(is_narrow(problem) && problem.output == "bf16" && problem.k > 1000);
    if (shows_in_each) kernel.dropping_element = between(0, problem.m * problem.n - 1);
    CHECK_FALSE(verdict_on(problem, kernel).passed());
  });
}

TEST_CASE("truncated results fail") {
  for_each_problem(5, [](const Types& each, auto /*between*/) {
    if (ref::element(each.problem.output).bits > 16) return;
    CHECK_FALSE(verdict_on(each.problem, {.rounding = ref::Rounding::toward_zero}).passed());
  });
}

TEST_CASE("zeros fail") {
  for_each_problem(6, [](const Types& each, auto /*between*/) {
    CHECK_FALSE(verdict_on(each.problem, {.block = 65536, .stores_zeros = true}).passed());
  });
}

}  // namespace
}  // namespace gfxsim::test
