// Grouped GEMM: one launch for problems of different sizes, found through tables in device memory.
#include "gemm/best.h"
#include "gemm/tile.h"

using namespace gemm;

/// Each has an entry for each group.
struct Tables {
  const void* const* a;
  const void* const* b;
  const Result* const* c;
  Result* const* d;
  const i64* m;
  const i64* n;
  const i64* k;
};

GEMM_KERNEL gemm_grouped(Tables tables, i64 lda, i64 ldb, i64 ldc, i64 ldd, Scalar alpha, Scalar beta) {
  const u32 group = blockIdx.z;
  const Work work{{.a = tables.a[group],
                   .b = tables.b[group],
                   .c = tables.c[group],
                   .d = tables.d[group],
                   .m = tables.m[group],
                   .n = tables.n[group],
                   .k = tables.k[group],
                   .lda = lda,
                   .ldb = ldb,
                   .ldc = ldc,
                   .ldd = ldd,
                   .alpha = alpha,
                   .beta = beta}};
  // The grid is that of the largest problem.
  if (work.rows == 0 || work.columns == 0) return;
  multiply_lines<Best<GFXSIM_A>, GFXSIM_A>(work, work.a(), work.b(), work);
}
