// In a portable build, this is all that lies outside libgfxsim.
#include "sim/cli/cli.h"

int main(int argc, char** argv) { return gfxsim::cli::main(argc, argv); }
