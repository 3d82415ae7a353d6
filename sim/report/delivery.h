// How a command's end reaches the user.
#pragma once

#include <ostream>

#include "sim/report/report.h"

namespace gfxsim {

/// Prints the report, and returns the exit code. That is an error's if `out` does not take all of it.
int deliver(const Report& report, bool as_json, std::ostream& out, std::ostream& errors);

/// Ctrl-C and `kill` are announced before they end the process, and `ulimit -f` acts as a full disk does.
void handle_signals();
/// Memory or threads can run out where no exception is caught: in a destructor, on a thread of TBB, or inside
/// LLVM. From now on that ends the process with a report and exit 2, in place of an abort.
void report_fatal_lack_of_memory(bool as_json);

}  // namespace gfxsim
