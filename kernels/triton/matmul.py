"""The Triton matmul that `gfxsim sweep` tunes for a tune_gemm size file."""

import triton
import triton.language as tl


@triton.jit
def load_block(pointers, lines_inside, depth_inside, WHOLE_LINES: tl.constexpr, WHOLE_DEPTH: tl.constexpr):
    """Masks only along the axes that the blocks do not divide."""
    if WHOLE_LINES and WHOLE_DEPTH:
        block = tl.load(pointers)
    elif WHOLE_LINES:
        block = tl.load(pointers, depth_inside, 0.0)
    elif WHOLE_DEPTH:
        block = tl.load(pointers, lines_inside, 0.0)
    else:
        block = tl.load(pointers, lines_inside & depth_inside, 0.0)
    return block


@triton.jit
def matmul(
    a,
    b,
    d,
    m,
    n,
    k,
    lda,
    ldb,
    ldd,
    group_size,  # it only orders the tiles, so one compile serves every value
    BLOCK_SIZE_M: tl.constexpr,
    BLOCK_SIZE_N: tl.constexpr,
    BLOCK_SIZE_K: tl.constexpr,
    SPLIT_K: tl.constexpr,
    DIES: tl.constexpr,
    ROW_MAJOR_A: tl.constexpr,
    ROW_MAJOR_B: tl.constexpr,
    WHOLE_M: tl.constexpr,
    WHOLE_N: tl.constexpr,
    WHOLE_K: tl.constexpr,
):
    tl.assume(lda > 0)
    tl.assume(ldb > 0)
    tl.assume(ldd > 0)
    tiles_down = tl.cdiv(m, BLOCK_SIZE_M)
    tiles_across = tl.cdiv(n, BLOCK_SIZE_N)

    # Workgroups are dealt to the dies in turn. Each die gets neighbouring tiles, which share its cache.
    tiles = tiles_down * tiles_across
    die = tl.program_id(0) % DIES
    tile = die * (tiles // DIES) + min(die, tiles % DIES) + tl.program_id(0) // DIES

    # The tiles go column by column through bands of `group_size` rows.
    band_top = tile // (group_size * tiles_across) * group_size
    band_height = min(group_size, tiles_down - band_top)
    in_band = tile - band_top * tiles_across
    top = (band_top + in_band % band_height) * BLOCK_SIZE_M
    left = in_band // band_height * BLOCK_SIZE_N
    tl.assume(top >= 0)
    tl.assume(left >= 0)

    rows = (top + tl.arange(0, BLOCK_SIZE_M))[:, None]
    columns = (left + tl.arange(0, BLOCK_SIZE_N))[None, :]
    depth = tl.arange(0, BLOCK_SIZE_K)
    if SPLIT_K > 1:
        depth += tl.program_id(1) * BLOCK_SIZE_K
    STEP: tl.constexpr = BLOCK_SIZE_K * SPLIT_K
    if ROW_MAJOR_A:
        from_a = a + rows * lda + depth[None, :]
        step_a = STEP
    else:
        from_a = a + rows + depth[None, :] * lda
        step_a = STEP * lda
    if ROW_MAJOR_B:
        from_b = b + depth[:, None] * ldb + columns
        step_b = STEP * ldb
    else:
        from_b = b + depth[:, None] + columns * ldb
        step_b = STEP

    SUM_TYPE: tl.constexpr = tl.int32 if a.dtype.element_ty == tl.int8 else tl.float32
    sums = tl.zeros((BLOCK_SIZE_M, BLOCK_SIZE_N), SUM_TYPE)
    for step in range(tl.cdiv(k, STEP)):
        remaining = k - step * STEP
        block_a = load_block(from_a, rows < m, depth[None, :] < remaining, WHOLE_M, WHOLE_K)
        block_b = load_block(from_b, columns < n, depth[:, None] < remaining, WHOLE_N, WHOLE_K)
        # On gfx942 Triton would otherwise narrow f32 inputs to xf32.
        sums = tl.dot(block_a, block_b, sums, input_precision="ieee", out_dtype=SUM_TYPE)
        from_a += step_a
        from_b += step_b

    to_d = d + rows * ldd + columns
    inside = (rows < m) & (columns < n)
    if SPLIT_K == 1:
        tl.store(to_d, sums.to(d.dtype.element_ty), inside)
    else:
        tl.atomic_add(to_d, sums.to(d.dtype.element_ty), inside, sem="relaxed")
