// The host's dot products, which add several products to each word of a vector at once. They are spelled as
// assembly, so that a build for plain AVX-512 has them too, and chooses as it decodes.
#pragma once

#include "isa_models/host_vectors.h"

namespace gfxsim::isa {

#ifdef __AVX512BW__
#define GFXSIM_HOST_DOTS 1

/// On Intel's cores it is no quicker than two FMAs. AMD's that have it have VBMI too, which packing needs.
inline bool has_quick_bf16_dot() {
  return __builtin_cpu_is("amd") && __builtin_cpu_supports("avx512bf16") &&
         __builtin_cpu_supports("avx512vbmi");
}

inline bool has_byte_dot() { return __builtin_cpu_supports("avx512vnni"); }

/// An FMA of the high halves, and then one of the low halves. Denormal factors, sums and results count as 0.
[[gnu::always_inline]] inline Vector<f32, 16> add_bf16_pairs(HostWords a, HostWords b, Vector<f32, 16> sums) {
  asm("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  return sums;
}

/// Exact, and wraps.
[[gnu::always_inline]] inline HostWords add_bytes(HostWords of_unsigned, HostWords of_signed,
                                                  HostWords sums) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(of_unsigned), "v"(of_signed));
  return sums;
}

/// Each byte's low 7 bits pick one of the 128 bytes of `low` and `high`.
[[gnu::always_inline]] inline HostWords look_up_bytes(HostWords indexes, HostWords low, HostWords high) {
  asm("vpermi2b %2, %1, %0" : "+v"(indexes) : "v"(low), "v"(high));
  return indexes;
}
#endif

}  // namespace gfxsim::isa
