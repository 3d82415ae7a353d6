// D = alpha * A * B + beta * C on the vector ALU, with FMAs and dot products.
#include "gemm/valu.h"

#include "gemm/tile.h"

using namespace gemm;

GEMM_KERNEL gemm_valu(Arguments arguments) {
  const Work work{arguments};
  multiply_lines<Valu<GFXSIM_A>, GFXSIM_A>(work, work.a(), work.b(), work);
}
