#include "sim/check/finding.h"

#include <fmt/format.h>

#include <stdexcept>

#include <algorithm>
#include "sim/support/files.h"

namespace gfxsim {

FindingKind parse_finding_kind(std::string_view name) {
  const auto* found = std::ranges::find(kFindingKinds, lower_case(name));
  if (found == kFindingKinds.end())
    throw std::invalid_argument(fmt::format("'{}' is none of {}", name, fmt::join(kFindingKinds, ", ")));
  return static_cast<FindingKind>(found - kFindingKinds.begin());
}

}  // namespace gfxsim
