// D = alpha * A * B + beta * C on WMMA instructions.
#include "gemm/wmma.h"

#include "gemm/tile.h"

using namespace gemm;

GEMM_KERNEL gemm_wmma(Arguments arguments) {
  const Work work{arguments};
  multiply_lines<Wmma<GFXSIM_A>, GFXSIM_A>(work, work.a(), work.b(), work);
}
