#include "sim/check/suppression.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <functional>
#include <map>
#include <stdexcept>

#include "sim/check/rules.h"
#include "sim/code/loader.h"
#include "sim/code/source_lines.h"
#include "sim/support/files.h"
#include "sim/support/spelling.h"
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
  // A file's name may have the word too.
  if (const std::size_t in = text.rfind(" in ");
      in != std::string_view::npos && !to_number<u64>(text.substr(text.rfind(':') + 1))) {
    kernel_ = llvm::StringRef(text.substr(in + 4)).trim();
    text = llvm::StringRef(text.substr(0, in)).trim();
  }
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

bool Suppression::matches_line(const std::string& line) const {
  return !source_.empty() && (line == source_ || line.ends_with("/" + source_));
}

bool Suppression::matches(const std::optional<CodePlace>& place) const {
  if (!place) return false;
  const auto is_meant = std::bind_front(&Suppression::matches_line, this);
  return pc_ ? place->pc == *pc_ : is_meant(place->source) || std::ranges::any_of(place->callers, is_meant);
}

bool Suppression::matches(const Finding& finding) const {
  if (!name_.empty() && name_ != finding.rule && name_ != name_of(finding.kind)) return false;
  std::vector<std::string> hosts;
  for (const ProgramCall& call : finding.calls) {
    if (finding.workgroup) break;
    hosts.insert(hosts.end(), {call.name, call.kernel, readable_name(call.kernel)});
    hosts.insert(hosts.end(), call.stack.begin(), call.stack.end());
  }
  const auto is_named = [&](const std::string& name) {
    return name == kernel_ || fnmatch(kernel_.c_str(), name.c_str(), 0) == 0;
  };
  if (!kernel_.empty() && !is_named(finding.kernel) && !is_named(readable_name(finding.kernel)) &&
      std::ranges::none_of(hosts, is_named))
    return false;
  return (!pc_ && source_.empty()) || matches(finding.place) || matches(finding.other) ||
         std::ranges::any_of(hosts, std::bind_front(&Suppression::matches_line, this));
}

std::vector<std::string> read_suppressions(const fs::path& file) {
  constexpr u64 kLargestFile = 1 << 24;
  const std::string text = read_file(file, kLargestFile);
  std::vector<std::string> entries;
  u32 number = 0;
  for (const llvm::StringRef line :
       llvm::split(without_byte_order_mark(text), mentions(text, "\n") ? '\n' : '\r')) {
    ++number;
    const std::string entry = line.split(" #").first.trim().str();
    if (entry.empty() || entry.starts_with('#')) continue;
    try {
      const Suppression trial(entries.emplace_back(entry));
    } catch (const std::invalid_argument& error) {
      throw InputError(fmt::format("{}:{}: '{}': {}", file.string(), number, entry, error.what()));
    }
  }
  return entries;
}

std::string suppressions_for(std::span<const Finding> findings) {
  const auto one_line = [](std::string text) {
    std::ranges::replace_if(text, [](char letter) { return letter == '\n' || letter == '\r'; }, '?');
    return text;
  };
  std::map<std::string, std::string> reasons;  // by entry
  for (const Finding& finding : findings) {
    if (finding.severity != Severity::error) continue;
    // A line of a header may be right for its other callers, and an address changes with every build.
    const CodePlace place = finding.place.value_or(CodePlace{});
    std::string site = place.callers.empty() ? place.source : place.callers.back();
    if (site.empty()) site = finding.kernel;
    if (!finding.workgroup && !finding.calls.empty() && !finding.calls[0].stack.empty())
      site = finding.calls[0].stack[0];
    const std::string where = is_source_line(site) ? "@" + short_source(site)
                              : site.empty()       ? ""
                                                   : " in " + site;
    reasons.emplace(one_line(finding.rule + where), one_line(finding.message));
  }
  std::string text = "# Findings that are accepted. Give this file to --suppressions.\n";
  for (const auto& [entry, reason] : reasons) text += fmt::format("\n# {}\n{}\n", reason, entry);
  return text;
}

}  // namespace gfxsim
