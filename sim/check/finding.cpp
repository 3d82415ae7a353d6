#include "sim/check/finding.h"

#include <fmt/format.h>

#include <charconv>
#include <stdexcept>

#include "sim/check/rules.h"
#include "sim/code/files.h"

namespace gfxsim {
namespace {

std::optional<u64> parse_whole(std::string_view digits, int base) {
  u64 value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return error == std::errc() && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
}

bool is_kind_or_rule(std::string_view name) {
  return std::ranges::count(kFindingKinds, name) +
             std::ranges::count(check::kRules, name, &check::RuleEntry::name) !=
         0;
}

}  // namespace

Finding check::Rule::finding(std::string message, std::string mend) const {
  const RuleEntry& entry = kRules[index_];
  return {entry.kind, entry.severity, std::string(entry.name), "", std::move(message), std::move(mend)};
}

FindingKind parse_finding_kind(std::string_view name) {
  const auto* found = std::ranges::find(kFindingKinds, lower_case(name));
  if (found == kFindingKinds.end())
    throw std::invalid_argument(fmt::format("'{}' is none of {}", name, fmt::join(kFindingKinds, ", ")));
  return static_cast<FindingKind>(found - kFindingKinds.begin());
}

Suppression::Suppression(std::string_view text) {
  const std::size_t at = text.find('@');
  if (const std::string name = lower_case(text.substr(0, at)); is_kind_or_rule(name)) {
    name_ = name;
    if (at == std::string_view::npos) return;
    text.remove_prefix(at + 1);
  }
  if (lower_case(text).starts_with("0x")) pc_ = parse_whole(text.substr(2), 16);
  if (pc_) return;
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || !parse_whole(text.substr(colon + 1), 10)) {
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
