// The reference's product in integers, against Eigen's.
#include "host_ref/integer_product.h"

#include "tests/host_ref/host_gemm.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

using Method = ref::Sums::Method;

/// Sides that are no whole number of tiles, and a k that ends in a short slab of odd depth.
constexpr ref::Region kOddRegion{0, 5, 3, 101, 139};
constexpr Index kOddDepth = 1101;

Method method_with_eigens_sums(const ref::Gemm& gemm) {
  const ref::Sums sums(gemm, kOddRegion);
  const ref::Sums eigens(gemm, kOddRegion, Method::eigen);
  CHECK(eigens.made_by == Method::eigen);
  CHECK(sums.parts == eigens.parts);
  CHECK(sums.row_norms == eigens.row_norms);
  CHECK(sums.column_norms == eigens.column_norms);
  CHECK(sums.row_terms == eigens.row_terms);
  CHECK(sums.column_terms == eigens.column_terms);
  return sums.made_by;
}

TEST_CASE("generated data of up to 16 bits is multiplied in integers, to just Eigen's sums") {
  for (HostProblem problem : {HostProblem{.input = "f16"},
                              {.input = "f16", .output = "f16"},
                              {.input = "bf16", .output = "bf16"},
                              {.input = "fp8"},
                              {.input = "bf8_fnuz", .output = "f16"},
                              {.input = "fp4", .scale = "e8m0"},
                              {.input = "i8", .output = "i32", .compute = "i32"},
                              {.input = "i4", .output = "i32", .compute = "i32"}}) {
    problem.m = problem.n = 150;
    problem.k = kOddDepth;
    for (const ref::DataKind kind : {ref::DataKind::random, ref::DataKind::integer}) {
      INFO(problem.input << " to " << problem.output << ", data " << static_cast<int>(kind));
      CHECK(method_with_eigens_sums(HostGemm(problem, kind).gemm()) == Method::integers);
    }
  }
}

TEST_CASE("one value that is no small integer leaves the product to Eigen") {
  for (const double odd : {0x1p-24, 60000.0, HUGE_VAL}) {
    for (const bool is_in_a : {true, false}) {
      const HostGemm host({150, 150, kOddDepth}, ref::DataKind::random);
      ref::Values& values = (is_in_a ? host.gemm().a : host.gemm().b).tensor->values;
      const ref::Coordinates place = {0, is_in_a ? 50 : 1024, is_in_a ? 1024 : 50};
      values = ref::by_position([=, usual = values](const ref::Coordinates& at, int /*part*/) {
        return at == place ? odd : ref::value_at(usual, at);
      });
      CHECK(ref::Sums(host.gemm(), kOddRegion).made_by == Method::eigen);
    }
  }
}

TEST_CASE(
    "a product in integers refuses sums that might wrap, and Eigen sees one that is off by its last bit") {
  constexpr Index kSide = 7;
  const Eigen::ArrayXd sampled = Eigen::ArrayXd::Constant(ref::IntegerProduct::kDeepestSlab, 0.75);
  const auto product_of = [&](double value) {
    ref::IntegerProduct product(kSide, kSide, false, 10);
    product.start_slab(sampled, sampled);
    const std::vector<double> row(sampled.size(), value);
    for (Index l = 0; l < sampled.size(); ++l) REQUIRE(product.set_row_of_b(l, row.data()));
    for (Index index = 0; index < kSide; ++index) REQUIRE(product.set_row_of_a(index, row.data()));
    return product;
  };
  std::vector<double> sums(kSide * kSide);
  CHECK_FALSE(product_of(1).add_slab_to(sums.data()));
  const ref::IntegerProduct product = product_of(1 - 0x1p-11);
  REQUIRE(product.add_slab_to(sums.data()));
  CHECK(sums.back() == 512 * (1 - 0x1p-11) * (1 - 0x1p-11));
  CHECK(product.agrees_with_eigen(sums.data()));
  for (double& sum : sums) {
    sum += 0x1p-22;
    CHECK_FALSE(product.agrees_with_eigen(sums.data()));
    sum -= 0x1p-22;
  }
}

TEST_CASE("integers are encoded and decoded alike in a row and one by one") {
  for (const char* name : {"i4", "u8", "i8", "i32", "u32"}) {
    const ref::Element& type = ref::element(name);
    for (const double last : {7.0, 0x1p60 + 0x1p8, HUGE_VAL}) {
      const std::vector values = {0.0,   -0.0,   0.5,         1.5,        -2.5, -129.0,
                                  255.0, 0x1p31, -0x1p31 - 1, 0x1p50 + 3, last};
      std::vector<ref::Code> codes(values.size());
      std::vector<double> decoded(values.size());
      type.encode(values, codes.data());
      type.decode(codes, decoded.data());
      for (std::size_t index = 0; index < values.size(); ++index) {
        CHECK(codes[index] == type.encode(values[index]));
        CHECK(decoded[index] == type.decode(codes[index]));
      }
    }
  }
}

}  // namespace
}  // namespace gfxsim::test
