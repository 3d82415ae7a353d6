// The command line.
#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace gfxsim::cli {

/// `arguments` lacks the program's name. Returns the exit code.
int run_program(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& errors);

}  // namespace gfxsim::cli
