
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
  add("runtime", text("FILE|stand-in"),
      "load this libamdhip64 instead of the system's; with stand-in, the simulator plays the GPU");
  add("gpu", number("N"), "use the GPU with this number (default: 0)");
  add("warmup", number("N"), "run the kernel N times before timing it (default: 3)");
  add("repeats", number("N"), "time N runs (default: 11)");
  add("cache", text("warm|cold"), "with cold, empty the GPU's caches before each run (default: warm)");
  add("timeout", number("SECONDS"), "report a hang if a run on the GPU takes longer (default: 60)");
  add("max-ulps", number("N"),
      "fail if the simulator and the GPU differ by more than N units in the last place");
  add("no-simulation", "skip the simulator, and compare only the GPU's result with Eigen's");
  add("record", output_file(), "save the GPU's results and times in this file");
  add("recorded", texts("FILE|DIR"),
      "compare with saved records, or a .csv table of times, instead of a GPU");
  add("device", text("NAME|FILE"), "predict times for this device (default: the one most like the GPU)");
  add("fit", output_file(), "fit the device to the measured times, and write it to this file");
  add("root", text("DIR"), "look for the code objects of a .csv table in this folder");
  add("cross-validate", number("FOLDS"),
      "predict each kernel of a .csv table from a fit to the other kernels");
  add("html", output_file(), "write a page that plots a .csv table's times against the predictions");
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
    throw InputError("--cache " + cache + ": it must be warm or cold");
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
    {"compare", "[LAUNCH]", "compare the simulator with a real GPU, or with runs recorded on one",
     "gfxsim compare --target gfx942 --type f16 -m 512 -n 512 -k 512 --record run.json", add_compare_options,
     compare_command, true});

}  // namespace
}  // namespace gfxsim::cli
