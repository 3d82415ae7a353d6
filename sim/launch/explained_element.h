// `--explain ROW,COL` for a problem's buffers: which bytes that is, and whether they are right.
#pragma once

#include "sim/debug/debugger.h"
#include "sim/launch/problem.h"

namespace gfxsim {

/// The text is `[BUFFER:]ROW,COL[,BATCH]`. Throws `InputError` if it names no element.
void explain_element(const std::string& text, Problem& problem, debug::Debugger& debugger);

/// After the run, adds the element's value and what it should be.
void add_verdict(Problem& problem, debug::Explanation& explanation);

}  // namespace gfxsim
