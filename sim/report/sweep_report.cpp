#include "sim/report/sweep_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "sim/report/printable.h"
#include "sim/sweep/results_json.h"

namespace gfxsim {
namespace {

using sweep::CaseStatus;
using sweep::Result;
using sweep::Results;

/// The first line, and if that only introduces a compiler's messages, the first error among them.
std::string one_line(const std::string& message) {
  std::istringstream lines(message);
  std::string first;
  std::getline(lines, first);
  for (std::string line; first.ends_with(':') && std::getline(lines, line);) {
    if (const auto error = line.find("error: "); error != std::string::npos)
      return first + " " + line.substr(error + 7);
  }
  return first;
}

/// That a case agrees with its reference and passes the checks goes without saying, but not what was added
/// to that.
std::string brief_reason(const Result& result) {
  std::string reason = reason_for(result);
  if (result.status != CaseStatus::pass) return reason;
  for (const std::string_view agreement : {" data)", " as expected"}) {
    if (const auto place = reason.find(agreement); place != std::string::npos)
      reason.erase(0, place + agreement.size());
  }
  constexpr std::string_view kNoErrors = "; the checks found no errors";
  if (reason.starts_with(kNoErrors)) reason.erase(0, reason.find(';', kNoErrors.size()));
  return reason.erase(0, reason.find_first_not_of("; "));
}

using Row = std::vector<std::string>;

/// A row of one cell is a line of its own. Columns that only the heading fills are left out.
std::string lay_out(const std::vector<Row>& rows) {
  constexpr std::size_t kWidest = 72;
  const Row& heading = rows.front();
  std::vector<std::size_t> widths(heading.size());
  for (const Row& row : std::span(rows).subspan(1)) {
    for (std::size_t column = 0; column < row.size() && row.size() > 1; ++column) {
      if (!row[column].empty())
        widths[column] =
            std::max({widths[column], heading[column].size(), std::min(row[column].size(), kWidest)});
    }
  }
  std::string text;
  for (const Row& row : rows) {
    std::string line = row.size() == 1 ? row.front() : "";
    for (std::size_t column = 0; column < row.size() && row.size() > 1; ++column) {
      const bool is_number =
          heading[column] == "rank" || heading[column] == "us" || heading[column] == "TFLOPS";
      if (widths[column] != 0)
        line += fmt::format(fmt::runtime(is_number ? "{:>{}}  " : "{:<{}}  "), row[column], widths[column]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string table(const Results& results, u64 top) {
  const std::vector<std::string> names = short_names(results);
  std::vector<Row> rows = {
      {"status", "target", "problem", "rank", "us", "TFLOPS", "bound", "kernel", "reason"}};
  std::map<std::pair<std::string, std::string>, u64> skips;
  u64 hidden = 0;
  for (const auto& group : sweep::contests(results)) {
    std::map<CaseStatus, u64> seen;
    for (const Result* each : group) {
      const u64 place =
          each->status == CaseStatus::skip ? ++skips[{each->target, each->message}] : ++seen[each->status];
      // Without a rank, nothing tells one of a library's many passes from another.
      const bool is_plain = each->status == CaseStatus::pass && results.format == "library" && !results.timed;
      if (top != 0 && (place > top || is_plain) && each->regression.empty() &&
          each->status != CaseStatus::fail) {
        ++hidden;
        continue;
      }
      const auto& timing = each->timing;
      rows.push_back({each->regression.empty() ? std::string(name_of(each->status)) : "worse", each->target,
                      each->problem, each->rank_text(), timing ? fmt::format("{:.2f}", timing->us) : "",
                      timing ? fmt::format("{:.2f}", each->tflops()) : "", timing ? timing->bound : "",
                      printable(names[each - results.cases.data()], ""), short_reason(*each)});
    }
  }
  if (hidden != 0) rows.push_back({fmt::format("and {} more, which --top 0 shows", hidden)});
  if (std::ranges::any_of(results.cases, &Result::tied_rank))
    rows.push_back({"cases with = in their rank are so close that a GPU may order them either way"});
  return hidden == results.cases.size() ? "" : lay_out(rows);
}

/// The table has only the first line of each.
std::string first_failure(const Results& results) {
  const auto failure = std::ranges::find_if(results.cases, [](const Result& each) {
    return each.status == CaseStatus::fail && !each.known_failure;
  });
  if (failure == results.cases.end() || failure->command.empty()) return "";
  return fmt::format("\nthe first failure: {}\n  to repeat it: {}\n\n", failure->message,
                     command_line(*failure));
}

std::string tally(const Results& results) {
  std::vector<std::string> parts;
  for (const auto& [status, word] : {std::pair(CaseStatus::planned, "to run"),
                                     {CaseStatus::pass, "passed"},
                                     {CaseStatus::fail, "failed"},
                                     {CaseStatus::rejected, "rejected"},
                                     {CaseStatus::skip, "skipped"}}) {
    if (const u64 count = results.count(status); count != 0)
      parts.push_back(fmt::format("{} {}", count, word));
  }
  const std::string shard = results.shard.count == 1
                                ? ""
                                : fmt::format(" in shard {}/{}", results.shard.index, results.shard.count);
  return fmt::format("{} case{}{}{}{}", results.cases.size(), results.cases.size() == 1 ? "" : "s", shard,
                     parts.empty() ? "" : ": ", fmt::join(parts, ", "));
}

std::pair<Status, std::string> verdict(const Results& results) {
  const std::string counts = tally(results);
  if (results.dry_run) return {Status::pass, counts + "; this was a dry run"};
  const auto worse =
      std::ranges::count_if(results.cases, [](const Result& each) { return !each.regression.empty(); });
  if (worse != 0) return {Status::fail, fmt::format("{}; {} worse than in the baseline", counts, worse)};
  if (results.count(CaseStatus::skip) == results.cases.size())
    return {Status::skip, counts + "; nothing applies"};
  if (results.count(CaseStatus::pass) == 0) return {Status::fail, counts + "; nothing passed"};
  const u64 failed = results.count(CaseStatus::fail);
  if (results.strict && failed != 0) return {Status::fail, counts + "; a strict sweep allows no failure"};
  const u64 known = std::ranges::count_if(results.cases, [](const Result& each) {
    return each.status == CaseStatus::fail && each.known_failure;
  });
  const std::string failures =
      known == 0 ? counts : fmt::format("{}; {} failed in the baseline too", counts, known);
  if (known != failed) return {Status::fail, failures};
  // The other candidates may be in other shards.
  if (const Result* unusable = results.shard.count == 1 ? find_unusable_kernel(results) : nullptr) {
    return {Status::fail, fmt::format("{}; no candidate of {} can be built and launched for {} on {}",
                                      failures, unusable->kernel, unusable->problem, unusable->target)};
  }
  return {Status::pass, failures};
}

}  // namespace

void record_run(const Report& run, Result& result) {
  result.status = run.status == Status::pass ? CaseStatus::pass : CaseStatus::fail;
  result.message = (run.status == Status::unsupported ? "not modelled: " : "") + run.message;
  if (const auto part = run.details.find("validation"); part != run.details.end())
    result.validation = {part->at("mismatches"), part->at("max_error"), part->at("checked")};
  for (const Json& each : run.details.value("findings", Json::array())) {
    if (each.value("suppressed", false)) continue;
    const std::string message = each.at("message");
    // A run's message only counts what the checks found.
    if (each.at("severity") == "error" &&
        result.message.find(message.substr(0, message.find('\n'))) == std::string::npos)
      result.message += "\n  " + message;
    result.findings.push_back({each.at("kind"), each.at("severity"), each.at("pc"), each.at("instruction"),
                               each.at("source"), each.at("message")});
  }
}

std::vector<std::string> remarks_on(const Results& results) {
  std::vector<std::string> remarks = results.remarks.notes;
  if (!results.remarks.not_honoured.empty())
    remarks.push_back(fmt::format("not honoured: {}", fmt::join(results.remarks.not_honoured, ", ")));
  remarks.insert(remarks.end(), results.baseline_notes.begin(), results.baseline_notes.end());
  return remarks;
}

std::vector<std::string> short_names(const Results& results) {
  std::map<sweep::Parameters::value_type, std::size_t> uses;
  for (const Result& each : results.cases) {
    for (const auto& parameter : each.params) ++uses[parameter];
  }
  std::vector<std::string> names;
  for (const Result& each : results.cases) {
    Result shown{.kernel = each.kernel, .params = each.params};
    std::erase_if(shown.params,
                  [&](const auto& parameter) { return uses[parameter] == results.cases.size(); });
    names.push_back(shown.candidate());
  }
  return names;
}

std::string reason_for(const Result& result) {
  if (result.known_failure) return "as in the baseline, " + result.message;
  if (result.regression.empty()) return result.message;
  return result.status == CaseStatus::pass
             ? result.regression
             : fmt::format("{}; now {}: {}", result.regression, name_of(result.status), result.message);
}

std::string short_reason(const Result& result) { return one_line(brief_reason(result)); }

std::string command_line(const Result& result) {
  std::string line = result.command.empty() ? "" : "gfxsim";
  for (const std::string& word : result.command) line += ' ' + shell_word(word);
  return line;
}

Report report_sweep(const Results& results, u64 top) {
  auto [status, message] = verdict(results);
  Report report{status, std::move(message), table(results, top) + first_failure(results), as_json(results)};
  for (const std::string& remark : remarks_on(results)) report.text += "note: " + remark + '\n';
  return report;
}

}  // namespace gfxsim
