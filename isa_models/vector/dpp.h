// Data-parallel primitives: a first source that comes from another lane.
#pragma once

#include "isa_models/decode/lowering.h"

namespace gfxsim::isa {

struct DppSource {
  Row row;
  u32 enabled;  // the slot of the lanes whose results are written
};

DppSource apply_dpp(Lowering& lowering, Row row, u32 words);

}  // namespace gfxsim::isa
