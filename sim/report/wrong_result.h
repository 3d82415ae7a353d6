// A failed validation in words: how much is wrong, the worst element, and where.
#pragma once

#include "host_ref/verdict.h"

namespace gfxsim {

std::string describe_failure(const ref::Verdict& verdict);
/// A picture of the matrix, or nothing if all of it is wrong or all right.
std::string draw_map(const ref::Verdict& verdict);

}  // namespace gfxsim
