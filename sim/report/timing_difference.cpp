#include "sim/report/timing_difference.h"

#include <fmt/format.h>

#include <cmath>

#include "sim/report/html.h"
#include "sim/report/printable.h"
#include "sim/report/timing_report.h"
#include "sim/report/timing_summary.h"
#include "sim/timing/interval.h"

namespace gfxsim {
namespace {

using timing::Prediction;

struct Contrast {
  std::string key;
  std::string words;
  std::array<f64, 2> values{};
  int decimals = 0;

  f64 change() const { return values[1] - values[0]; }
  std::string value_text(std::size_t side) const { return fmt::format("{:.{}f}", values[side], decimals); }
  std::string change_text() const {
    return value_text(0) == value_text(1) ? "" : fmt::format("{:+.{}f}", change(), decimals);
  }
};

struct ContrastTable {
  const char* key;
  const char* heading;
  /// Whether its rows have one unit, so that their bars share a scale.
  bool is_uniform = true;
  std::vector<Contrast> rows;

  void set(std::size_t side, const std::string& row_key, const std::string& words, f64 value, int decimals) {
    auto row = std::ranges::find(rows, row_key, &Contrast::key);
    if (row == rows.end()) row = rows.insert(row, {row_key, words, {}, decimals});
    row->values[side] += value;
  }

  void keep_largest_changes(std::size_t most) {
    std::erase_if(rows, [](const Contrast& row) { return row.change_text().empty(); });
    std::ranges::sort(rows, {},
                      [](const Contrast& row) { return std::pair(-std::abs(row.change()), row.key); });
    rows.resize(std::min(rows.size(), most));
  }
};

/// Kernels with other tiles have other numbers of waves, so everything is counted for the whole launch. A
/// stall's time is its share of a wave's cycles, of the time that the kernel works.
class Difference {
 public:
  Difference(const NamedPrediction& first, const NamedPrediction& second) : sides_{&first, &second} {
    add(0);
    add(1);
    stalls_.keep_largest_changes(timing::kCauses + 2);
    busy_.keep_largest_changes(timing::kResources);
    slow_instructions_.keep_largest_changes(kMostInstructions);
    instruction_counts_.keep_largest_changes(kMostInstructions);
  }

  std::vector<const ContrastTable*> tables() const {
    return {&totals_, &stalls_, &busy_, &traffic_, &slow_instructions_, &instruction_counts_};
  }

  std::string describe(std::size_t side) const {
    const Prediction& prediction = sides_[side]->prediction;
    return fmt::format("{}{} on {}{}; bound by {}", printable(sides_[side]->name, ""),
                       prediction.problem.empty() ? "" : ", " + prediction.problem, prediction.device.name,
                       prediction.device.is_calibrated() ? "" : " (uncalibrated)",
                       prediction.estimate.launches[prediction.main_launch()].bound);
  }

  std::string verdict() const {
    const Contrast& time = totals_.rows.front();
    if (time.change_text().empty())
      return fmt::format("both are predicted to take {} us", time.value_text(0));
    const std::size_t slower = time.change() > 0 ? 1 : 0;
    std::string text = fmt::format("{} is predicted to be slower: {} us against {}", kLetters[slower],
                                   time.value_text(slower), time.value_text(1 - slower));
    const auto cause = std::ranges::find_if(
        stalls_.rows, [&](const Contrast& row) { return row.change() * time.change() > 0; });
    if (cause != stalls_.rows.end())
      text += fmt::format("; it loses most to \"{}\", {:.2f} us", cause->words, std::abs(cause->change()));
    if (std::max(sides_[0]->prediction.estimate.us, sides_[1]->prediction.estimate.us) <
        std::min(sides_[0]->prediction.estimate.us, sides_[1]->prediction.estimate.us) *
            (1 + timing::kTieMargin))
      text += "; they are so close that a GPU may rank them either way";
    return text;
  }

  static constexpr std::array kLetters = {'A', 'B'};

 private:
  static constexpr std::size_t kMostInstructions = 10;

  void add(std::size_t side) {
    const Prediction& prediction = sides_[side]->prediction;
    const TimingSummary summary(prediction);
    const timing::LaunchEstimate& launch = summary.launch;
    const timing::Occupancy& occupancy = summary.recording.occupancy;
    totals_.set(side, "us", "time in us", prediction.estimate.us, 2);
    totals_.set(side, "tflops", "TFLOP/s", summary.tflops, 1);
    totals_.set(side, "clock_mhz", "sustained clock in MHz", launch.clock_mhz, 0);
    totals_.set(side, "workgroups", "workgroups", static_cast<f64>(summary.recording.grid), 0);
    totals_.set(side, "rounds", "rounds", launch.rounds, 2);
    totals_.set(side, "waves_per_simd", "waves on a SIMD", occupancy.waves_per_simd(), 1);
    totals_.set(side, "vgprs", "VGPRs", occupancy.vgprs, 0);
    totals_.set(side, "lds_bytes", "bytes of LDS", occupancy.lds_bytes, 0);

    const f64 working_us = summary.wave_cycles == 0 ? 0 : launch.us - prediction.device.launch_us;
    for (const std::size_t cause : summary.causes()) {
      stalls_.set(side, kCauseLabels[cause].key, kCauseLabels[cause].words,
                  launch.replay.causes[cause] / summary.wave_cycles * working_us, 2);
    }
    stalls_.set(side, "other", "launch, zeroing and other kernels", prediction.estimate.us - working_us, 2);
    for (std::size_t unit = 0; unit < timing::kResources; ++unit)
      busy_.set(side, kResourceLabels[unit].key, kResourceLabels[unit].words,
                launch.utilisation[unit] * launch.us, 2);
    for (const timing::LaunchEstimate& each : prediction.estimate.launches) {
      traffic_.set(side, "l2", "at the L2", each.l2_bytes / 1e6, 1);
      traffic_.set(side, "llc", "beyond the L2", each.llc_bytes / 1e6, 1);
      traffic_.set(side, "memory", "at memory", each.memory_bytes / 1e6, 1);
    }
    add_instructions(side, summary, working_us);
  }

