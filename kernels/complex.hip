// Complex GEMM on the best real instruction, with all nine pairs of N, T and C.
#include "gemm/complex.h"

#include "gemm/best.h"
#include "gemm/tile.h"
#if TDM
#include "gemm/tensor_panel.h"
#endif

using namespace gemm;

using Element = GFXSIM_A;
using Part = decltype(Element::re);
using Instruction = ComplexOf<Best<Part>, Part, GFXSIM_TRANS_A == 2, GFXSIM_TRANS_B == 2>;

GEMM_KERNEL gemm_complex(Arguments arguments) {
  const Work work{arguments};
#if TDM
  multiply<Instruction>(work, TensorPanel<Instruction, Element, BM, LinesOfA>(work.a()),
                        TensorPanel<Instruction, Element, BN, LinesOfB>(work.b()), arguments.k, work);
#else
  multiply_lines<Instruction, Element>(work, work.a(), work.b(), work);
#endif
}
