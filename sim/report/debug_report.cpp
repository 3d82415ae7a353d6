#include "sim/report/debug_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/launch/npy.h"
#include "sim/support/lists.h"

namespace gfxsim {
namespace {

std::string heading(const debug::Place& place, int width = 1) {
  return fmt::format("{:#0{}x}  {}{}{}", place.pc, width, place.instruction,
                     place.source.empty() ? "" : "  ; ", place.source.substr(place.source.rfind('/') + 1));
}

Json json_of_place(const debug::Place& place) {
  return {{"pc", place.pc}, {"instruction", place.instruction}, {"source", place.source}};
}

std::string step_text(u32 number, const debug::Step& step) {
  std::string text = fmt::format("  #{:<4}{}\n         {}wave {}, lane {}{}{}\n", number, heading(step.place),
                                 step.times == 1 ? "" : fmt::format("{} times, last in ", step.times),
                                 step.wave, step.lane, step.value.empty() ? "" : ": ", step.value);
  for (const debug::Step::Input& input : step.inputs) {
    auto sources = transformed(input.steps, [](u32 writer) { return fmt::format("#{}", writer); });
    sources.insert(sources.end(), input.origins.begin(), input.origins.end());
    if (step.is_data && !sources.empty())
      text += fmt::format("         {} from {}\n", input.operand, fmt::join(sources, ", "));
  }
  return text;
}

/// The text has the path of the data, and of each address only its last writer. JSON has every step.
Json add_chain(const debug::Provenance& chain, std::string& text) {
  const std::vector<debug::Step>& steps = chain.steps;
  std::set<u32> shown;
  Json all = Json::array();
  for (const debug::Step& step : steps) {
    Json& entry = all.emplace_back(json_of_place(step.place));
    entry.update({{"step", all.size()},
                  {"times", step.times},
                  {"wave", step.wave},
                  {"lane", step.lane},
                  {"value", step.value},
                  {"data", step.is_data},
                  {"operands", Json::array()}});
    if (step.is_data) shown.insert(low_word(all.size()));
    for (const debug::Step::Input& input : step.inputs) {
      entry["operands"].push_back(
          {{"operand", input.operand}, {"steps", input.steps}, {"origins", input.origins}});
      if (step.is_data) shown.insert(input.steps.begin(), input.steps.end());
    }
  }
  text += fmt::format("stored   by workgroup ({}) of {}; the latest instruction comes first\n",
                      fmt::join(chain.workgroup, ", "), chain.kernel);
  for (const u32 number : shown) text += step_text(number, steps[number - 1]);
  if (shown.size() < steps.size())
    text += fmt::format("  and {} more that make addresses and masks, which --json lists\n",
                        steps.size() - shown.size());
  return {{"kernel", chain.kernel}, {"workgroup", chain.workgroup}, {"steps", std::move(all)}};
}

void add_explanation(const debug::Explanation& explained, Report& report) {
  std::string outcome = explained.element.name + explained.verdict;
  if (explained.writers == 0) outcome += ": no instruction stored it";
  if (const u64 left_out = explained.writers - explained.stores.size();
      left_out != 0 && !explained.stores.empty())
    outcome += fmt::format("; {} earlier workgroups that wrote it are left out", left_out);
  report.text += fmt::format("explain  {}\n", outcome);
  Json explanation = {{"element", explained.element.name},
                      {"message", outcome},
                      {"suspects", Json::array()},
                      {"stores", Json::array()}};
  std::vector<std::string> sources;
  for (const debug::Provenance& chain : explained.stores) {
    for (const std::string& source : chain.sources) add_once(sources, source);
  }
  for (const std::string& source : sources)
    report.text += fmt::format("{:<9}{}\n", &source == sources.data() ? "from" : "", source);
  explanation["sources"] = sources;
  std::set<u64> listed;
  for (const debug::Provenance& chain : explained.stores) {
    for (const debug::Suspect& suspect : chain.suspects) {
      if ((explained.is_right && !suspect.only_on_hardware) || !listed.insert(suspect.place.pc).second)
        continue;
      report.text += fmt::format("suspect  {}\n         {}\n", heading(suspect.place), suspect.reason);
      explanation["suspects"].emplace_back(json_of_place(suspect.place))["reason"] = suspect.reason;
    }
  }
  for (const debug::Provenance& chain : explained.stores)
    explanation["stores"].push_back(add_chain(chain, report.text));
  report.details["explanations"].push_back(std::move(explanation));
}

void add_log(const debug::WaveLog& log, Report& report) {
  report.text += fmt::format("log      wave {} of workgroup ({}) of {}\n", log.wave,
                             fmt::join(log.workgroup, ", "), log.kernel);
  Json entries = Json::array();
  for (const auto& [place, effects] : log.entries) {
    report.text += fmt::format("  {}\n", heading(place, 6));
    for (const std::string& effect : effects) report.text += fmt::format("            {}\n", effect);
    entries.emplace_back(json_of_place(place))["effects"] = effects;
  }
  if (log.left_out != 0)
    report.text += fmt::format("  and {} more instructions, past the limit of {} MiB\n", log.left_out,
                               debug::WaveLog::kMostBytes >> 20);
  report.details["logs"].push_back({{"kernel", log.kernel},
                                    {"workgroup", log.workgroup},
                                    {"wave", log.wave},
                                    {"instructions", std::move(entries)},
                                    {"left_out", log.left_out}});
}

template <class Word>
void save_words(const fs::path& path, const std::vector<Word>& words, u32 columns) {
  if (words.empty()) return;
  const ref::Index width = columns == 0 ? std::ssize(words) : columns;
  const auto word_at = [&](const ref::Coordinates& at, int /*part*/) {
    return static_cast<f64>(static_cast<u32>(words[at[ref::kRow] * width + at[ref::kColumn]]));
  };
  write_npy(path, ref::by_position(word_at), {1, std::ssize(words) / width, width}, columns == 0 ? 1 : 2,
            ref::element(sizeof(Word) == 1 ? "u8" : "u32"));
}

void add_dump(const debug::Dump& dump, Report& report) {
  Json waves = Json::array();
  for (const auto& [index, wave] : dump.waves) {
    save_words(dump.file_for(index, "sgpr"), wave.sgprs, 0);
    save_words(dump.file_for(index, "vgpr"), wave.vgprs, dump.lanes);
    save_words(dump.file_for(index, "agpr"), wave.agprs, dump.lanes);
    save_words(dump.file_for(index, "lds"), wave.lds, 0);
    waves.push_back({{"wave", index}, {"pc", wave.pc}, {"instruction", wave.instruction}});
  }
  const debug::Dump::Wave& first = dump.waves.begin()->second;
  report.text += fmt::format("dump     {} wave{} of workgroup ({}) before {:#x}: {}\n         saved in {}\n",
                             waves.size(), waves.size() == 1 ? "" : "s", fmt::join(dump.workgroup, ", "),
                             first.pc, first.instruction, dump.folder.string());
  report.details["dumps"].push_back({{"at", dump.at},
                                     {"folder", dump.folder.string()},
                                     {"kernel", dump.kernel},
                                     {"workgroup", dump.workgroup},
                                     {"waves", std::move(waves)}});
}

}  // namespace

void add_debugging(const debug::Results& results, Report& report) {
  for (const debug::WaveLog& log : results.logs) add_log(log, report);
  for (const debug::Dump& dump : results.dumps) add_dump(dump, report);
  for (const debug::Explanation& explanation : results.explanations) add_explanation(explanation, report);
  // The request was at fault, unless the run failed.
  for (const std::string& failure : results.failures) {
    report.message = report.status == Status::pass ? failure : report.message + "\n  " + failure;
    if (report.status == Status::pass) report.status = Status::error;
  }
}

}  // namespace gfxsim
