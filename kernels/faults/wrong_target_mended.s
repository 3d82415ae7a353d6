// Built for the target that it runs on.
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.include "plain_gfx9.inc"
describe 12, ".amdhsa_accum_offset 12"
