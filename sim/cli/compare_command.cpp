
#include <set>

#include "sim/cli/command.h"
#include "sim/cli/option_values.h"
#include "sim/cli/progress_bar.h"
#include "sim/report/compare_report.h"
#include "sim/report/timing_report.h"
#include "sim/support/errors.h"
#include "sim/support/file_use.h"

namespace gfxsim::cli {
namespace {

using Words = std::vector<std::string>;
using device::Record;

void add_compare_options(po::options_description& options) {
  add_kernel_options(options);
  add_problem_options(options);
  add_threads_option(options);
  const auto number = [](const char* name) { return po::value<f64>()->value_name(name); };
  auto add = options.add_options();
  add("runtime", text("FILE|stand-in"), "the libamdhip64 to load; by default the system's");
  add("gpu", number("N"), "which of its devices (0)");
  add("warmup", number("N"), "runs before those that are timed (3)");
  add("repeats", number("N"), "timed runs (11)");
  add("cache", text("warm|cold"), "cold empties the caches before each run");
  add("timeout", number("SECONDS"), "a longer run on the device is a hang (60)");
  add("max-ulps", number("N"), "a larger difference between the simulator and the device fails");
  add("no-simulation", "holds only the device's result against Eigen");
  add("record", output_file(), "stores the device's run");
  add("recorded", texts("FILE|DIR"), "stored runs, or a .csv table of times, in place of a device");
  add("device", text("NAME|FILE"), "the timing model's device; by default the one most like the GPU");
  add("fit", output_file(), "writes that device, refitted to the measured times");
  add("root", text("DIR"), "for a table: where its code objects are");
  add("cross-validate", number("FOLDS"), "for a table: predicts each kernel from a fit to the others");
  add("html", output_file(), "for a table: writes a page with the plot");
}

template <class T>
T number_of(const po::variables_map& options, const char* name, T otherwise, f64 least, f64 most) {
  if (!options.contains(name)) return otherwise;
  const f64 value = options[name].as<f64>();
  if (!(value >= least && value <= most) || static_cast<f64>(static_cast<T>(value)) != value) {
    throw InputError("--{} {}: it must be a {}number from {:g} to {:g}", name, value,
                     std::is_integral_v<T> ? "whole " : "", least, most);
  }
  return static_cast<T>(value);
}

void refuse(const po::variables_map& options, std::initializer_list<const char*> names, const char* why) {
  for (const char* name : names) {
    if (options.contains(name)) throw InputError("--{} {}", name, why);
  }
}

device::GpuOptions read_gpu_options(const po::variables_map& options) {
  const std::string cache = lower_case(text_of(options, "cache"));
  if (!cache.empty() && cache != "warm" && cache != "cold")
    throw InputError("--cache " + cache + ": it is warm or cold");
  note_input(text_of(options, "runtime"));
  const device::GpuOptions usual;
  return {text_of(options, "runtime"),
          number_of(options, "gpu", usual.gpu, 0, 1000),
          number_of(options, "warmup", usual.warm_up, 0, 1e5),
          number_of(options, "repeats", usual.repeats, 1, 1e5),
          cache == "cold",
          number_of(options, "timeout", usual.timeout_seconds, 0.001, 1e6)};
}

/// The options that a record keeps: those that decide what the device gets.
constexpr std::array kKeptOptions = {"target", "kernel", "type", "out-type", "trans", "order", "solution",
                                     "-m",     "-n",     "-k",   "batch",    "alpha", "beta",  "lda",
                                     "ldb",    "ldc",    "ldd",  "data",     "seed",  "set",   "load"};

/// Changes the path in each option that has one.
void move_paths(std::map<std::string, Words>& options, const std::function<fs::path(const fs::path&)>& move) {
  for (auto& [name, words] : options) {
    if (name != "launch" && name != "solution" && name != "load") continue;
    for (std::string& word : words) {
      const std::size_t start = name == "load" ? word.find('=') + 1 : 0;
      word = word.substr(0, start) + move(word.substr(start)).string();
    }
  }
}

std::map<std::string, Words> options_to_keep(const po::variables_map& options, const std::string& launch) {
  std::map<std::string, Words> kept;
  if (!launch.empty()) kept["launch"] = {launch};
  for (const char* name : kKeptOptions) {
    if (options.contains(name)) kept[name] = texts_of(options, name);
  }
  move_paths(kept,
             [](const fs::path& path) { return fs::is_regular_file(path) ? fs::absolute(path) : path; });
  return kept;
}

/// What the command line leaves open comes from the record. A file that has moved is looked for beside it.
Request recorded_request(po::variables_map options, const std::string& launch, const fs::path& file,
                         const Record& record) {
  std::map<std::string, Words> kept = record.options;
  move_paths(kept, [&](const fs::path& path) {
    const fs::path beside = file.parent_path() / path.filename();
    return path.is_absolute() && !fs::exists(path) && fs::exists(beside) ? beside : path;
  });
  for (const char* name : kKeptOptions) {
    if (kept.contains(name)) options.insert({name, {kept[name], false}});
  }
  Request request = read_request(options);
  request.launch = launch.empty() && kept.contains("launch") ? kept["launch"][0] : launch;
  return request;
}

bool has_extension(const fs::path& file, const char* extension) {
  return lower_case(file.extension().string()) == extension;
}

/// A folder stands for its .json files. A shell's pattern leaves all but the first record among the operands.
std::vector<fs::path> find_records(const po::variables_map& options, std::string& launch) {
  Words named = texts_of(options, "recorded");
  for (const std::string& word : texts_of(options, "words")) {
    if (!named.empty() && has_extension(word, ".json")) {
      named.push_back(word);
    } else if (!std::exchange(launch, word).empty()) {
      throw InputError("'{}' is a second launch, and compare takes one", word);
    }
  }
  std::vector<fs::path> files;
  for (const std::string& name : named) {
    std::set<fs::path> inside;
    if (!fs::is_directory(name)) inside.insert(name);
    for (const auto& entry : inside.empty() ? fs::directory_iterator(name) : fs::directory_iterator()) {
      if (has_extension(entry, ".json")) inside.insert(entry);
    }
    if (inside.empty()) throw InputError(name + ": the folder holds no .json record");
    files.insert(files.end(), inside.begin(), inside.end());
  }
  return files;
}

Report score_table(const po::variables_map& options, const fs::path& table) {
  ProgressBar bar;
  timing::ScoreOptions score{
      table, options.contains("root") ? fs::path(text_of(options, "root")) : table.parent_path(),
      text_of(options, "device"), number_of(options, "cross-validate", 0U, 2, 1000)};
  if (options.contains("fit")) score.fit = text_of(options, "fit");
  score.on_progress = std::bind_front(&ProgressBar::update, &bar, "predicting");
  return report_score(
      score, options.contains("html") ? std::optional<fs::path>(text_of(options, "html")) : std::nullopt);
}

Report compare(const po::variables_map& options) {
  std::string launch;
  const std::vector<fs::path> files = find_records(options, launch);
  if (!files.empty())
    refuse(options, {"runtime", "gpu", "warmup", "repeats", "cache", "timeout", "record"},
           "is for a device, and not for --recorded");
  if (files.size() == 1 && has_extension(files[0], ".csv")) return score_table(options, files[0]);
  refuse(options, {"root", "cross-validate", "html"}, "is for --recorded with one .csv table of times");

  device::CompareOptions how{text_of(options, "device"), std::nullopt, !options.contains("no-simulation")};
  if (options.contains("max-ulps")) how.most_ulps = number_of(options, "max-ulps", 0.0, 0, 1e30);
  std::vector<device::Comparison> all;
  if (files.empty()) {
    Request request = read_request(options);
    request.launch = launch;
    all.push_back(compare_with_gpu(request, read_gpu_options(options), how, [&](Record& record) {
      record.options = options_to_keep(options, launch);
      if (options.contains("record")) write_record(text_of(options, "record"), record);
    }));
  }
  for (const fs::path& file : files) {
    const Record record = device::read_record(file);
    try {
      all.push_back(compare_with_record(recorded_request(options, launch, file, record), record, how));
    } catch (const InputError& error) {
      throw InputError(file.string() + ": " + error.what());
    }
    all.back().file = file.string();
  }
  Report report = report_comparisons(all);
  if (options.contains("fit")) add_fit(device::fit_device(all, text_of(options, "fit")), report);
  return report;
}

void compare_command(const po::variables_map& options, Report& report) {
  with_threads(read_threads(options), [&] { report = compare(options); });
}

const Registration kCompare(
    {"compare", "[LAUNCH]", "hold the simulator against a HIP device, or against its recorded runs",
     "gfxsim compare --target gfx942 --type f16 -m 512 -n 512 -k 512 --record run.json", add_compare_options,
     compare_command, true});

}  // namespace
}  // namespace gfxsim::cli
