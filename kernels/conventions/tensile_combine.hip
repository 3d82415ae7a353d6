// The step around a Tensile kernel that splits its sums: it adds up a workspace's parts, and does all that
// the kernel would have done between its sums and D. With no parts, it prepares D for a kernel that adds to
// it.
#include <hip/hip_runtime.h>

template <class Real>
struct Complex {
  Real real;
  Real imaginary;

  __device__ Complex operator+(Complex other) const {
    return {real + other.real, imaginary + other.imaginary};
  }
  __device__ Complex operator*(Complex other) const {
    return {real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real};
  }
  __device__ bool operator!=(Complex other) const {
    return real != other.real || imaginary != other.imaginary;
  }
};

/// It rounds to nearest even, and saturates at the code kLargest.
template <int kFractionBits, int kBias, int kLargest>
struct EightBitFloat {
  unsigned char code;

  __device__ explicit EightBitFloat(float value) {
    const int exponent = max((__builtin_bit_cast(int, value) >> 23 & 0xff) - 127, 1 - kBias);
    const float steps = __builtin_rintf(__builtin_ldexpf(__builtin_fabsf(value), kFractionBits - exponent));
    const int size = min(((exponent + kBias - 1) << kFractionBits) + static_cast<int>(steps), kLargest);
    code = value < 0 && size != 0 ? size | 0x80 : size;
  }
  __device__ explicit operator float() const {
    const int exponent = max((code & 0x7f) >> kFractionBits, 1);
    const int steps = (code & 0x7f) - ((exponent - 1) << kFractionBits);
    return __builtin_ldexpf(code & 0x80 ? -steps : steps, exponent - kBias - kFractionBits);
  }
};

struct SaturatingByte {
  signed char value;

  template <class Number>
  __device__ explicit SaturatingByte(Number wide)
      : value(__builtin_rintf(__builtin_fminf(__builtin_fmaxf(wide, -128), 127))) {}
  __device__ operator int() const { return value; }
};

using f16 = _Float16;
using bf16 = __bf16;
using f32 = float;
using f64 = double;
using i8 = SaturatingByte;
using i32 = int;
using c32 = Complex<float>;
using c64 = Complex<double>;
using fp8 = EightBitFloat<3, 7, 0x7e>;
using bf8 = EightBitFloat<2, 15, 0x7b>;
using fp8_fnuz = EightBitFloat<3, 8, 0x7f>;
using bf8_fnuz = EightBitFloat<2, 16, 0x7f>;
using Output = GFXSIM_D;
using Sum = GFXSIM_COMPUTE;

// TensileLite's numbers.
enum Type : long { kF32 = 0, kF64 = 1, kF16 = 4, kI32 = 6, kBf16 = 7 };
enum Activation : long {
  kNone,
  kAbs,
  kGelu = 3,
  kLeakyRelu,
  kRelu,
  kSigmoid,
  kTanh,
  kDgelu,
  kGeluScaling,
  kSilu,
  kSwish,
  kClamp
};

/// What the kernel lacks is null.
struct Fusion {
  const Sum* a_scale;
  const Sum* b_scale;
  const Sum* c_scale;
  const Sum* d_scale;
  const Sum* alphas;
  const void* bias;
  Type bias_type;
  void* e;
  long lde;
  long stride_e;
  Type e_type;
  long has_vector_scales;
  long by_column;
  Activation activation;
  double first;
  double second;
};

/// f16 and bf16 convert only by way of f32.
template <class To, class From>
__device__ To convert(From value) {
  if constexpr (sizeof(From) <= 2) {
    return static_cast<To>(static_cast<float>(value));
  } else {
    return static_cast<To>(value);
  }
}

/// Any other type is D's.
template <class Action>
__device__ void with_type(Type type, Action action) {
  if (type == kF32) return action(static_cast<f32*>(nullptr));
  if (type == kF64) return action(static_cast<f64*>(nullptr));
  if (type == kF16) return action(static_cast<f16*>(nullptr));
  if (type == kI32) return action(static_cast<i32*>(nullptr));
  if (type == kBf16) return action(static_cast<bf16*>(nullptr));
  action(static_cast<Output*>(nullptr));
}

