// Whole kernels in a few lines of assembly.
#pragma once

#include <fmt/format.h>

#include <string>

namespace gfxsim::test {

/// s[0:1] points to the arguments. There is no metadata.
inline std::string small_kernel(const std::string& target, const std::string& name, const std::string& code) {
  return fmt::format(R"(.text
.globl {0}
.p2align 8
.type {0},@function
{0}:
{1}
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel {0}
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_group_segment_fixed_size 1024
.amdhsa_next_free_vgpr 8
.amdhsa_next_free_sgpr 16
{2}
.end_amdhsa_kernel
)",
                     name, code, target == "gfx1250" ? "" : ".amdhsa_accum_offset 8");
}

}  // namespace gfxsim::test
