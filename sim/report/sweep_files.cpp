// A sweep as CSV, as JUnit XML and as a page.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "sim/report/html.h"
#include "sim/report/printable.h"
#include "sim/report/sweep_report.h"
#include "sim/support/lists.h"

namespace gfxsim {
namespace {

using html::escape;
using sweep::CaseStatus;
using sweep::Result;
using sweep::Results;
using Contest = std::vector<const Result*>;

constexpr std::string_view kStyle = R"css(
.grid td:not(:first-child) { min-width: 7em; }
.grid td:first-child, .grid a { white-space: nowrap; }
.grid a { color: inherit; text-decoration: none; display: block; }
.grid td.good { background: color-mix(in srgb, var(--good) 11%, transparent); }
.grid td.bad { background: color-mix(in srgb, var(--bad) 13%, transparent); }
.grid small { color: var(--faint); }
h3 { font-size: 15px; margin: 22px 0 2px; }
h3:target { color: var(--accent); }
.ranking { width: 100%; table-layout: fixed; min-width: 760px; }
.ranking td { overflow-wrap: anywhere; }
.ranking pre { margin: 4px 0; white-space: pre-wrap; }
.bar { background: var(--accent); height: 3px; margin-left: auto; }
summary { cursor: pointer; color: var(--faint); }
@media (max-width: 820px) {
  .ranking, .ranking tbody { display: block; min-width: 0; }
  .ranking tr { border-bottom: 1px solid var(--line); display: grid; grid-template-columns: 3fr 5fr 5fr 5fr 5fr; }
  .ranking th, .ranking td { border: 0; width: auto !important; }
  .ranking td:nth-child(n+6) { grid-column: 2 / -1; }
  .ranking th:nth-child(n+6), .ranking td:nth-child(n+6):empty { display: none; }
}
)css";

/// A spreadsheet would take text that starts like a formula for one.
std::string csv_text(const std::string& text) {
  const std::size_t start = text.find_first_not_of(" \t\n");
  const bool is_number =
      text.find_first_not_of("0123456789.", text.starts_with('-') ? 1 : 0) == std::string::npos;
  const bool is_formula = !is_number && start != std::string::npos &&
                          std::string_view("=+-@").find(text[start]) != std::string_view::npos;
  std::string cell = is_formula ? "'" : "";
  for (const char letter : printable(text, "\n")) cell.append(letter == '"' ? 2 : 1, letter);
  return cell.find_first_of(",;\"\n") == std::string::npos ? cell : '"' + cell + '"';
}

template <class Key>
std::vector<std::string> distinct(const Results& results, Key key) {
  std::vector<std::string> values;
  std::set<std::string> seen;
  for (const Result& each : results.cases) {
    if (seen.insert(each.*key).second) values.push_back(each.*key);
  }
  return values;
}

bool is_bad(const Result* result) {
  return result->status == CaseStatus::fail || !result->regression.empty();
}

const char* css_class(bool is_bad, bool passes) { return is_bad ? "bad" : passes ? "good" : "note"; }

std::string grid_cell(const Contest& contest) {
  const Result& best = *contest.front();
  std::map<std::string, u64> counts;
  for (const Result* each : contest)
    ++counts[each->regression.empty() ? std::string(name_of(each->status)) : "worse"];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [word, count] : counts)
    parts.push_back(contest.size() == 1 ? word : fmt::format("{} {}", count, word));
  std::string text = fmt::to_string(fmt::join(parts, ", "));
  if (best.timing) text = fmt::format("{:.2f} µs <small>{}</small>", best.timing->us, text);
  const char* look = css_class(std::ranges::any_of(contest, is_bad), best.status == CaseStatus::pass);
  return fmt::format(R"(<td class="{}"><a href="#case{}" title="{}">{}</a></td>)", look, best.index,
                     escape(best.status == CaseStatus::pass ? best.candidate() : best.message), text);
}

std::string grid(const Results& results, const std::vector<Contest>& contests) {
  std::map<std::pair<std::string, std::string>, std::string> cells;
  for (const Contest& contest : contests)
    cells[{contest.front()->problem, contest.front()->target}] = grid_cell(contest);
  const std::vector<std::string> targets = distinct(results, &Result::target);
  std::string text = R"(<div class="scroll"><table class="grid"><tr><th>problem</th>)";
  for (const std::string& target : targets) text += "<th>" + escape(target) + "</th>";
  for (const std::string& problem : distinct(results, &Result::problem)) {
    text += "</tr>\n<tr><td>" + escape(problem) + "</td>";
    for (const std::string& target : targets)
      text += cells.try_emplace({problem, target}, "<td></td>").first->second;
  }
  return text + "</tr></table></div>\n";
}

std::string ranking_row(const Result& result, const Result& best, const std::string& name) {
  std::string time = "<td></td><td></td><td></td>";
  if (result.timing) {
    time = fmt::format(
        R"(<td class="number">{:.2f}</td><td class="number">{:.2f}<div class="bar" style="width:{:.0f}%">)"
        "</div></td><td>{}</td>",
        result.timing->us, result.tflops(),
        best.timing ? 100 * best.timing->us / std::max(result.timing->us, 1e-9) : 0,
        escape(result.timing->bound));
  }
  std::string reason = escape(short_reason(result));
  if (result.status == CaseStatus::fail) {
    reason += fmt::format("<details><summary>more</summary><pre>{}</pre><pre>{}</pre></details>",
                          escape(result.message), escape(command_line(result)));
  }
  return fmt::format(
      R"(<tr><td class="number">{}</td><td class="{}">{}</td>{}<td title="{}"><code>{}</code></td>)"
      "<td class=\"note\">{}</td></tr>\n",
      result.rank_text(), css_class(is_bad(&result), result.status == CaseStatus::pass),
      result.regression.empty() ? name_of(result.status) : "worse", time, escape(result.candidate()),
      escape(name), reason);
}

