#include "sim/report/timing_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "sim/code/source_lines.h"
#include "sim/report/timing_summary.h"
#include "sim/support/lists.h"
#include "sim/timing/arithmetic.h"

namespace gfxsim {
namespace {

using timing::Prediction;

constexpr std::size_t kHottest = 10;

std::vector<InstructionTime> time_instructions(const timing::Recording& recording,
                                               const timing::Replay& replay, f64 all_cycles) {
  // Code that ran in several contexts was listed once for each.
  std::map<u32, InstructionTime> by_pc;
  for (std::size_t index = 0; index < replay.operations.size(); ++index) {
    const timing::OperationCycles& cycles = replay.operations[index];
    if (cycles.executions == 0) continue;
    InstructionTime& time = by_pc[recording.operations[index].pc];
    time.pc = recording.operations[index].pc;
    time.text = recording.texts[index];
    time.kind = recording.mnemonics[index];
    time.cycles.executions += cycles.executions;
    time.cycles.conflicts += cycles.conflicts;
    for (std::size_t cause = 0; cause < timing::kCauses; ++cause) {
      time.cycles.causes[cause] += cycles.causes[cause];
      time.total += cycles.causes[cause];
    }
    time.share = time.total / all_cycles;
  }
  return values_of(by_pc);
}

std::string explain_bound(const timing::LaunchEstimate& launch) {
  static const std::map<std::string, const char*> explanations = {
      {"matrix", "the matrix pipes"},
      {"vector", "the vector pipes"},
      {"lds", "the LDS's bandwidth"},
      {"cache", "the caches' bandwidth"},
      {"memory", "memory bandwidth"},
      {"atomics", "the rate of atomics"},
      {"issue", "the rate at which a wave issues instructions"},
      {"latency", "waves wait, and no unit is busy even half of the time"},
      {"launch", "the launch takes longer than the work"}};
  return fmt::format("{}: {}", launch.bound, explanations.at(launch.bound));
}

std::string explain_interval(const timing::Estimate& estimate) {
  const auto [low, high] = estimate.interval_us();
  const std::string range = fmt::format("{:.2f} to {:.2f} us", low, high);
  if (estimate.errors.rows == 0) return range + ", a guess, since no such kernel was measured on this device";
  return fmt::format("{}, as for 90% of {} measured times of {} kernels", range, estimate.errors.rows,
                     estimate.error_kind);
}

Json causes_json(const timing::CauseCycles& cycles, f64 divisor, bool with_zeros) {
  Json causes = Json::object();
  for (std::size_t cause = 0; cause < timing::kCauses; ++cause) {
    if (with_zeros || cycles[cause] != 0) causes[kCauseLabels[cause].key] = cycles[cause] / divisor;
  }
  return causes;
}

/// Those with the most bank conflicts.
std::vector<InstructionTime> conflicting(const TimingSummary& summary) {
  std::vector<InstructionTime> found = summary.instructions;
  std::erase_if(found, [](const InstructionTime& each) { return each.cycles.conflicts == 0; });
  std::ranges::sort(found, std::greater(), [](const InstructionTime& each) { return each.cycles.conflicts; });
  found.resize(std::min(found.size(), kHottest / 2));
  return found;
}

Json instructions_json(const TimingSummary& summary, const std::vector<InstructionTime>& instructions) {
  Json list = Json::array();
  const std::vector<std::string> sources =
      source_lines(summary.object, transformed(instructions, &InstructionTime::pc));
  for (const InstructionTime& each : instructions) {
    list.push_back({{"pc", each.pc},
                    {"instruction", each.text},
                    {"source", sources[list.size()]},
                    {"executions", each.cycles.executions},
                    {"share", each.share},
                    {"stalls", causes_json(each.cycles.causes, each.cycles.executions, false)},
                    {"bank_conflict_cycles", each.cycles.conflicts / each.cycles.executions}});
  }
  return list;
}

std::string instructions_text(const TimingSummary& summary, const char* heading,
                              const std::vector<InstructionTime>& instructions) {
  if (instructions.empty()) return "";
  std::string text = fmt::format("\n{}\n  {:>6} {:>7} {:>9}  {:<25}{}\n", heading, "share", "cycles",
                                 "conflicts", "mostly", "instruction");
  const std::vector<std::string> sources =
      source_lines(summary.object, transformed(instructions, &InstructionTime::pc));
  for (const InstructionTime& each : instructions) {
    const std::string source = fs::path(sources[&each - instructions.data()]).filename().string();
    text += fmt::format("  {:>5.1f}% {:>7.0f} {:>9.0f}  {:<25}{:#x}: {}{}\n", each.share * 100,
                        each.total / each.cycles.executions, each.cycles.conflicts / each.cycles.executions,
                        each.main_cause().words, each.pc, each.text, source.empty() ? "" : "  ; " + source);
  }
  return text;
}

std::string bar(const char* words, f64 share) {
  constexpr f64 kWidth = 40;
  return fmt::format("  {:<30}{:>5.1f}%  {}\n", words, share * 100,
                     std::string(std::lround(share * kWidth), '#'));
}

Json summary_json(const Prediction& prediction, const TimingSummary& summary) {
  const timing::Occupancy& occupancy = summary.recording.occupancy;
  const timing::LaunchEstimate& launch = summary.launch;
  Json json = {
      {"device", prediction.device.name},
      {"calibrated", prediction.device.is_calibrated()},
      {"us", prediction.estimate.us},
      {"interval_us", prediction.estimate.interval_us()},
      {"interval_rows", prediction.estimate.errors.rows},
      {"cycles", std::llround(prediction.estimate.us * launch.clock_mhz)},
      {"bound", launch.bound},
      {"clock_mhz", launch.clock_mhz},
      {"tflops", summary.tflops},
      {"peak_tflops", summary.peak_tflops},
      {"share_of_peak", summary.peak_tflops == 0 ? 0 : summary.tflops / summary.peak_tflops},
      {"workgroups", summary.recording.grid},
      {"rounds", launch.rounds},
      {"occupancy",
       {{"workgroups", occupancy.workgroups},
        {"waves_per_simd", occupancy.waves_per_simd()},
        {"limiter", occupancy.limiter},
        {"vgprs", occupancy.vgprs},
        {"lds_bytes", occupancy.lds_bytes}}},
      {"bytes", {{"l2", launch.l2_bytes}, {"llc", launch.llc_bytes}, {"memory", launch.memory_bytes}}},
      {"fill_us", prediction.estimate.fill_us}};
  for (std::size_t resource = 0; resource < timing::kResources; ++resource)
    json["utilisation"][kResourceLabels[resource].key] = launch.utilisation[resource];
  json["stalls"] = causes_json(
      launch.replay.causes, std::max(launch.replayed_workgroups * occupancy.waves_per_workgroup, 1U), true);
  for (std::size_t index = 0; index < prediction.work.launches.size(); ++index) {
    const timing::LaunchEstimate& each = prediction.estimate.launches[index];
    json["launches"].push_back(
        {{"kernel", prediction.work.launches[index].kernel}, {"us", each.us}, {"bound", each.bound}});
  }
  if (!prediction.conditions.replay.detailed) return json;
  json["hottest"] = instructions_json(summary, summary.hottest(kHottest));
  json["bank_conflicts"] = instructions_json(summary, conflicting(summary));
  return json;
}

}  // namespace

const Label& InstructionTime::main_cause() const {
  return kCauseLabels[std::ranges::max_element(cycles.causes) - cycles.causes.begin()];
}

TimingSummary::TimingSummary(const Prediction& prediction)
    : recording(prediction.work.launches[prediction.main_launch()]),
      launch(prediction.estimate.launches[prediction.main_launch()]),
      object(*prediction.objects[prediction.main_launch()]),
      wave_cycles(std::reduce(launch.replay.causes.begin(), launch.replay.causes.end())),
      instructions(time_instructions(recording, launch.replay, wave_cycles)) {
  for (const timing::Recording& each : prediction.work.launches) flops += timing::flops_of(each);
  if (!prediction.problem.empty()) flops = prediction.flops;
  const timing::Peak peak = timing::peak_of(prediction.work, flops, prediction.device);
  peak_tflops = peak.tflops;
  peak_instruction = peak.instruction;
  if (prediction.estimate.us != 0) tflops = flops / prediction.estimate.us / 1e6;
  for (const timing::LaunchEstimate& each : prediction.estimate.launches) memory_bytes += each.memory_bytes;
}

std::vector<InstructionTime> TimingSummary::hottest(std::size_t count) const {
  std::vector<InstructionTime> sorted = instructions;
  std::ranges::sort(sorted, std::greater(), &InstructionTime::total);
  sorted.resize(std::min(sorted.size(), count));
  return sorted;
}

std::vector<std::size_t> TimingSummary::causes() const {
  std::vector<std::size_t> order;
  for (std::size_t cause = 0; cause < timing::kCauses; ++cause) {
    if (launch.replay.causes[cause] > 0) order.push_back(cause);
  }
  std::ranges::sort(order, std::greater(), [&](std::size_t cause) { return launch.replay.causes[cause]; });
  return order;
}

std::vector<std::pair<std::string, std::string>> TimingSummary::facts(const Prediction& prediction) const {
  const timing::Device& device = prediction.device;
  const timing::Occupancy& occupancy = recording.occupancy;
  std::vector<std::pair<std::string, std::string>> lines = {{"kernel", recording.kernel}};
  if (!prediction.problem.empty()) lines.emplace_back("problem", prediction.problem);
  if (!prediction.assumed.empty())
    lines.emplace_back("assumed", fmt::to_string(fmt::join(prediction.assumed, ", ")));
  lines.emplace_back("device",
                     fmt::format("{} ({}), {}", device.product, prediction.target,
                                 device.is_calibrated() ? "calibrated on " + device.calibration
                                                        : "uncalibrated: no measured time stands behind it"));
  lines.emplace_back(
      "time", fmt::format("{:.2f} us, at a sustained {:.0f} MHz", prediction.estimate.us, launch.clock_mhz));
  lines.emplace_back("range", explain_interval(prediction.estimate));
  if (prediction.estimate.fill_us != 0)
    lines.emplace_back("", fmt::format("{:.2f} us to zero buffers", prediction.estimate.fill_us));
  for (std::size_t index = 0; index < prediction.work.launches.size() && prediction.work.launches.size() > 1;
       ++index)
    lines.emplace_back("", fmt::format("{:.2f} us in {}", prediction.estimate.launches[index].us,
                                       prediction.work.launches[index].kernel));
  if (peak_tflops != 0) {
    lines.emplace_back("rate", fmt::format("{:.4g} TFLOP/s, {:.1f}% of the peak of {:.5g} with {}", tflops,
                                           tflops / peak_tflops * 100, peak_tflops, peak_instruction));
  }
  lines.emplace_back("bound", explain_bound(launch));
  lines.emplace_back(
      "occupancy",
      fmt::format("waves on a SIMD: {:g}; workgroups on a {}: {}; limited by {} ({} VGPRs, {} bytes of LDS)",
                  occupancy.waves_per_simd(), device.units_per_processor == 1 ? "CU" : "WGP",
                  occupancy.workgroups, occupancy.limiter, occupancy.vgprs, occupancy.lds_bytes));
  lines.emplace_back("grid",
                     fmt::format("{} workgroup{}, and the device holds {}: {:.2f} rounds", recording.grid,
                                 recording.grid == 1 ? "" : "s", occupancy.on_device(device), launch.rounds));
  if (recording.grid < device.processors())
    lines.back().second += fmt::format("; {} of {} processors stay idle",
                                       device.processors() - recording.grid, device.processors());
  lines.emplace_back("traffic",
                     fmt::format("{:.1f} MB at the L2, {:.1f} MB beyond it, {:.1f} MB at memory",
                                 launch.l2_bytes / 1e6, launch.llc_bytes / 1e6, launch.memory_bytes / 1e6));
  return lines;
}

Figures::Timing timing_figures(const Prediction& prediction) {
  const TimingSummary summary(prediction);
  const f64 us = prediction.estimate.us;
  return {prediction.device.name,
          prediction.device.is_calibrated(),
          us,
          static_cast<u64>(std::llround(us * summary.launch.clock_mhz)),
          summary.tflops,
          summary.launch.bound,
          prediction.estimate.interval_us()};
}

Json timing_json(const Prediction& prediction) { return summary_json(prediction, TimingSummary(prediction)); }

Report report_prediction(const Prediction& prediction) {
  const TimingSummary summary(prediction);
  Report report;
  report.message =
      fmt::format("{:.2f} us predicted on {}{}; the result was not validated", prediction.estimate.us,
                  prediction.device.name, prediction.device.is_calibrated() ? "" : " (uncalibrated)");
  report.details = {{"target", prediction.target}, {"kernel", summary.recording.kernel}};
  if (!prediction.assumed.empty()) report.details["assumed"] = prediction.assumed;
  report.details["stats"] = {{"flops", summary.flops}};
  report.details["timing"] = summary_json(prediction, summary);
  report.figures = {.target = prediction.target,
                    .kernel = summary.recording.kernel,
                    .flops = static_cast<u64>(std::min<f64>(summary.flops, 0x1p63)),
                    .timing = timing_figures(prediction)};
  for (const auto& [heading, sentence] : summary.facts(prediction))
    report.text += fmt::format("{:<11}{}\n", heading, sentence);
  if (summary.recording.grid == 0) return report;
  report.text += "\nBusy, over the whole device\n";
  for (std::size_t resource = 0; resource < timing::kResources; ++resource) {
    if (summary.launch.utilisation[resource] > 0)
      report.text += bar(kResourceLabels[resource].words, summary.launch.utilisation[resource]);
  }
  report.text += "\nWhere a wave's cycles go\n";
  for (const std::size_t cause : summary.causes())
    report.text += bar(kCauseLabels[cause].words, summary.launch.replay.causes[cause] / summary.wave_cycles);
  report.text += instructions_text(summary, "Hottest instructions, with the cycles of one execution",
                                   summary.hottest(kHottest));
  report.text += instructions_text(summary, "Most bank conflicts", conflicting(summary)) + "\n";
  return report;
}

}  // namespace gfxsim
