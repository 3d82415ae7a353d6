// Tensile's solution and library logic files, which hold the parameters that a kernel's name leaves out.
#pragma once

#include <map>
#include <set>

#include "isa_models/types.h"
#include "sim/support/files.h"

namespace gfxsim {

/// The values of the `wanted` parameters in the kernel's solution. That is the one with its name, or else
/// with the `known` values. Throws `InputError` if there is none, or if several differ in what is wanted.
std::map<std::string, std::string> read_solution(const fs::path& file, const std::string& kernel,
                                                 const std::map<std::string, i64>& known,
                                                 const std::set<std::string>& wanted);

}  // namespace gfxsim
