#include "sim/report/findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "sim/code/loader.h"

namespace gfxsim {
namespace {

namespace fs = std::filesystem;

std::string place_text(const CodePlace& place) {
  return fmt::format("{}{:#x}: {}{}", place.source.empty() ? "" : short_source(place.source) + ", ", place.pc,
                     place.instruction, callers_text(place.callers));
}

Json place_json(const CodePlace& place) {
  Json json = {{"pc", place.pc}, {"instruction", place.instruction}, {"source", place.source}};
  if (!place.callers.empty()) json["inlined_at"] = place.callers;
  return json;
}

Json call_json(const ProgramCall& call) {
  Json json = {{"call", call.name}, {"stream", call.stream}, {"stack", call.stack}};
  if (call.launch == 0) return json;
  json.update({{"launch", call.launch},
               {"kernel", call.kernel},
               {"grid", call.grid},
               {"block", call.block},
               {"arguments", call.arguments}});
  return json;
}

/// The host's line stands in where the kernel has none, or is not at fault.
std::optional<CodePlace> place_to_annotate(const Finding& finding) {
  CodePlace place = finding.place.value_or(CodePlace{});
  if (finding.calls.empty() || (finding.workgroup && !place.source.empty())) return finding.place;
  std::vector<std::string> lines;
  std::ranges::copy_if(finding.calls[0].stack, std::back_inserter(lines), is_source_line);
  if (lines.empty()) return finding.place;
  place.set_sources(lines);
  return place;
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

/// CI can annotate only the checkout's files, so a line of a library's header gives way to its caller.
std::string own_line(const CodePlace& place) {
  std::string line = place.source;
  for (const std::string& caller : place.callers) {
    if (uri_of(line).starts_with("file:")) line = caller;
  }
  return line;
}

Json sarif_location(const std::optional<CodePlace>& place, const std::string& fallback_file) {
  const std::string line = place ? own_line(*place) : "";
  const std::size_t colon = line.rfind(':');
  const bool has_line = colon != std::string::npos;
  Json physical = {{"artifactLocation", {{"uri", uri_of(has_line ? line.substr(0, colon) : fallback_file)}}},
                   {"region", {{"startLine", has_line ? std::stoull(line.substr(colon + 1)) : 1}}}};
  if (place) physical["address"] = {{"absoluteAddress", place->pc}};
  return {{"physicalLocation", physical}};
}

}  // namespace

std::string callers_text(std::span<const std::string> callers) {
  std::string text;
  for (const std::string& caller : callers) text += "\n    inlined at " + short_source(caller);
  return text;
}

std::string call_text(const ProgramCall& call) {
  std::string text = call.launch == 0
                         ? call.name
                         : fmt::format("launch {}, {}<<<({}), ({})>>>({})", call.launch,
                                       readable_name(call.kernel), fmt::join(call.grid, ", "),
                                       fmt::join(call.block, ", "), fmt::join(call.arguments, ", "));
  if (!call.stream.empty()) text += ", on " + call.stream;
  for (const std::string& entry : call.stack) text += "\n    from " + short_source(entry);
  return text;
}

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
  for (const ProgramCall& call : finding.calls) text += fmt::format("\n  {} {}", call.role, call_text(call));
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
    if (!finding.file.empty()) entry["file"] = finding.file;
    if (finding.other) entry["other"] = place_json(*finding.other);
    if (finding.workgroup) entry["workgroup"] = *finding.workgroup;
    if (finding.wave) entry["wave"] = *finding.wave;
    if (finding.lane) entry["lane"] = *finding.lane;
    for (const ProgramCall& call : finding.calls) entry["calls"].push_back(call_json(call));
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
    const std::string& file = finding.file.empty() ? fallback_file : finding.file;
    Json result = {{"ruleId", name_of(finding.kind)},
                   {"level", finding.severity == Severity::error ? "error" : "note"},
                   {"message", sarif_message(body_of(finding))},
                   {"locations", Json::array({sarif_location(place_to_annotate(finding), file)})},
                   {"occurrenceCount", finding.count},
                   {"properties", {{"rule", finding.rule}, {"kernel", finding.kernel}}}};
    if (finding.other) {
      Json related = sarif_location(finding.other, file);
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
