// The report of the model's score against a table of measured times.
#include <algorithm>

#include "sim/report/html.h"
#include "sim/report/timing_plot.h"
#include "sim/report/timing_report.h"
#include "sim/support/lists.h"

namespace gfxsim {
namespace {

using timing::ScoredRow;
using Rows = std::vector<const ScoredRow*>;

f64 percentile(std::vector<f64> values, f64 share) {
  std::ranges::sort(values);
  const f64 place = share * static_cast<f64>(values.size() - 1);
  return std::lerp(values[static_cast<std::size_t>(place)],
                   values[static_cast<std::size_t>(std::ceil(place))], place - std::floor(place));
}

struct Group {
  std::string device;
  std::string family;
  std::size_t rows = 0;
  f64 median = 0;
  f64 p90 = 0;
  f64 bias = 0;  // the median of the signed errors
  f64 in_interval = 0;

  Group(std::string device, std::string family, const Rows& members)
      : device(std::move(device)), family(std::move(family)), rows(members.size()) {
    std::vector<f64> errors = transformed(members, &ScoredRow::error);
    bias = percentile(errors, 0.5);
    for (f64& error : errors) error = std::abs(error);
    median = percentile(errors, 0.5);
    p90 = percentile(errors, 0.9);
    in_interval =
        static_cast<f64>(std::ranges::count_if(members, &ScoredRow::is_in_interval)) / static_cast<f64>(rows);
  }

