#include "sim/check/finding.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "sim/support/files.h"
#include "sim/support/text.h"

namespace gfxsim {

bool is_source_line(std::string_view text) {
  return mentions(text, ":") && to_number<u64>(text.substr(text.rfind(':') + 1)).has_value();
}

FindingKind parse_finding_kind(std::string_view name) {
  const auto* found = std::ranges::find(kFindingKinds, lower_case(name));
  if (found == kFindingKinds.end())
    throw std::invalid_argument(fmt::format("'{}' is none of {}", name, fmt::join(kFindingKinds, ", ")));
  return static_cast<FindingKind>(found - kFindingKinds.begin());
}

}  // namespace gfxsim
