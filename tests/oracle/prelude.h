// What the random programs are written in. Only clang compiles this, at test time, for the host and for GPUs.
// Every function is defined for all arguments, and none lets the sign or payload of a NaN reach a result.
#pragma clang fp contract(off)

#ifdef __AMDGCN__
#pragma clang force_cuda_host_device begin
#endif

namespace oracle {

using u8 = unsigned char;
using i8 = signed char;
using u16 = unsigned short;
using i16 = short;
using u32 = unsigned;
using i32 = int;
using u64 = unsigned long long;
using i64 = long long;
using f16 = _Float16;
using f32 = float;
using f64 = double;

template <class T, int Count>
using vec = T __attribute__((ext_vector_type(Count)));

template <class T>
struct Shape {
  using Element = T;
  static constexpr u32 kCount = 1;
};
template <class T, int Count>
struct Shape<vec<T, Count>> {
  using Element = T;
  static constexpr u32 kCount = Count;
};

template <class T>
using Element = typename Shape<T>::Element;
template <class T>
constexpr u32 kCount = Shape<T>::kCount;
template <class T>
constexpr bool kIsFloat = __is_floating_point(Element<T>);

template <class T>
T from_bits(u64 bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
u64 bits(T value) {
  u64 result = 0;
  if constexpr (kCount<T> > 1) {
    for (u32 index = 0; index < kCount<T>; ++index)
      result = __builtin_rotateleft64(result, 23) + bits(value[index]);
  } else if constexpr (kIsFloat<T>) {
    __builtin_memcpy(&result, &value, sizeof value);
    if (value != value) result = 1;
  } else {
    result = value;
  }
  return result;
}

/// `table` has 256 values.
template <class T>
T load(const u64* table, u32 first) {
  if constexpr (kCount<T> > 1) {
    T values;
    for (u32 index = 0; index < kCount<T>; ++index)
      values[index] = load<Element<T>>(table, first + 37 * index);
    return values;
  } else {
    return from_bits<T>(table[first % 256]);
  }
}

template <class To, class From>
To convert(From value) {
  if constexpr (kCount<To> == kCount<From> && kCount<To> > 1 && (kIsFloat<To> || !kIsFloat<From>)) {
    return __builtin_convertvector(value, To);
  } else if constexpr (kCount<From> > 1) {
    return convert<To>(value[kCount<From> - 1]);
  } else if constexpr (kCount<To> > 1) {
    return To(convert<Element<To>>(value));
  } else if constexpr (kIsFloat<From> && !kIsFloat<To>) {
    constexpr f32 kLimit = u64{1} << (sizeof(To) * 8 - 1);
    constexpr bool kSigned = To(-1) < 0;
    return value > (kSigned ? -kLimit : -1) && value < (kSigned ? 1 : 2) * kLimit ? To(value) : To(3);
  } else {
    return To(value);
  }
}

template <class T>
T min(T a, T b) {
  if constexpr (kIsFloat<T>) {
    return __builtin_elementwise_minnum(a, b) + T(0);  // which zero it picks is not defined
  } else {
    return a < b ? a : b;
  }
}

template <class T>
T max(T a, T b) {
  if constexpr (kIsFloat<T>) {
    return __builtin_elementwise_maxnum(a, b) + T(0);
  } else {
    return a > b ? a : b;
  }
}

template <class T>
T fma(T a, T b, T c) {
#ifndef __AMDGCN__
  // A host without 16-bit arithmetic may round twice through f32.
  if constexpr (kCount<T> > 1) {
    for (u32 index = 0; index < kCount<T>; ++index) c[index] = fma(a[index], b[index], c[index]);
    return c;
  } else if constexpr (sizeof(T) == 2) {
    return T(f64(a) * f64(b) + f64(c));
  }
#endif
  return __builtin_elementwise_fma(a, b, c);
}

template <class T>
T with_sign(T value, bool negative) {
  return __builtin_elementwise_copysign(value, T(negative ? -1 : 1));
}

template <class T>
Element<T> extract(T values, u32 index) {
  return values[index % kCount<T>];
}

template <class T>
T insert(T values, u32 index, Element<T> value) {
  values[index % kCount<T>] = value;
  return values;
}

/// Not inlined, so the pointer stays generic.
template <class T>
[[gnu::noinline]] T exchange(void* at, T value) {
  using Aliased [[gnu::may_alias]] = T;
  const T old = *static_cast<Aliased*>(at);
  *static_cast<Aliased*>(at) = value;
  return old;
}

/// 16 bytes of private, global or LDS memory that belong to one lane.
using Cell = vec<u32, 4>;

}  // namespace oracle

#ifdef __AMDGCN__
#pragma clang force_cuda_host_device end
#define FUNCTION __attribute__((device)) static
#define ENTRY(name, body)                                                                                  \
  extern "C" __attribute__((global)) void name(const oracle::u64* __restrict inputs, oracle::u64* results, \
                                               oracle::Cell* cells) {                                      \
    __attribute__((shared)) oracle::Cell shared[LANES];                                                    \
    const unsigned lane = __builtin_amdgcn_workitem_id_x();                                                \
    body(inputs, lane, results + lane * RESULTS, cells + lane, shared + lane);                             \
  }
#else
#define FUNCTION static
#define ENTRY(name, body)                                                 \
  extern "C" void name(const oracle::u64* inputs, oracle::u64* results) { \
    oracle::Cell cells[2];                                                \
    for (unsigned lane = 0; lane < LANES; ++lane)                         \
      body(inputs, lane, results + lane * RESULTS, cells, cells + 1);     \
  }
#endif
