#include "sim/check/suppression.h"

#include <stdexcept>

#include <algorithm>
#include "sim/check/rules.h"
#include "sim/support/files.h"
#include "sim/support/text.h"

namespace gfxsim {
namespace {

bool is_kind_or_rule(std::string_view name) {
  return std::ranges::count(kFindingKinds, name) +
             std::ranges::count(check::all_rules(), name, &check::Rule::name) !=
         0;
}

}  // namespace

Suppression::Suppression(std::string_view text) {
  const std::size_t at = text.find('@');
  if (const std::string name = lower_case(text.substr(0, at)); is_kind_or_rule(name)) {
    name_ = name;
    if (at == std::string_view::npos) return;
    text.remove_prefix(at + 1);
  }
  if (lower_case(text).starts_with("0x")) pc_ = to_number<u64>(text.substr(2), 16);
  if (pc_) return;
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || !to_number<u64>(text.substr(colon + 1))) {
    throw std::invalid_argument(
        "it is a kind or a rule, a place, or both, as in race, 0x1a4 or missing-barrier@gemm.hip:42");
  }
  source_ = text;
}

bool Suppression::matches(const std::optional<CodePlace>& place) const {
  if (!place) return false;
  return pc_ ? place->pc == *pc_ : place->source == source_ || place->source.ends_with("/" + source_);
}

bool Suppression::matches(const Finding& finding) const {
  if (!name_.empty() && name_ != finding.rule && name_ != name_of(finding.kind)) return false;
  return (!pc_ && source_.empty()) || matches(finding.place) || matches(finding.other);
}

}  // namespace gfxsim
