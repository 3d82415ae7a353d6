// Registers as messages name them.
#pragma once

#include <string>

#include "isa_models/instruction.h"

namespace gfxsim::isa {

/// Such as "v[4:7]", "a3", "s2" or "vcc". A register in another bank has its full number.
std::string register_name(const RegisterRange& range, const KernelShape& shape);

}  // namespace gfxsim::isa
