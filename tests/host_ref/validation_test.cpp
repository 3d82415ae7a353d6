// Validation must be able to fail. The "kernel" here is a plain loop on the host, with a planted fault.
#include <cstring>

#include "host_ref/inputs.h"
#include "host_ref/validate.h"
#include "sim/report/wrong_result.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

using ref::Index;

class HostGemm {
 public:
  HostGemm(Index m, Index n, Index k, const char* compute, const char* output,
           std::optional<ref::DataKind> data = std::nullopt)
      : a_{"a", &ref::element("f16"), ref::Layout::strided({1, m, k}, true, k)},
        b_{"b", &ref::element("f16"), ref::Layout::strided({1, k, n}, true, n)},
        d_{"d", &ref::element(output), ref::Layout::strided({1, m, n}, true, n + 3)},
        gemm_{m, n, k, 1, 1, 0, {&a_}, {&b_}, &d_, &d_, {}, &ref::element(compute)},
        memory_(d_.bytes()) {
    kind = data.value_or(ref::default_data(gemm_));
    ref::generate_inputs(gemm_, kind, 5);
    d_.write(0, memory_);
  }

  /// Sums in the compute type, one k after another.
  void compute(Index dropped_k = -1) {
    std::vector<double> row(gemm_.k);
    std::vector<double> column(gemm_.k);
    for (Index j = 0; j < gemm_.n; ++j) {
      b_.values({{0, 0, j}, ref::kRow, gemm_.k}, 0, column.data());
      for (Index i = 0; i < gemm_.m; ++i) {
        a_.values({{0, i, 0}, ref::kColumn, gemm_.k}, 0, row.data());
        double sum = 0;
        for (Index k = 0; k < gemm_.k; ++k)
          sum = k == dropped_k ? sum : gemm_.compute->round(sum + row[k] * column[k]);
        const ref::Code code = d_.type->encode(sum);
        std::memcpy(at(i, j), &code, d_.type->bits / 8);
      }
    }
  }

  std::byte* at(Index row, Index column) {
    return memory_.data() + (row * (gemm_.n + 3) + column) * d_.type->bits / 8;
  }
  void restore(Index row, Index column) {
    d_.write(at(row, column) - memory_.data(),
             {at(row, column), static_cast<std::size_t>(d_.type->bits / 8)});
  }
  ref::Verdict validate() const {
    return ref::validate(gemm_, {{.data = memory_.data(), .touched = {{0, memory_.size()}}}},
                         ref::whole_output(gemm_));
  }

  ref::DataKind kind;

 private:
  ref::Tensor a_;
  ref::Tensor b_;
  ref::Tensor d_;
  ref::Gemm gemm_;
  std::vector<std::byte> memory_;
};

bool mentions(const ref::Verdict& verdict, const std::string& words) {
  return describe_failure(verdict).find(words) != std::string::npos;
}

TEST_CASE("one dropped k at K = 4096 fails, and the whole sum passes") {
  for (const auto& [compute, output] :
       {std::pair("f32", "f32"), {"f32", "f16"}, {"f32", "bf16"}, {"f16", "f16"}, {"bf16", "bf16"}}) {
    HostGemm gemm(20, 6, 4096, compute, output);
    INFO(std::string(compute) << " sums, " << std::string(output) << " output");
    gemm.compute();
    CHECK(gemm.validate().passed());
    for (const Index dropped : {0, 1777, 4095}) {
      gemm.compute(dropped);
      CHECK_FALSE(gemm.validate().passed());
    }
  }
}

TEST_CASE("one dropped k at K = 4096 fails on random data too") {
  HostGemm gemm(16, 16, 4096, "f32", "f32", ref::DataKind::random);
  gemm.compute();
  CHECK(gemm.validate().max_error < 0.1);
  gemm.compute(2000);
  CHECK(gemm.validate().wrong > 0);
}

TEST_CASE("data is random where its bound shows a dropped product, and else integer") {
  CHECK(HostGemm(4, 4, 1024, "f32", "f16").kind == ref::DataKind::random);
  CHECK(HostGemm(4, 4, 8192, "f32", "f32").kind == ref::DataKind::integer);
  CHECK(HostGemm(4, 4, 256, "f16", "f16").kind == ref::DataKind::integer);
}

TEST_CASE("a wrong result is located") {
  HostGemm gemm(40, 24, 32, "f32", "f32");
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
  HostGemm gemm(4, 4, 33, "f32", "f32", ref::DataKind::integer);
  gemm.compute();
  REQUIRE(gemm.validate().max_error == 0);
  *gemm.at(1, 1) ^= std::byte{1};
  CHECK(gemm.validate().wrong == 1);
}

}  // namespace
}  // namespace gfxsim::test
