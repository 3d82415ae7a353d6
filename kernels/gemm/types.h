// Element types under the names that launch files use, and small helpers for moving them.
#pragma once

#include <hip/hip_runtime.h>

namespace gemm {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;
using f16 = _Float16;
using bf16 = __bf16;
using f32 = float;
using f64 = double;

// Only matrix instructions give these a meaning.
enum class xf32 : u32 {};
enum class fp8 : u8 {};
enum class bf8 : u8 {};
// A target has either the OCP or the FNUZ encodings, behind the same instructions.
using fp8_fnuz = fp8;
using bf8_fnuz = bf8;

template <class Real>
struct Complex {
  Real re, im;

  __device__ Complex operator+(Complex other) const { return {re + other.re, im + other.im}; }
  __device__ Complex operator*(Complex other) const {
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  __device__ bool operator==(Complex other) const { return re == other.re && im == other.im; }
};
using c32 = Complex<f32>;
using c64 = Complex<f64>;

template <class T, int Count>
using Vector = T __attribute__((ext_vector_type(Count)));

template <class T, int Count>
struct Array {
  T items[Count];

  __device__ T& operator[](int index) { return items[index]; }
  __device__ const T& operator[](int index) const { return items[index]; }
};

template <bool Condition, class Then, class Else>
using Choose = __type_pack_element<Condition ? 0 : 1, Then, Else>;

/// The widest access that one lane can make.
constexpr int kChunkBytes = 16;
using Chunk = Vector<u32, kChunkBytes / 4>;

template <class To, class From>
__device__ To as(From value) {
  return __builtin_bit_cast(To, value);
}

template <class T, int Alignment = min(sizeof(T), kChunkBytes)>
__device__ T load(const void* from) {
  T value;
  __builtin_memcpy(&value, __builtin_assume_aligned(from, Alignment), sizeof value);
  return value;
}

template <class T>
__device__ void store(void* to, T value) {
  __builtin_memcpy(__builtin_assume_aligned(to, min(sizeof(T), kChunkBytes)), &value, sizeof value);
}

__device__ constexpr i64 divide_up(i64 value, i64 divisor) { return (value + divisor - 1) / divisor; }

/// How many of `most` places lie before the end, which is `left` away.
__device__ inline int present(i64 left, int most) { return left < 0 ? 0 : left < most ? left : most; }

/// A word of which the lowest `count` bits are set, for any count.
__device__ inline u32 low_bits(i64 count) { return (u64{1} << present(count, 32)) - 1; }

__device__ inline int lane() { return threadIdx.x % warpSize; }

}  // namespace gemm
