// D = alpha * A * B + beta * C on CDNA's matrix cores.
#include "gemm/mfma.h"

#include "gemm/tile.h"

using namespace gemm;

GEMM_KERNEL gemm_mfma(Arguments arguments) {
  const Work work{arguments};
  multiply_lines<Mfma<GFXSIM_A>, GFXSIM_A>(work, work.a(), work.b(), work);
}
