// `time`, of one kernel or of two side by side.
#include <fmt/format.h>

#include <boost/program_options/parsers.hpp>

#include "sim/cli/job_options.h"
#include "sim/cli/option_values.h"
#include "sim/cli/registry.h"
#include "sim/launch/prediction.h"
#include "sim/report/timing_difference.h"
#include "sim/support/text.h"

namespace gfxsim::cli {
namespace {

void add_time_options(po::options_description& options) {
  add_kernel_options(options);
  add_problem_options(options);
  add_threads_option(options);
  options.add_options()("device", text("NAME|FILE"), "such as mi300x or mi355x; each target has a default")(
      "against", texts("OTHER"),
      "shows what differs with another launch, a NAME=VALUE, or further options in quotes");
  add_prediction_options(options);
}

/// A file's name may have spaces and any other character, so it is tried first.
std::vector<std::string> words_of_rival(const std::vector<std::string>& given) {
  std::vector<std::string> words;
  for (const std::string& each : given) {
    std::error_code ignored;
    for (const std::string& word : fs::exists(each, ignored) ? std::vector{each} : po::split_unix(each)) {
      const bool is_value = !words.empty() && words.back().starts_with('-') && !mentions(words.back(), "=");
      if (mentions(word, "=") && !word.starts_with('-') && !is_value && !fs::exists(word, ignored))
        words.emplace_back("--set");
      words.push_back(word);
    }
  }
  return words;
}

/// It has the first one's problem and device. Its kernel and settings carry over only within one launch file.
po::variables_map options_of_rival(po::variables_map options) {
  const po::variables_map own =
      parse_options(commands().at("time"), words_of_rival(texts_of(options, "against")));
  for (const char* name : {"against", "html", "trace", "threads"}) {
    if (own.contains(name)) throw InputError("--against: --{} belongs outside it", name);
  }
  if (own.contains("operand") && text_of(own, "operand") != text_of(options, "operand")) {
    for (const char* name : {"set", "kernel", "solution"}) options.erase(name);
  }
  if (own.contains("device") || own.contains("target")) {
    for (const char* name : {"device", "target"}) options.erase(name);
  }
  std::vector<std::string> settings = texts_of(options, "set");
  std::ranges::move(texts_of(own, "set"), std::back_inserter(settings));
  for (const auto& [name, value] : own) options.insert_or_assign(name, value);
  options.insert_or_assign("set", po::variable_value(settings, false));
  return options;
}

std::string name_of_timed(const po::variables_map& options, const RunResult& result) {
  std::string name = text_of(options, "operand", result.kernel);
  if (options.contains("kernel")) name += " " + result.kernel;
  for (const auto& [setting, value] : read_request(options).settings)
    name += fmt::format(" {}={}", setting, value);
  return name;
}

RunResult predict_job(const Job& job) {
  RunResult result;
  with_threads(job.threads, [&] { result = predict(job.request, job.device, job.conditions); });
  return result;
}

void time_command(const po::variables_map& options, Report& report) {
  const Job job = read_job("time", options);
  const RunResult result = predict_job(job);
  report = report_time(result);
  if (!options.contains("against") || !result.prediction)
    return write_files(result, job.files, job.request.launch);

  const po::variables_map others = options_of_rival(options);
  const RunResult rival = predict_job(read_job("time", others));
  if (!rival.prediction) {
    report = report_time(rival);
    return;
  }
  const NamedPrediction first{name_of_timed(options, result), *result.prediction};
  const NamedPrediction second{name_of_timed(others, rival), *rival.prediction};
  report = report_difference(first, second);
  write_files(result, {.trace = job.files.trace}, job.request.launch);
  if (job.files.html) write_file(*job.files.html, difference_page(first, second));
}

const Registration kTime({"time", "[LAUNCH]", "predict a kernel's time on a device, and show where it goes",
                          "gfxsim time --device mi355x --type f16 -m 4096 -n 4096 -k 4096 --html time.html",
                          add_time_options, time_command});

}  // namespace
}  // namespace gfxsim::cli
