// After a page fault, a load runs again with what its address register then holds. In the multi-group replay
// mode, which LLVM's code chooses too, the next instructions do not wait for that.
.macro set_modes
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
.endm
.macro before_access
.endm
.macro before_overwrite
  .if MENDED
    s_wait_xcnt 0
  .endif
.endm
.include "row_gfx1250.inc"
