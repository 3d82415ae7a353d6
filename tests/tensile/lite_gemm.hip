// f32 NN GEMMs with the names and the arguments of TensileLite's kernels. A work-item computes one element.
#define GFXSIM_WAVE_SIZE 64
#include <hip/hip_runtime.h>

// clang would rename an argument that is a pointer.
using Address = unsigned long;
__device__ float* at(Address address) { return reinterpret_cast<float*>(address); }

enum class Fault { none, gelu_is_relu, no_auxiliary, f16_bias_as_f32, split_drops_tail };

#define PRODUCT_ARGUMENTS                                                                                    \
  unsigned internalArgs, int SizesFree0, int SizesFree1, int SizesFree2, int SizesSum0, Address D,           \
      Address C, Address A, Address B, int strideD0, int strideD1, int strideC0, int strideC1, int strideA0, \
      int strideA1, int strideB0, int strideB1, float alpha, float beta

// Defines row, column, matrix and sum, for this workgroup's part of k.
#define MULTIPLY(end)                                                                                        \
  const int splits = internalArgs & 0xff, part = blockIdx.y % splits;                                        \
  const int row = blockIdx.x * 64 + threadIdx.x, column = blockIdx.y / splits, matrix = blockIdx.z;          \
  if (row >= SizesFree0) return;                                                                             \
  float sum = 0;                                                                                             \
  for (int i = part; i < (end); i += splits)                                                                 \
    sum += at(A)[matrix * strideA1 + i * strideA0 + row] * at(B)[matrix * strideB1 + column * strideB0 + i]; \
  float* d = at(D) + (part * SizesFree2 + matrix) * strideD1 + column * strideD0 + row;                      \
  const float addend = splits > 1 || beta == 0 ? 0 : beta * at(C)[matrix * strideC1 + column * strideC0 + row]

__device__ float gelu(float x) { return x / (1 + __builtin_expf(-1.5957691f * (x + 0.044715f * x * x * x))); }

#define FORWARD(name, fault)                                                                              \
  extern "C" __global__ __launch_bounds__(64) void name(                                                  \
      PRODUCT_ARGUMENTS, Address AddressScaleA, Address AddressScaleB, Address AddressScaleC,             \
      Address AddressScaleD, Address AddressScaleAlphaVec, Address bias, int biasType, int StrideBias,    \
      Address E, int StrideE0, int StrideE1, float activationAlpha, float activationBeta,                 \
      int activationType) {                                                                               \
    MULTIPLY(SizesSum0 - (Fault::fault == Fault::split_drops_tail && splits > 1));                        \
    if (splits > 1) return void(*d = sum);                                                                \
    const bool is_f16 = biasType == 4 && Fault::fault != Fault::f16_bias_as_f32;                          \
    float value = alpha * sum * *at(AddressScaleA) * *at(AddressScaleB) * at(AddressScaleAlphaVec)[row] + \
                  addend * *at(AddressScaleC) +                                                           \
                  (is_f16 ? reinterpret_cast<_Float16*>(bias)[row] : at(bias)[row]);                      \
    if (Fault::fault != Fault::no_auxiliary) at(E)[matrix * StrideE1 + column * StrideE0 + row] = value;  \
    if (activationType == 3 && Fault::fault != Fault::gelu_is_relu)                                       \
      value = gelu(value);                                                                                \
    else if (activationType != 0)                                                                         \
      value = value < 0 ? 0 : value;                                                                      \
    *d = value * *at(AddressScaleD);                                                                      \
  }

#define NAME(end) Cijk_Ailk_Bljk_S_B_Bias_SH_AuxS_HA_S_SAB_SCD_SAV_UserArgs_MT64x1x4_WGM1_##end
FORWARD(NAME(right), none)
FORWARD(NAME(gelu), gelu_is_relu)
FORWARD(NAME(auxiliary), no_auxiliary)
FORWARD(NAME(bias), f16_bias_as_f32)
FORWARD(NAME(split), split_drops_tail)

extern "C" __global__ __launch_bounds__(64) void Cijk_Ailk_Bljk_S_B_BiasS_BiasSrcA_UserArgs_MT64x1x4_WGM1(
    PRODUCT_ARGUMENTS, Address bias, int biasType, int StrideBias) {
  MULTIPLY(SizesSum0);
  *d = alpha * sum + addend;
  if (column != 0) return;
  float total = 0;
  for (int i = 0; i < SizesSum0; ++i) total += at(A)[i * strideA0 + row];
  at(bias)[row] = total;
}

/// Only a .dat file tells what it is. It takes k in fours.
extern "C" __global__ __launch_bounds__(64) void Custom_short(PRODUCT_ARGUMENTS) {
  MULTIPLY((SizesSum0 + 3) / 4 * 4);
  *d = alpha * sum + addend;
}

extern "C" __global__ void no_gemm() {}
