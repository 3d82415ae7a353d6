// The step around a Tensile kernel that splits its sums: d = beta * c + the sum of a workspace's parts.
// With no parts, it prepares d for a kernel that adds to it.

template <class Real>
struct Complex {
  Real real;
  Real imaginary;

  __attribute__((device)) Complex operator+(Complex other) const {
    return {real + other.real, imaginary + other.imaginary};
  }
  __attribute__((device)) Complex operator*(Complex other) const {
    return {real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real};
  }
  __attribute__((device)) bool operator!=(Complex other) const {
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

extern "C" __attribute__((global)) void combine(Output* d, long ldd, long stride_d, const Output* c, long ldc,
                                                long stride_c, const Sum* workspace, long parts,
                                                long lacks_alpha, long m, long n, long batch, Sum alpha,
                                                Sum beta) {
  const long row = __builtin_amdgcn_workgroup_id_x() * 64L + __builtin_amdgcn_workitem_id_x();
  const long column = __builtin_amdgcn_workgroup_id_y();
  const long matrix = __builtin_amdgcn_workgroup_id_z();
  if (row >= m) return;
  Sum sum{};
  for (long part = 0; part < parts; ++part)
    sum = sum + workspace[((part * batch + matrix) * n + column) * m + row];
  if (lacks_alpha != 0) sum = alpha * sum;
  if (beta != Sum{}) sum = sum + beta * static_cast<Sum>(c[matrix * stride_c + column * ldc + row]);
  d[matrix * stride_d + column * ldd + row] = static_cast<Output>(sum);
}
