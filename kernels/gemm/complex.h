// A complex instruction made of four real ones.
#pragma once

#include "instruction.h"

namespace gemm {

template <class Real, class Part, bool ConjugateA, bool ConjugateB>
struct ComplexOf : Real {
  using Operand = Array<Complex<Part>, Real::kItems>;

  struct Sum {
    typename Real::Sum re, im;

    __device__ Complex<Part> operator[](int item) const { return {re[item], im[item]}; }
  };

  static __device__ Sum apply(Operand a, Operand b, Sum sum) {
    const auto [a_re, a_im] = split<ConjugateA>(a);
    const auto [b_re, b_im] = split<ConjugateB>(b);
    return {Real::apply(-a_im, b_im, Real::apply(a_re, b_re, sum.re)),
            Real::apply(a_im, b_re, Real::apply(a_re, b_im, sum.im))};
  }

 private:
  /// Memory interleaves the parts, and the real instruction wants each in registers of its own.
  template <bool Conjugate>
  static __device__ Complex<typename Real::Operand> split(Operand operand) {
    Array<Part, Real::kItems> re, im;
#pragma unroll
    for (int item = 0; item < Real::kItems; ++item) {
      re[item] = operand[item].re;
      im[item] = Conjugate ? -operand[item].im : operand[item].im;
    }
    return {as<typename Real::Operand>(re), as<typename Real::Operand>(im)};
  }
};

}  // namespace gemm
