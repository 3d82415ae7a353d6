// The command line.
#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace gfxsim::cli {

/// `arguments` lacks the program's name. Returns the exit code.
int run_program(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& errors);

/// The program: `run_program` on the standard streams, and whatever concerns the whole process.
[[gnu::visibility("default")]] int main(int argc, char** argv);

}  // namespace gfxsim::cli
