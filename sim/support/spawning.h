// What `Process` and `BuildTool` share.
#pragma once

#include "sim/support/process.h"

namespace gfxsim {

/// Ends with a null pointer.
std::vector<char*> pointers_to(const std::vector<std::string>& words);
std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes);
/// `flags` are those of `waitid`.
Ending wait_for(int child, int flags = 0);

}  // namespace gfxsim
