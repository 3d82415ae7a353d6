// Random kernels of long loops, for every target. A seed always gives the same one.
#pragma once

#include "tests/support/support.h"

namespace gfxsim::test {

struct GeneratedKernel {
  std::string launch;  // the file
  std::string device;
};

GeneratedKernel generate_loops(unsigned seed, const Folder& folder);

}  // namespace gfxsim::test
