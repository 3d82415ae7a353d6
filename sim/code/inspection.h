// What a kernel's code is made of, found by decoding it from start to end.
#pragma once

#include <map>
#include <set>

#include "sim/code/loader.h"

namespace gfxsim {

struct Inspection {
  u64 instructions = 0;
  std::map<std::string, u64> mnemonics;
  std::map<std::string, u64> products;  // those of matrix and dot instructions
  std::map<std::string, u64> pipes;
  bool has_global_atomics = false;
  /// Mnemonics that are not modelled, or not with a modifier that the kernel gives them.
  std::set<std::string> unsupported;
  u64 undecodable_words = 0;  // data among the code, or bytes that the target does not know
};

/// Quicker for each further kernel that the thread inspects.
Inspection inspect(const LoadedKernel& kernel);

}  // namespace gfxsim
