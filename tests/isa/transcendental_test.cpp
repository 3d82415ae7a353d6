// The functions without calls, against the C library's.
#include "isa_models/numbers/transcendental.h"

#include <random>

#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

template <class T>
bool is_same_float(T one, T other) {
  return isa::bits_of(one) == isa::bits_of(other) || (std::isnan(one) && std::isnan(other));
}

TEST_CASE("polynomials round to the f32 that the C library's f64 functions do") {
  using namespace isa::op;
  std::mt19937 random(1);
  u32 wrong = 0;
  for (u32 trial = 0; trial < 200'000; ++trial) {
    // Any bits, a power of two or infinity, and a moderate number.
    const u32 bits =
        std::array<u64, 3>{random(), random() & 0xff800000, (random() & 0x87ffffff) + 0x3c000000}[trial % 3];
    const f64 x = isa::from_bits<f32>(bits);
    const auto check = [&](f64 ours, f64 wanted) { wrong += is_same_float<f32>(ours, wanted) ? 0 : 1; };
    check(exp2_of(x), std::exp2(x));
    check(log2_of(x), std::log2(x));
    if (const f64 part = std::remainder(x, 1.0); std::fabs(part) < 0.25 && part != 0)
      check(sine_of_turns(x), std::sin(2 * std::numbers::pi * part));
  }
  CHECK(wrong == 0);
}

TEST_CASE("exponents are added and split off as the C library does") {
  std::mt19937_64 random(2);
  u32 wrong = 0;
  for (u32 trial = 0; trial < 100'000; ++trial) {
    const f64 x = isa::from_bits<f64>(random() >> (trial % 4 == 0 ? random() % 64 : 0));
    const auto exponent = static_cast<i32>(trial % 16 == 0 ? random() : random() % 4400 - 2200);
    int own = 0;
    const f64 mantissa = std::frexp(x, &own);
    const auto split = isa::op::split_exponent(x);
    const bool agree = is_same_float(isa::op::scale_by_power(x, exponent), std::ldexp(x, exponent)) &&
                       is_same_float(split.mantissa, mantissa) && split.exponent == own;
    wrong += agree ? 0 : 1;
  }
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace gfxsim::test