  Json json() const {
    return {{"device", device},          {"family", family}, {"rows", rows},
            {"median_error", median},    {"p90_error", p90}, {"median_signed_error", bias},
            {"in_interval", in_interval}};
  }
};

/// All rows, then each device followed by its families.
std::vector<Group> group_rows(const Rows& rows) {
  std::map<std::pair<std::string, std::string>, Rows> members;
  for (const ScoredRow* scored : rows) {
    members[{scored->row.device, ""}].push_back(scored);
    if (!scored->row.family.empty()) members[{scored->row.device, scored->row.family}].push_back(scored);
  }
  std::vector<Group> groups = {{"all", "all", rows}};
  for (const auto& [key, each] : members)
    groups.emplace_back(key.first, key.second.empty() ? "all" : key.second, each);
  return groups;
}

LogPlot::Axis axis_for(const char* title, const Rows& rows) {
  constexpr f64 kShortest = 1e-3;
  std::vector<f64> times;
  for (const ScoredRow* scored : rows)
    times.insert(times.end(), {scored->row.measured_us, std::max(scored->predicted_us, kShortest)});
  return {title, std::ranges::min(times), std::ranges::max(times)};
}

std::string text_plot(const Rows& rows) {
  constexpr int kColumns = 64;
  constexpr int kLines = 20;
  const LogPlot::Axis axis = axis_for("", rows);
  const auto cell = [&](f64 us, int cells) {
    return static_cast<int>(std::lround(axis.share(std::max(us, axis.least())) * (cells - 1)));
  };
  std::vector<std::string> lines(kLines, std::string(kColumns, ' '));
  for (int line = 0; line < kLines; ++line) lines[line][line * (kColumns - 1) / (kLines - 1)] = '.';
  for (const ScoredRow* scored : rows) {
    char& mark = lines[cell(scored->predicted_us, kLines)][cell(scored->row.measured_us, kColumns)];
    mark = mark == 'o' || mark == '#' ? '#' : 'o';
  }
  std::string text = "predicted us (logarithmic; o is one row, # several, and the dots are equality)\n";
  for (int line = kLines; line-- != 0;)
    text += fmt::format("{:>8} |{}\n",
                        line == 0            ? fmt::format("{:g}", axis.least())
                        : line == kLines - 1 ? fmt::format("{:g}", axis.most())
                                             : "",
                        lines[line]);
  return text + fmt::format("{:>10}{}\n{:>10}{:<20g}{:^24}{:>20g}\n", "+", std::string(kColumns, '-'), "",
                            axis.least(), "measured us", axis.most());
}

std::string device_label(const timing::Score& score, const std::string& name) {
  const auto found = score.devices.find(name);
  return found == score.devices.end() || found->second.is_calibrated() ? name : name + " (uncalibrated)";
}

std::string score_page(const timing::Score& score, const Rows& rows, const std::vector<Group>& groups,
                       const std::string& message) {
  constexpr std::array kColours = {"var(--accent)", "#e15759", "#59a14f", "#f28e2b", "#b07aa1", "#76b7b2"};
  constexpr f64 kBand = 1.25;
  const auto colour = [&](const std::string& device) {
    return kColours[std::distance(score.devices.begin(), score.devices.find(device)) % kColours.size()];
  };
  const LogPlot plot(axis_for("measured, us", rows), axis_for("predicted, us", rows), 600, 570);
  const f64 least = plot.across().least();
  const f64 most = plot.across().most();
  std::string marks;
  for (const auto& [above, below] : {std::pair(1.0, 1.0), {kBand, 1.0}, {1.0, kBand}}) {
    marks += fmt::format(
        R"svg(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="var(--faint)" stroke-dasharray="{}"/>)svg",
        plot.x(least * below), plot.y(least * above), plot.x(most / above), plot.y(most / below),
        above == below ? 0 : 4);
  }
  for (const ScoredRow* scored : rows) {
    const timing::TimedRow& row = scored->row;
    marks += fmt::format(
        "<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"2.5\" opacity=\".55\" fill=\"{}\"><title>line {}: {}, {} x "
        "{} x {}, {:+.1f}%</title></circle>\n",
        plot.x(row.measured_us), plot.y(std::max(scored->predicted_us, least)), colour(row.device), row.line,
        html::escape(row.code_object), row.request.m, row.request.n, row.request.k, scored->error() * 100);
  }
  std::string table =
      R"(<table><tr><th>device<th>family<th class="number">rows<th class="number">median<th class="number">90th percentile)";
  for (const Group& group : groups) {
    table += fmt::format(
        R"(<tr><td style="color:{}">{}<td>{}<td class="number">{}<td class="number">{:.1f}%<td class="number">{:.1f}%)",
        &group == groups.data() ? "inherit" : colour(group.device),
        html::escape(device_label(score, group.device)), html::escape(group.family), group.rows,
        group.median * 100, group.p90 * 100);
  }
  return html::page(
      "Predicted against measured times",
      fmt::format(
          R"(<p>{}</p><div class="columns">{}<div class="scroll">{}</table></div></div><p class="note">The dashed lines are a factor of {} from equality.</p>)",
          html::escape(message), plot.svg(marks), table, kBand),
      ".columns { align-items: start; display: flex; flex-wrap: wrap; gap: 24px; }\n"
      "@media (max-width: 480px) { svg { overflow: visible; } svg text { font-size: 16px; } }");
}

Json rows_json(const timing::Score& score) {
  Json list = Json::array();
  for (const ScoredRow& scored : score.rows) {
    const timing::TimedRow& row = scored.row;
    Json& json = list.emplace_back(Json{{"line", row.line},
                                        {"code_object", row.code_object},
                                        {"device", row.device},
                                        {"m", row.request.m},
                                        {"n", row.request.n},
                                        {"k", row.request.k},
                                        {"measured_us", row.measured_us}});
    json.update(scored.failure.empty() ? Json{{"predicted_us", scored.predicted_us},
                                              {"interval_us", scored.interval_us},
                                              {"error", scored.error()}}
                                       : Json{{"message", scored.failure}});
  }
  return list;
}

Json devices_json(const timing::Score& score) {
  Json devices = Json::object();
  for (const auto& [name, device] : score.devices) {
    Json& json = devices[name] = {{"calibrated", device.is_calibrated()}, {"fitted", Json::object()}};
    for (const timing::Quantity& quantity : timing::all_quantities()) {
      if (device.sources.at(quantity.name) == timing::kFitted)
        json["fitted"][quantity.name] = quantity.of(device);
    }
  }
  return devices;
}

}  // namespace

Report report_score(const timing::ScoreOptions& options, const std::optional<fs::path>& page) {
  const timing::Score score = timing::score(options);
  Rows rows;
  Rows failed;
  std::vector<f64> seconds;
  for (const ScoredRow& scored : score.rows) {
    (scored.failure.empty() ? rows : failed).push_back(&scored);
    seconds.push_back(scored.seconds);
  }
  Report report;
  if (!rows.empty()) {
    const std::vector<Group> groups = group_rows(rows);
    report.message =
        fmt::format("{} rows{}: the median error is {:.1f}%, and the 90th percentile {:.1f}%", rows.size(),
                    options.folds < 2 ? "" : ", each with its kernel held out of the fit",
                    groups[0].median * 100, groups[0].p90 * 100);
    Json& json = report.details["score"] = {{"rows", rows.size()},
                                            {"failed_rows", failed.size()},
                                            {"median_error", groups[0].median},
                                            {"p90_error", groups[0].p90},
                                            {"in_interval", groups[0].in_interval},
                                            {"folds", options.folds},
                                            {"median_seconds", percentile(seconds, 0.5)},
                                            {"longest_seconds", percentile(seconds, 1)},
                                            {"devices", devices_json(score)}};
    report.text = text_plot(rows) + fmt::format("\n{:<26}{:<22}{:>6}{:>9}{:>9}{:>9}{:>13}\n", "device",
                                                "family", "rows", "median", "90th", "bias", "in interval");
    for (const Group& group : groups) {
      json["groups"].push_back(group.json());
      report.text +=
          fmt::format("{:<26}{:<22}{:>6}{:>8.1f}%{:>8.1f}%{:>+8.1f}%{:>12.1f}%\n",
                      device_label(score, group.device), group.family, group.rows, group.median * 100,
                      group.p90 * 100, group.bias * 100, group.in_interval * 100);
    }
    for (const fs::path& file : score.fitted_files) report.text += fmt::format("wrote {}\n", file.string());
    report.text += "\n";
    if (page) write_file(*page, score_page(score, rows, groups, report.message));
  }
  report.details["rows"] = rows_json(score);
  if (failed.empty()) return report;
  report.status = Status::error;
  report.message =
      fmt::format("{} of {} rows have no prediction; the first is {}:{}: {}", failed.size(),
                  score.rows.size(), options.table.string(), failed[0]->row.line, failed[0]->failure);
  return report;
}

}  // namespace gfxsim
