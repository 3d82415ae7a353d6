// How to fix a finding, in the language that the kernel was written in.
#pragma once

#include "sim/check/finding.h"

namespace gfxsim::check {

/// The checks give a fix in machine code. This rewrites it, if the finding's source lines name another
/// language.
void advise_in_source_language(Finding& finding, bool may_have_inline_assembly);

}  // namespace gfxsim::check
