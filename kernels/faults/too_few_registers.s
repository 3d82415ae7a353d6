// The code uses v8, and the descriptor allocates v0 to v7.
.amdgcn_target "amdgcn-amd-amdhsa--gfx906"
.include "plain_gfx9.inc"
.if MENDED
  describe 9
.else
  describe 8
.endif
