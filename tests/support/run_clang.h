// clang itself, for what gfxsim's own compile step does not make.
#pragma once

#include <doctest/doctest.h>
#include <llvm/Support/Program.h>

#include <string>
#include <vector>

namespace gfxsim::test {

inline void run_clang(const std::vector<std::string>& arguments) {
  std::vector<llvm::StringRef> words = {GFXSIM_CLANG};
  words.insert(words.end(), arguments.begin(), arguments.end());
  REQUIRE(llvm::sys::ExecuteAndWait(GFXSIM_CLANG, words) == 0);
}

}  // namespace gfxsim::test
