// In expert scheduling mode, hardware does not order vector and memory instructions that share a VGPR.
.macro set_modes
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
.endm
.macro before_access
  .if MENDED
    s_wait_alu depctr_va_vdst(0)
  .endif
.endm
.macro before_overwrite
  .if MENDED
    s_wait_alu depctr_vm_vsrc(0)
  .endif
.endm
.include "row_gfx1250.inc"
