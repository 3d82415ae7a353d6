// HIP's atomic functions: relaxed, and coherent across the device. Each returns the old value.
#pragma once

#define GFXSIM_ATOMIC(name, builtin)                                                                  \
  template <class Element, class Value>                                                               \
  GFXSIM_INLINE Element name(Element* address, Value value) {                                         \
    return builtin(address, static_cast<Element>(value), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); \
  }
GFXSIM_ATOMIC(atomicAdd, __hip_atomic_fetch_add)
GFXSIM_ATOMIC(unsafeAtomicAdd, __hip_atomic_fetch_add)
GFXSIM_ATOMIC(atomicSub, __hip_atomic_fetch_sub)
GFXSIM_ATOMIC(atomicMin, __hip_atomic_fetch_min)
GFXSIM_ATOMIC(atomicMax, __hip_atomic_fetch_max)
GFXSIM_ATOMIC(atomicAnd, __hip_atomic_fetch_and)
GFXSIM_ATOMIC(atomicOr, __hip_atomic_fetch_or)
GFXSIM_ATOMIC(atomicXor, __hip_atomic_fetch_xor)
GFXSIM_ATOMIC(atomicExch, __hip_atomic_exchange)
#undef GFXSIM_ATOMIC

template <class Element, class Expected, class Value>
GFXSIM_INLINE Element atomicCAS(Element* address, Expected expected, Value value) {
  Element old = expected;
  __hip_atomic_compare_exchange_strong(address, &old, static_cast<Element>(value), __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  return old;
}
GFXSIM_INLINE unsigned atomicInc(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, "agent");
}
GFXSIM_INLINE unsigned atomicDec(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, "agent");
}
