// gfx9-generic does not cover gfx942, in spite of its name.
.amdgcn_target "amdgcn-amd-amdhsa--gfx9-generic"
.include "plain_gfx9.inc"
describe 12
