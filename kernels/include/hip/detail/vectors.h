// float2, int4 and their kin, as clang's vectors, which have the members x, y, z and w and all operators.
#pragma once

#define GFXSIM_VECTORS(name, Element)                                           \
  typedef Element name##2 __attribute__((ext_vector_type(2)));                  \
  typedef Element name##4 __attribute__((ext_vector_type(4)));                  \
  GFXSIM_INLINE name##2 make_##name##2(Element x, Element y) { return {x, y}; } \
  GFXSIM_INLINE name##4 make_##name##4(Element x, Element y, Element z, Element w) { return {x, y, z, w}; }
GFXSIM_VECTORS(char, signed char)
GFXSIM_VECTORS(uchar, unsigned char)
GFXSIM_VECTORS(short, short)
GFXSIM_VECTORS(ushort, unsigned short)
GFXSIM_VECTORS(int, int)
GFXSIM_VECTORS(uint, unsigned)
GFXSIM_VECTORS(float, float)
GFXSIM_VECTORS(double, double)
#undef GFXSIM_VECTORS
