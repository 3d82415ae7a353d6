#include "sim/support/errors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace gfxsim {

std::string WavePosition::describe(const std::string& source) const {
  return fmt::format("\n  at {}{:#x}: {}\n  in workgroup ({}), wave {}", source.empty() ? "" : source + ", ",
                     pc, instruction, fmt::join(workgroup, ", "), wave);
}

}  // namespace gfxsim
