// Built for gfx90a, and to be run on gfx942.
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
.include "plain_gfx9.inc"
describe 12, ".amdhsa_accum_offset 12"
