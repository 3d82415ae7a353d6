// gfx9-4-generic covers gfx942 and gfx950.
.amdgcn_target "amdgcn-amd-amdhsa--gfx9-4-generic"
.include "plain_gfx9.inc"
describe 12, ".amdhsa_accum_offset 12"
