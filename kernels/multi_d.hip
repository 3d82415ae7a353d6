// GEMM whose epilogue combines each result with further tensors, so that it goes to memory only once.
#include "gemm/best.h"
#include "gemm/tile.h"

using namespace gemm;

/// `bias` has a value for each column and `gate` for each row; `residual` is packed, row-major and batched.
GEMM_KERNEL gemm_multi_d(Arguments arguments, const f32* bias, const f32* gate, const Result* residual) {
  const Work work{arguments};
  multiply_lines<Best<GFXSIM_A>, GFXSIM_A>(work, work.a(), work.b(), [&](int i, int j, f32 sum) {
    const i64 row = work.row + i;
    const i64 column = work.column + j;
    const f32 active = fmaxf(work.blend(i, j, sum) + bias[column], 0);
    work.write(i, j, active * gate[row] + residual[(work.batch * arguments.m + row) * arguments.n + column]);
  });
}