/// Where everything was skipped there is nothing to rank, so that comes last.
std::string ranking(const Results& results, std::vector<Contest> contests) {
  std::ranges::sort(contests, {}, [](const Contest& contest) {
    return std::pair(contest.front()->status == CaseStatus::skip,
                     std::ranges::min(contest, {}, &Result::index)->index);
  });
  const std::vector<std::string> names = short_names(results);
  std::string text;
  for (const Contest& contest : contests) {
    const Result& best = *contest.front();
    text += fmt::format(
        R"(<h3 id="case{}">{} on {}{}</h3><div class="scroll"><table class="ranking"><tr>)"
        R"(<th class="number" style="width:2.5em">rank</th><th style="width:4em">status</th>)"
        R"(<th class="number" style="width:5em">µs</th><th class="number" style="width:4.5em">TFLOPS</th>)"
        R"(<th style="width:6em">bound</th><th>kernel</th><th style="width:36%">reason</th></tr>)",
        best.index, escape(best.problem), escape(best.target),
        best.timing ? " (" + escape(best.timing->device) + ")" : "");
    for (const Result* each : contest) text += ranking_row(*each, best, names[each - results.cases.data()]);
    text += "</table></div>\n";
  }
  return text;
}

}  // namespace

std::string sweep_csv(const Results& results) {
  std::vector<std::string> parameters;
  for (const Result& each : results.cases) {
    for (const auto& entry : each.params) add_once(parameters, entry.first);
  }
  std::string text =
      "index,status,target,problem,m,n,k,batch,kernel,source,rank,device,us,tflops,bound,max_error,"
      "regression,message";
  for (const std::string& name : parameters) text += "," + csv_text(name);
  for (const Result& each : results.cases) {
    const auto& timing = each.timing;
    text += fmt::format("\n{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}", each.index, name_of(each.status),
                        csv_text(each.target), csv_text(each.problem), each.m, each.n, each.k, each.batch,
                        csv_text(each.kernel), csv_text(each.source),
                        each.rank == 0 ? "" : std::to_string(each.rank),
                        timing ? fmt::format("{},{},{},{}", csv_text(timing->device), timing->us,
                                             each.tflops(), csv_text(timing->bound))
                               : ",,,",
                        each.validation ? fmt::to_string(each.validation->max_error) : "",
                        csv_text(each.regression), csv_text(each.message));
    std::map<std::string, std::string> values(each.params.begin(), each.params.end());
    for (const std::string& name : parameters) text += "," + csv_text(values[name]);
  }
  return text + '\n';
}

std::string sweep_junit(const Results& results) {
  std::string suites;
  u64 all_failures = 0;
  for (const std::string& target : distinct(results, &Result::target)) {
    std::string cases;
    u64 tests = 0;
    u64 failures = 0;
    u64 skipped = 0;
    for (const Result& each : results.cases) {
      if (each.target != target) continue;
      ++tests;
      const std::string reason = reason_for(each);
      const std::string first_line = escape(short_reason(each));
      std::string inside = "<system-out>" + escape(reason) + "</system-out>";
      if (is_bad(&each)) {
        ++failures;
        inside = fmt::format(R"(<failure message="{}">{}</failure>)", first_line,
                             escape(reason + "\n" + command_line(each)));
      } else if (each.status != CaseStatus::pass) {
        ++skipped;
        inside = fmt::format(R"(<skipped message="{}: {}"/>)", name_of(each.status), first_line);
      }
      cases += fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"0\">{}</testcase>\n",
                           escape(target), escape(each.problem + " " + each.candidate()), inside);
    }
    all_failures += failures;
    suites += fmt::format(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n{}  "
        "</testsuite>\n",
        escape(target), tests, failures, skipped, cases);
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\" tests=\"{}\" "
      "failures=\"{}\">\n{}</testsuites>\n",
      escape(results.file), results.cases.size(), all_failures, suites);
}

std::string sweep_page(const Results& results, const Report& verdict) {
  std::string body = fmt::format("<p><b class=\"{}\">{}</b>: {}</p>\n",
                                 css_class(verdict.status == Status::fail, verdict.status == Status::pass),
                                 name_of(verdict.status), escape(verdict.message));
  for (const std::string& remark : remarks_on(results))
    body += "<p class=\"warning\">" + escape(remark) + "</p>\n";
  const std::vector<Contest> contests = sweep::contests(results);
  body += "<h2>Targets by shapes</h2>\n";
  if (results.timed) body += "<p class=\"note\">Each time is the best of its cell.</p>\n";
  body += grid(results, contests) + "<h2>Ranking</h2>\n" + ranking(results, contests);
  return html::page("Sweep of " + results.file, body, kStyle);
}

}  // namespace gfxsim
