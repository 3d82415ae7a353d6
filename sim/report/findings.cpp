#include "sim/report/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace gfxsim {
namespace {

namespace fs = std::filesystem;

std::string place_text(const CodePlace& place) {
  return fmt::format("{}{:#x}: {}", place.source.empty() ? "" : short_source(place.source) + ", ", place.pc,
                     place.instruction);
}

Json place_json(const CodePlace& place) {
  return {{"pc", place.pc}, {"instruction", place.instruction}, {"source", place.source}};
}

/// Relative to the working folder where it lies within it, since that is how CI names a checkout's files.
std::string uri_of(const std::string& file) {
  const fs::path whole = fs::absolute(file).lexically_normal();
  const fs::path relative = whole.lexically_relative(fs::current_path());
  const bool inside = !relative.empty() && *relative.begin() != "..";
  std::string uri = inside ? "" : "file://";
  for (const unsigned char byte : (inside ? relative : whole).string()) {
    const bool is_plain =
        std::isalnum(byte) != 0 || std::string_view("/-._~").find(byte) != std::string_view::npos;
    uri += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// In SARIF's plain text, braces are placeholders and `[text](target)` is a link.
Json sarif_message(const std::string& text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '(' && escaped.ends_with(']')) escaped += ' ';
    escaped.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  }
  return {{"text", escaped}};
}

Json sarif_location(const std::optional<CodePlace>& place, const std::string& fallback_file) {
  const std::size_t colon = place ? place->source.rfind(':') : std::string::npos;
  const bool has_line = colon != std::string::npos;
  Json physical = {
      {"artifactLocation", {{"uri", uri_of(has_line ? place->source.substr(0, colon) : fallback_file)}}},
      {"region", {{"startLine", has_line ? std::stoull(place->source.substr(colon + 1)) : 1}}}};
  if (place) physical["address"] = {{"absoluteAddress", place->pc}};
  return {{"physicalLocation", physical}};
}

}  // namespace

std::string_view severity_of(const Finding& finding) { return finding.is_error() ? "error" : "note"; }

std::string body_of(const Finding& finding) {
  std::string text = finding.message;
  if (finding.place) text += "\n  at " + place_text(*finding.place);
  if (finding.other) text += fmt::format("\n  {} {}", finding.other_role, place_text(*finding.other));
  if (finding.workgroup) {
    text += fmt::format("\n  in workgroup ({}), wave {}", fmt::join(*finding.workgroup, ", "),
                        finding.wave.value_or(0));
    if (finding.lane) text += fmt::format(", lane {}", *finding.lane);
    if (finding.count > 1) text += fmt::format("; {} times in all", finding.count);
  }
  if (!finding.fix.empty()) text += "\n  fix: " + finding.fix;
  return text;
}

std::string findings_text(std::span<const Finding> findings) {
  std::string text;
  for (const Finding& finding : findings) {
    if (!finding.suppressed)
      text += fmt::format("\n{} [{}, {}]: {}\n", severity_of(finding), name_of(finding.kind), finding.rule,
                          body_of(finding));
  }
  return text.empty() ? text : text + "\n";
}

Json findings_json(std::span<const Finding> findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json entry = {{"kind", name_of(finding.kind)}, {"severity", severity_of(finding)}};
    entry.update(place_json(finding.place.value_or(CodePlace{})));
    entry.update({{"message", body_of(finding)},
                  {"rule", finding.rule},
                  {"kernel", finding.kernel},
                  {"mend", finding.fix},
                  {"count", finding.count},
                  {"suppressed", finding.suppressed}});
    if (finding.other) entry["other"] = place_json(*finding.other);
    if (finding.workgroup) entry["workgroup"] = *finding.workgroup;
    if (finding.wave) entry["wave"] = *finding.wave;
    if (finding.lane) entry["lane"] = *finding.lane;
    list.push_back(std::move(entry));
  }
  return list;
}

std::string findings_summary(std::span<const Finding> findings) {
  std::vector<std::string_view> kinds;
  for (const Finding& finding : findings) {
    if (finding.is_error() && std::ranges::count(kinds, name_of(finding.kind)) == 0)
      kinds.push_back(name_of(finding.kind));
  }
  const auto errors = std::ranges::count_if(findings, &Finding::is_error);
  const auto suppressed = std::ranges::count_if(findings, &Finding::suppressed);
  const auto notes = std::ssize(findings) - errors - suppressed;
  std::string text =
      errors == 0 ? "no errors"
                  : fmt::format("{} error{} ({})", errors, errors == 1 ? "" : "s", fmt::join(kinds, ", "));
  if (notes != 0) text += fmt::format(" and {} note{}", notes, notes == 1 ? "" : "s");
  return suppressed == 0 ? text : fmt::format("{}, with {} suppressed", text, suppressed);
}

std::string findings_sarif(std::span<const Finding> findings, const std::string& fallback_file) {
  Json rules = Json::array();
  for (const std::string_view kind : kFindingKinds) rules.push_back({{"id", kind}});
  Json results = Json::array();
  for (const Finding& finding : findings) {
    Json result = {{"ruleId", name_of(finding.kind)},
                   {"level", finding.severity == Severity::error ? "error" : "note"},
                   {"message", sarif_message(body_of(finding))},
                   {"locations", Json::array({sarif_location(finding.place, fallback_file)})},
                   {"occurrenceCount", finding.count},
                   {"properties", {{"rule", finding.rule}, {"kernel", finding.kernel}}}};
    if (finding.other) {
      Json related = sarif_location(finding.other, fallback_file);
      related["message"] = sarif_message(finding.other_role + " " + finding.other->instruction);
      result["relatedLocations"] = Json::array({related});
    }
    if (finding.suppressed) result["suppressions"] = Json::array({{{"kind", "external"}}});
    results.push_back(std::move(result));
  }
  const Json run = {
      {"tool", {{"driver", {{"name", "gfxsim"}, {"version", GFXSIM_VERSION}, {"rules", rules}}}}},
      {"results", results}};
  const Json whole = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                      {"version", "2.1.0"},
                      {"runs", Json::array({run})}};
  return json_text(whole, 2) + "\n";
}

}  // namespace gfxsim