  void add_instructions(std::size_t side, const TimingSummary& summary, f64 working_us) {
    const timing::LaunchEstimate& launch = summary.launch;
    const f64 thousands =
        static_cast<f64>(summary.recording.grid) / std::max(launch.replayed_workgroups, 1U) / 1e3;
    for (const InstructionTime& each : summary.instructions) {
      slow_instructions_.set(side, each.kind, each.kind, each.share * working_us, 2);
      instruction_counts_.set(side, each.kind, each.kind, each.cycles.executions * thousands, 1);
      totals_.set(side, "instructions", "thousands of wave instructions", each.cycles.executions * thousands,
                  0);
      totals_.set(side, "bank_conflicts", "thousands of bank conflict cycles",
                  each.cycles.conflicts * thousands, 0);
    }
  }

  std::array<const NamedPrediction*, 2> sides_;
  ContrastTable totals_{"totals", "Totals", false};
  ContrastTable stalls_{"stalls", "Where the waves' time goes, in us"};
  ContrastTable busy_{"busy", "How long each unit is busy, in us"};
  ContrastTable traffic_{"traffic", "Traffic, in MB"};
  ContrastTable slow_instructions_{"instruction_times", "The waves' time by instruction, in us"};
  ContrastTable instruction_counts_{"instruction_counts", "Executions, in thousands"};
};

constexpr std::string_view kDifferenceStyle = R"css(
.tables { display: grid; gap: 0 32px; grid-template-columns: repeat(auto-fit, minmax(min(500px, 100%), 1fr)); }
.tables table { width: 100%; }
.pair { width: 110px; }
.pair i { display: block; height: 7px; margin: 2px 0; }
.A { background: #2f6db5; }
.B { background: #f28e2b; }
b.A, b.B { border-radius: 3px; color: #fff; padding: 0 6px; }
)css";

std::string contrast_table_html(const ContrastTable& table) {
  f64 largest = 0;
  for (const Contrast& row : table.rows) largest = std::max(largest, std::ranges::max(row.values));
  std::string body = fmt::format(R"(<div class="scroll"><h2>{}</h2>)", table.heading);
  if (table.rows.empty()) return body + R"(<p class="note">Nothing differs.</p></div>)";
  body += R"(<table><tr><th><th class="number">A<th class="number">B<th class="number">B &minus; A<th>)";
  for (const Contrast& row : table.rows) {
    const f64 whole = std::max(table.is_uniform ? largest : std::ranges::max(row.values), 1e-9);
    body += fmt::format(
        R"(<tr><td>{}<td class="number">{}<td class="number">{}<td class="number">{})"
        R"(<td class="pair"><i class="A" style="width:{:.1f}%"></i><i class="B" style="width:{:.1f}%"></i>)",
        html::escape(row.words), row.value_text(0), row.value_text(1), row.change_text(),
        row.values[0] / whole * 100, row.values[1] / whole * 100);
  }
  return body + "</table></div>";
}

}  // namespace

Report report_difference(const NamedPrediction& first, const NamedPrediction& second) {
  const Difference difference(first, second);
  Report report = report_prediction(first.prediction);
  Json& against = report.details["against"] = report_prediction(second.prediction).details;
  report.message = difference.verdict() + "; the results were not validated";
  report.text = fmt::format("A  {}\nB  {}\n", difference.describe(0), difference.describe(1));
  for (const ContrastTable* table : difference.tables()) {
    Json& rows = against["differences"][table->key] = Json::object();
    if (!table->rows.empty())
      report.text += fmt::format("\n{:<42}{:>12}{:>12}{:>12}\n", table->heading, "A", "B", "B - A");
    for (const Contrast& row : table->rows) {
      rows[row.key] = row.values;
      report.text += fmt::format("  {:<40}{:>12}{:>12}{}\n", row.words, row.value_text(0), row.value_text(1),
                                 row.change_text().empty() ? "" : fmt::format("{:>12}", row.change_text()));
    }
  }
  report.text += '\n';
  return report;
}

std::string difference_page(const NamedPrediction& first, const NamedPrediction& second) {
  const Difference difference(first, second);
  std::string body;
  for (const std::size_t side : {0, 1}) {
    body += fmt::format(R"(<p><b class="{0}">{0}</b> {1}</p>)", Difference::kLetters[side],
                        html::escape(difference.describe(side)));
  }
  body += R"(<div class="tables">)";
  for (const ContrastTable* table : difference.tables()) body += contrast_table_html(*table);
  return html::page(difference.verdict(), body + "</div>", kDifferenceStyle);
}

}  // namespace gfxsim
