// `--dump-at PC|FILE:LINE`: a workgroup's registers and LDS as its waves reach a place, saved as .npy files.
#pragma once

#include "sim/debug/tool.h"
#include "sim/support/files.h"

namespace gfxsim::debug {

struct DumpRequest {
  std::string place;
  fs::path folder;
  std::optional<WorkgroupChoice> workgroup;  // by default the first in dispatch order that gets there
  u64 visit = 1;                             // of each wave
};

/// Throws `InputError` unless the place is a number or FILE:LINE.
std::unique_ptr<Tool> make_dump(DumpRequest request);

}  // namespace gfxsim::debug
