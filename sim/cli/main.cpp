#include <iostream>

#include "sim/cli/cli.h"

int main(int argc, char** argv) {
  return gfxsim::cli::run_program({argv + 1, argv + argc}, std::cout, std::cerr);
}
