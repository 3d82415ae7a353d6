// The step around a Tensile kernel that splits its sums: d = beta * c + the sum of a workspace's parts,
// then any bias and ReLU. With no parts, it prepares d for a kernel that adds to it.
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

using f16 = _Float16;
using bf16 = __bf16;
using f32 = float;
using f64 = double;
using i32 = int;
using c32 = Complex<float>;
using c64 = Complex<double>;
using Output = GFXSIM_D;
using Sum = GFXSIM_COMPUTE;

template <class Real>
__device__ Real finish(Real sum, float bias, bool rectifies) {
  sum += static_cast<Real>(bias);
  return rectifies && sum < 0 ? 0 : sum;
}

/// No complex kernel has a bias or an activation.
template <class Real>
__device__ Complex<Real> finish(Complex<Real> sum, float /*bias*/, bool /*rectifies*/) {
  return sum;
}

extern "C" __global__ void combine(Output* d, long ldd, long stride_d, const Output* c, long ldc,
                                   long stride_c, const Sum* workspace, long parts, long lacks_alpha, long m,
                                   long n, long batch, Sum alpha, Sum beta, const float* bias,
                                   long rectifies) {
  const long row = blockIdx.x * 64L + threadIdx.x;
  const long column = blockIdx.y;
  const long matrix = blockIdx.z;
  if (row >= m) return;
  Sum sum{};
  for (long part = 0; part < parts; ++part)
    sum = sum + workspace[((part * batch + matrix) * n + column) * m + row];
  if (lacks_alpha != 0) sum = alpha * sum;
  if (beta != Sum{}) sum = sum + beta * static_cast<Sum>(c[matrix * stride_c + column * ldc + row]);
  d[matrix * stride_d + column * ldd + row] =
      static_cast<Output>(finish(sum, bias == nullptr ? 0 : bias[row], rectifies != 0));
}
