// The MessagePack note that describes a code object's kernels.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "sim/code/kernel.h"

namespace gfxsim {

struct Metadata {
  std::string target;                             // may be absent
  std::map<std::string, KernelMetadata> kernels;  // by the symbol of the descriptor
};

/// Adds what a note says: a linked object may have several. Throws `InputError` without naming the file.
void read_metadata(std::string_view note, Metadata& metadata);

}  // namespace gfxsim