template <class Real>
__device__ Real load(const void* data, Type type, long index) {
  Real value;
  with_type(type, [&]<class Element>(Element*) {
    value = convert<Real>(static_cast<const Element*>(data)[index]);
  });
  return value;
}

__device__ float sigmoid(float x) { return 1 / (1 + __builtin_expf(-x)); }
/// The share of x that GELU keeps, by the usual approximation.
__device__ float gelu_gate(float x) { return sigmoid(1.5957691216f * (x + 0.044715f * x * x * x)); }

template <class Real>
__device__ Real activate(Real x, const Fusion& fusion, float e) {
  const auto first = static_cast<Real>(fusion.first);
  const auto second = static_cast<Real>(fusion.second);
  const float gate = gelu_gate(fusion.activation == kDgelu ? e : x);
  switch (fusion.activation) {
    case kAbs:
      return x < 0 ? -x : x;
    case kGelu:
      return x * gate;
    case kLeakyRelu:
      return x < 0 ? first * x : x;
    case kRelu:
      return x < 0 ? 0 : x;
    case kSigmoid:
      return sigmoid(x);
    case kTanh:
      return second * (2 * sigmoid(2 * first * x) - 1);
    case kDgelu:
      return x * gate * (1 + e * (1 - gate) * 1.5957691216f * (1 + 0.134145f * e * e));
    case kGeluScaling:
      return first * x * gate;
    case kSilu:
      return x * sigmoid(x);
    case kSwish:
      return x * sigmoid(first * x);
    case kClamp:
      return x < first ? first : x > second ? second : x;
    default:
      return x;
  }
}

template <class Real>
__device__ Real finish(Real product, Real addend, const Fusion& fusion, long matrix, long row, long column) {
  const long along = fusion.by_column ? column : row;
  if (fusion.a_scale)
    product *=
        fusion.a_scale[row * fusion.has_vector_scales] * fusion.b_scale[column * fusion.has_vector_scales];
  if (fusion.alphas) product *= fusion.alphas[along];
  Real value = product + (fusion.c_scale ? addend * *fusion.c_scale : addend);
  if (fusion.bias) value += load<Real>(fusion.bias, fusion.bias_type, along);
  const long in_e = matrix * fusion.stride_e + column * fusion.lde + row;
  const bool is_backward = fusion.activation == kDgelu;
  if (fusion.e && !is_backward)
    with_type(fusion.e_type, [&]<class Element>(Element*) {
      static_cast<Element*>(fusion.e)[in_e] = convert<Element>(value);
    });
  if (fusion.activation != kNone)
    value = activate(value, fusion, is_backward ? load<float>(fusion.e, fusion.e_type, in_e) : 0);
  return fusion.d_scale ? value * *fusion.d_scale : value;
}

/// No complex kernel has any of that.
template <class Real>
__device__ Complex<Real> finish(Complex<Real> product, Complex<Real> addend, const Fusion& /*fusion*/,
                                long /*matrix*/, long /*row*/, long /*column*/) {
  return product + addend;
}

extern "C" __global__ void combine(Output* d, long ldd, long stride_d, const Output* c, long ldc,
                                   long stride_c, const Sum* workspace, long parts, long lacks_alpha, long m,
                                   long n, long batch, Sum alpha, Sum beta, Fusion fusion) {
  const long row = blockIdx.x * 64L + threadIdx.x;
  const long column = blockIdx.y;
  const long matrix = blockIdx.z;
  if (row >= m) return;
  Sum sum{};
  for (long part = 0; part < parts; ++part)
    sum = sum + workspace[((part * batch + matrix) * n + column) * m + row];
  if (lacks_alpha != 0) sum = alpha * sum;
  Sum addend{};
  if (beta != Sum{}) addend = beta * static_cast<Sum>(c[matrix * stride_c + column * ldc + row]);
  d[matrix * stride_d + column * ldd + row] =
      static_cast<Output>(finish(sum, addend, fusion, matrix, row, column));
}
