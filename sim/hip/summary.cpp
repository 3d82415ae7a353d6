#include "sim/hip/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "sim/check/checker.h"
#include "sim/code/target_id.h"
#include "sim/hip/host_lines.h"
#include "sim/report/findings.h"
#include "sim/support/file_use.h"
#include "sim/support/text.h"
#include "sim/timing/device.h"
#include "sim/timing/interval.h"

namespace gfxsim::hip {
namespace {

std::string count_of(u64 count, const char* one, const char* several) {
  return fmt::format("{} {}", count, count == 1 ? one : several);
}

void add_kernels(const Settings& settings, const std::vector<KernelUsage>& kernels, Report& report) {
  Usage total;
  std::string table;
  Json& list = report.details["kernels"] = Json::array();
  for (const KernelUsage& kernel : kernels) {
    Json entry = {{"name", kernel.name},
                  {"launches", kernel.launches},
                  {"workgroups", kernel.workgroups},
                  {"wave_instructions", kernel.wave_instructions}};
    const f64 us = static_cast<f64>(kernel.predicted_nanoseconds) / 1000;
    table +=
        fmt::format("  {:>8} {:>10} {:>17}", kernel.launches, kernel.workgroups, kernel.wave_instructions);
    if (settings.time) {
      entry["us"] = us;
      table +=
          fmt::format(" {:>12.2f} {:>10.2f}", us, us / static_cast<f64>(std::max<u64>(kernel.launches, 1)));
    }
    table += fmt::format("  {}\n", readable_name(kernel.name));
    list.push_back(entry);
    total.launches += kernel.launches;
    total.workgroups += kernel.workgroups;
    total.wave_instructions += kernel.wave_instructions;
    total.sim_nanoseconds += kernel.sim_nanoseconds;
    total.predicted_nanoseconds += kernel.predicted_nanoseconds;
  }
  Figures& figures = report.figures;
  if (kernels.size() == 1) figures.kernel = kernels[0].name;
  figures.wave_instructions = total.wave_instructions;
  figures.workgroups = total.workgroups;
  figures.sim_seconds = static_cast<f64>(total.sim_nanoseconds) / 1e9;
  report.details["stats"] = {{"launches", total.launches},
                             {"wave_instructions", total.wave_instructions},
                             {"sim_seconds", figures.sim_seconds}};
  report.text += fmt::format("gfxsim: {} of {} on {}\n", count_of(total.launches, "launch", "launches"),
                             count_of(kernels.size(), "kernel", "kernels"), settings.target);
  if (!kernels.empty()) {
    report.text += fmt::format("  launches workgroups wave instructions{}  kernel\n{}",
                               settings.time ? " predicted us    us each" : "", table);
  }
  if (!settings.time) return;
  const timing::Device device =
      timing::choose_device(settings.device, *parse_modelled_target(settings.target).model());
  const f64 us = static_cast<f64>(total.predicted_nanoseconds) / 1000;
  // A program's kernels are compiled, and often short, so the wider of those two ranges holds for their sum.
  const timing::ErrorRange brief = timing::errors_of(device, "short");
  const timing::ErrorRange compiled = timing::errors_of(device, "compiled");
  const f64 low = us * std::min(brief.low, compiled.low);
  const f64 high = us * std::max(brief.high, compiled.high);
  figures.timing = {
      .device = device.name, .calibrated = device.is_calibrated(), .us = us, .interval_us = {low, high}};
  report.details["timing"] = {{"device", device.name},
                              {"us", us},
                              {"interval_us", figures.timing->interval_us},
                              {"calibrated", device.is_calibrated()}};
  report.text += fmt::format("gfxsim: the kernels would take {:.2f} us on {} (probably {:.2f} to {:.2f}){}\n",
                             us, device.name, low, high,
                             device.is_calibrated() ? "" : ", by a model that is not calibrated");
}

/// Each once, however many launches and processes have it. Only here can a suppression meet the host's lines.
std::vector<Finding> judge_journal(const Settings& settings, std::vector<Finding> findings,
                                   HostLines& lines) {
  CheckOptions options;
  for (const std::string& what : settings.suppressions) options.suppressions.emplace_back(what);
  // A suspicion comes again as an error if a later launch faults.
  std::multimap<Severity, Finding> by_severity;
  for (Finding& finding : findings) by_severity.emplace(finding.severity, std::move(finding));
  std::set<std::string> seen;
  std::vector<Finding> distinct;
  for (auto& [severity, finding] : by_severity) {
    for (ProgramCall& call : finding.calls) lines.resolve(call);
    Finding judged = judge({std::move(finding)}, options, false).front();
    bool is_new = true;
    for (std::string& identity : identities_of(judged)) is_new &= seen.insert(std::move(identity)).second;
    if (is_new) distinct.push_back(std::move(judged));
  }
  return judge(std::move(distinct), options, false);
}

void add_debugged(const Json& parts, Report& report) {
  for (const Json& part : parts) {
    report.text += part["text"].get<std::string>();
    for (const auto& [key, entries] : part["details"].items()) {
      for (const Json& entry : entries) report.details[key].push_back(entry);
    }
  }
}

/// Each process lists what it could not show, and another may have shown it.
std::vector<std::string> never_shown(const Json& lists) {
  std::vector<std::string> failures = lists.empty() ? Json::array() : lists[0];
  for (const Json& list : lists)
    std::erase_if(failures,
                  [&](const std::string& each) { return std::ranges::count(list, Json(each)) == 0; });
  return failures;
}

/// A miss that no success of its call follows may be why the program failed, or ran nothing.
Json unanswered(const Json& probes) {
  std::map<std::string, Json> last;
  for (const Json& probe : probes) last[probe["call"]] = probe;
  Json misses = Json::array();
  for (const auto& [call, probe] : last) {
    if (probe.contains("error")) misses.push_back(probe);
  }
  return misses;
}

void add_failed_calls(const Json& failures, Report& report) {
  std::set<std::string> names;
  for (const Json& failure : report.details["failed_calls"] = failures)
    names.insert(failure["call"].get<std::string>());
  if (!names.empty()) report.text += fmt::format("gfxsim: calls that failed: {}\n", fmt::join(names, ", "));
}

/// Why a program's own pass says nothing of what was asked.
struct Gap {
  Status status;
  std::string why;
};

std::optional<Gap> refused_launch(const Json& failed_calls) {
  for (const Json& failure : failed_calls) {
    const std::string call = failure["call"];
    const std::string error = failure["error"];
    if (!mentions(call, "Launch") || mentions(call, "LaunchHostFunc")) continue;
    return Gap{error == "hipErrorNotSupported"     ? Status::unsupported
               : error == "hipErrorNoBinaryForGpu" ? Status::error
                                                   : Status::fail,
               fmt::format("a launch was refused, and so was not checked: {}: {} ({})", call,
                           failure["message"].get<std::string>(), error)};
  }
  return std::nullopt;
}

std::optional<Gap> find_gap(const Settings& settings, std::vector<KernelUsage> kernels,
                            const Json& failed_calls) {
  constexpr std::size_t kShown = 10;
  const bool debugs = settings.debugging.asks_for_any();
  if (!settings.check && !settings.time && !debugs && settings.capture.empty()) return std::nullopt;
  if (auto refused = settings.check ? refused_launch(failed_calls) : std::nullopt) return refused;
  const char* done = settings.check ? "checked" : settings.time ? "timed" : debugs ? "debugged" : "captured";
  std::erase_if(kernels, [](const KernelUsage& kernel) { return kernel.launches == 0; });
  if (kernels.empty()) {
    const std::string cause = failed_calls.empty()
                                  ? "does it use libamdhip64.so, and keep the environment that it is given?"
                                  : fmt::format("{} failed: {}", failed_calls[0]["call"].get<std::string>(),
                                                failed_calls[0]["message"].get<std::string>());
    return Gap{Status::error, fmt::format("it ran no kernel, so nothing was {}; {}", done, cause)};
  }
  std::vector<std::string> names;
  for (const KernelUsage& kernel : kernels) {
    if (settings.chooses(kernel.name)) return std::nullopt;
    if (names.size() < kShown) names.push_back(readable_name(kernel.name));
  }
  return Gap{Status::error,
             fmt::format("--kernel {} matches none of the kernels that ran: {}{}", settings.only,
                         fmt::join(names, ", "), kernels.size() > kShown ? ", ..." : "")};
}

}  // namespace

Report summarize(const Settings& settings, const Ending& ending) {
  Json notes = Json::object();
  const std::vector<KernelUsage> kernels = read_journal(settings.journal, notes);
  const auto list = [&](const char* kind) { return notes.value(kind, Json::array()); };
  const auto first_line = [&](const char* kind) {
    const std::string text = list(kind)[0];
    return text.substr(0, text.find('\n'));
  };
  for (const Json& file : list("inputs")) note_input(file.get<std::string>());
  HostLines lines;
  const std::vector<Finding> findings = judge_journal(settings, findings_in(notes), lines);
  Report report{.figures = {.target = settings.target, .findings = findings}};
  report.details = {{"target", settings.target},
                    {"program_exit_code", ending.exit_code},
                    {"findings", findings_json(findings)}};
  if (settings.check) report.text = findings_text(findings);
  for (ProgramCall& launch : stopped_launches_in(notes)) {
    lines.resolve(launch);
    report.text += fmt::format("gfxsim: the kernel stopped in {}\n", call_text(launch));
  }
  add_debugged(list("debugged"), report);
  add_kernels(settings, kernels, report);
  Json failed_calls = list("failed_calls");
  if (ending.exit_code != 0 || kernels.empty() || !failed_calls.empty()) {
    for (const Json& miss : unanswered(list("probes"))) {
      report.text += fmt::format("gfxsim: {}: {} ({})\n", miss["call"].get<std::string>(),
                                 miss["message"].get<std::string>(), miss["error"].get<std::string>());
      failed_calls.push_back(miss);
    }
  }
  add_failed_calls(failed_calls, report);
  if (!settings.capture.empty()) {
    report.details["captures"] = list("captures");
    for (const Json& file : list("captures"))
      report.text += fmt::format("gfxsim: saved {}\n", file.get<std::string>());
  }

  for (const Json& warning : report.details["warnings"] = list("warnings"))
    report.text += fmt::format("gfxsim: {}\n", warning.get<std::string>());

  report.message = "the program " + ending.words;
  if (!list("unsupported").empty()) {
    report.status = Status::unsupported;
    report.message += ", after " + first_line("unsupported");
  } else if (settings.check && std::ranges::any_of(findings, &Finding::is_error)) {
    report.status = Status::fail;
    report.message += ", and the checks found " + findings_summary(findings);
  } else if (!list("faults").empty()) {
    // On a real device the fault would have killed the program, so it cannot pass or skip.
    report.status = Status::fail;
    report.message += ", after " + first_line("faults");
    if (ending.exit_code != 0 && ending.exit_code != static_cast<int>(Status::skip))
      report.exit_code = ending.exit_code;
  } else if (!list("errors").empty() && ending.exit_code == 0) {
    report.status = Status::error;
  } else if (const auto gap = find_gap(settings, kernels, failed_calls); gap && ending.exit_code == 0) {
    report.status = gap->status;
    report.message += ", but " + gap->why;
  } else {
    report.status = ending.exit_code == 0                                ? Status::pass
                    : ending.exit_code == static_cast<int>(Status::skip) ? Status::skip
                                                                         : Status::fail;
    report.exit_code = ending.exit_code;
    if (settings.check) report.message += ", and the checks found " + findings_summary(findings);
  }
  if (!list("errors").empty()) report.message += "; " + first_line("errors");
  for (const std::string& failure : never_shown(list("not_shown"))) {
    report.message += "; " + failure;
    if (report.status != Status::pass) continue;
    report.status = Status::error;
    report.exit_code.reset();
  }
  return report;
}

}  // namespace gfxsim::hip
