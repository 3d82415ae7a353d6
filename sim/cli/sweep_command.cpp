#include <fmt/format.h>

#include <sstream>
#include <unordered_set>
#include <utility>

#include "sim/cli/option_values.h"
#include "sim/cli/progress_bar.h"
#include "sim/cli/sweep_stages.h"
#include "sim/code/compiler.h"
#include "sim/report/printable.h"
#include "sim/report/sweep_report.h"
#include "sim/sweep/formats.h"
#include "sim/sweep/journal.h"
#include "sim/sweep/results_json.h"
#include "sim/sweep/runner.h"
#include "sim/timing/device_names.h"

namespace gfxsim::cli {
namespace {

using namespace sweep;
using Words = std::vector<std::string>;

constexpr auto kOutputs =
    std::to_array<const char*>({"output", "csv", "junit", "html", "winners", "journal"});

std::string option_for(std::string_view key) { return fmt::format("{}{}", key.size() == 1 ? "-" : "", key); }

void add_sweep_options(po::options_description& options) {
  auto add = options.add_options();
  add("target", texts("T,..."), "replaces the file's targets");
  for (const std::string_view key : problem_keys())
    add(fmt::format("{}{}", key.size() == 1 ? "," : "", key).c_str(), texts("X,..."),
        key == "type" ? "these replace the file's values, and mean what they do for run" : "");
  add("set", texts("NAME=X,..."), "replaces the file's values of a parameter");
  add("dry-run", "only lists the cases and the rejections");
  add("check", "runs every check, as gfxsim check does");
  add("kinds", texts("LIST"), "runs only these checks");
  add("suppress", texts("WHAT"), "accepts findings, as for check");
  add("no-time", "validates, but does not predict or rank");
  add("device", texts("NAME,..."), "to predict for, in place of its target's default");
  add("strict", "exits 1 if any case fails");
  add("workgroups", text("LIST|COUNT|all"),
      "validates on these; by default on all, or on 8 of a large problem");
  add("max-instructions", text("N"), "more wave instructions than this in one case is a hang");
  add("numerics", text("fast|exact"), "as for run");
  add("code-objects", texts("PATH"), "Tensile's own kernels, in a file or folder, in place of our template");
  add("global-parameters", texts("NAME=VALUE ...")->multitoken(),
      "adds to a Tensile config's GlobalParameters");
  add("force", "runs Tensile solutions in spite of their conditions, and tune_gemm candidates that spill");
  add("baseline", text("OLD.json"), "exits 1 if a case no longer passes, or is slower");
  add("threshold", text("PERCENT"), "how much slower a case may be (5)");
  add("shard", text("I/N"), "runs the Ith of N parts, from 1");
  add("merge", "joins the JSON results of all shards, which stand in place of FILE");
  add("output", text("FILE"), "writes the JSON there");
  add("csv", text("FILE"), "")("junit", text("FILE"), "")("html", text("FILE"), "");
  add("winners", text("FILE"), "writes the best case of each problem, in tune_gemm's form or else as CSV");
  add("top", text("N"), "how many cases of each problem and status the table shows (10); 0 for all");
  add("journal", text("FILE"), "keeps results there as they come; by default in the cache, until the end");
  add("restart", "does not resume");
  add_threads_option(options);
}

Words split(const std::string& list) {
  Words items;
  std::istringstream stream(list + ",");
  for (std::string item; std::getline(stream, item, ',');) items.push_back(item);
  return items;
}

std::pair<std::string, std::string> split_at(char mark, const std::string& word, const char* form) {
  const auto place = word.find(mark);
  if (place == std::string::npos || place == 0)
    throw std::invalid_argument(fmt::format("it must have the form {}", form));
  return {word.substr(0, place), word.substr(place + 1)};
}

class Sweep {
 public:
  explicit Sweep(const po::variables_map& options) : options_(options) {
    read("words", [&](Word word) { files_.push_back(word); });
    read_overrides();
    read_run_options();
    read("top", [&](Word word) { top_ = parse_integer(word, 0, kLargestSize); });
    read("threshold", [&](Word word) {
      percent_ = parse_real(word.ends_with('%') ? word.substr(0, word.size() - 1) : word);
      if (percent_ < 0) throw std::invalid_argument("it must not be negative");
    });
    read("baseline", [&](Word word) { baseline_ = read_results(word); });
    if (files_.empty() || (files_.size() > 1 && !given("merge")))
      throw InputError(
          "name one sweep file, or with --merge the results of all shards; see gfxsim sweep --help");
    for (const char* output : kOutputs) {
      read(output, [&](Word word) {
        std::error_code ignored;
        if (fs::is_directory(word, ignored)) throw std::invalid_argument("it is a folder");
        for (const std::string& input : files_) {
          if (fs::equivalent(word, input, ignored))
            throw std::invalid_argument("it would overwrite the input");
        }
      });
    }
  }

  Report run() {
    Results results = given("merge") ? merge_shards() : run_file();
    if (baseline_ && !results.dry_run) compare_with_baseline(results, *baseline_, percent_);
    Report report = report_sweep(results, top_.value_or(results.dry_run ? 0 : 10));
    read("output", [&](Word file) { write_file(file, report.json() + '\n'); });
    read("csv", [&](Word file) { write_file(file, sweep_csv(results)); });
    read("junit", [&](Word file) { write_file(file, sweep_junit(results)); });
    read("html", [&](Word file) { write_file(file, sweep_page(results, report)); });
    if (!results.dry_run) read("winners", [&](Word file) { write_file(file, winners(results)); });
    if (journal_ && !given("journal")) report.once_delivered = [journal = journal_] { journal->remove(); };
    if (const std::string failure = journal_ && given("journal") ? journal_->failure() : "";
        !failure.empty()) {
      report.status = Status::error;
      report.message += ", but the journal lacks some; " + failure;
    }
    if (resumed_ != 0) {
      report.text += fmt::format("note: resumed; {} cases were done before\n", resumed_);
      report.details["resumed"] = resumed_;
    }
    return report;
  }

 private:
  using Word = const std::string&;

  bool given(const char* name) const { return options_.contains(name); }

  void read(const std::string& name, const std::function<void(Word)>& take) const {
    read_option(options_, name, take);
  }

  void read_lists(const std::string& name, const std::function<void(Word)>& take) const {
    read(name, [&](Word list) { std::ranges::for_each(split(list), take); });
  }

  void read_overrides() {
    read_lists("target", [&](Word name) {
      target_names_.push_back(name);
      if (lower_case(name) != "all") return overrides_.targets.push_back(parse_modelled_target(name));
      for (const isa::Target& target : isa::all_targets()) overrides_.targets.push_back({target.name});
    });
    read_lists("device", [&](Word name) {
      const timing::Device device = timing::load_device(name);
      if (!devices_.try_emplace(device.target, device).second)
        throw std::invalid_argument("another device of " + device.target->name + " is given");
      if (!given("target")) overrides_.targets.push_back({device.target->name});
    });
    for (const std::string_view key : problem_keys()) {
      read_lists(option_for(key), [&](Word value) {
        Request trial;
        set_problem_key(trial, key, value);
        overrides_.problem[std::string(key)].push_back(value);
      });
    }
    read("set", [&](Word word) {
      const auto [name, values] = split_at('=', word, "NAME=VALUE");
      std::ranges::copy(split(values), std::back_inserter(overrides_.params[name]));
    });
    read("global-parameters", [&](Word word) {
      // The option takes all the words that follow it, which may include the file.
      if (files_.empty() && word.find('=') == std::string::npos) return files_.push_back(word);
      auto [name, value] = split_at('=', word, "NAME=VALUE");
      std::erase_if(value, [](char letter) { return letter == '\'' || letter == '"'; });
      overrides_.global_parameters[name] = value;
    });
    read("code-objects", [&](Word path) { overrides_.code_objects.emplace_back(path); });
    read("workgroups", [&](Word word) {
      run_.workgroups = overrides_.workgroups = lower_case(word);
      for (Word item : run_.workgroups == "all" ? Words{} : split(run_.workgroups)) {
        if (item != "first" && item != "last") parse_integer(item, 0, kLargestSize);
      }
    });
    overrides_.force = given("force");
  }

  void read_run_options() {
    run_.dry_run = given("dry-run");
    read("max-instructions",
         [&](Word word) { run_.max_instructions = parse_integer(word, 1, std::numeric_limits<i64>::max()); });
    read("numerics", [&](Word word) {
      run_.exact_numerics = lower_case(word) == "exact";
      if (!run_.exact_numerics && lower_case(word) != "fast")
        throw std::invalid_argument("it is fast or exact");
    });
    read("shard", [&](Word word) {
      const auto [index, count] = split_at('/', word, "I/N");
      run_.shard.count = parse_integer(count, 1, kMostCases);
      run_.shard.index = parse_integer(index, 1, static_cast<i64>(run_.shard.count));
    });
  }

  Results run_file() {
    auto [format, plan] = read_plan(files_.front(), overrides_);
    plan.check = plan.check || given("check") || given("kinds") || given("suppress");
    plan.time = (plan.time || given("device")) && !given("no-time");
    plan.strict = plan.strict || given("strict");
    imply_devices(target_names_.empty() ? plan.target_names : target_names_);
    run_.stages = stages_for(plan, options_, devices_);
    note_devices(plan, devices_);
    Results results{.file = fs::path(files_.front()).filename().string(),
                    .format = std::string(format->name),
                    .digest = digest_of(plan, run_),
                    .total = plan.cases.size(),
                    .shard = run_.shard,
                    .strict = plan.strict,
                    .timed = plan.time,
                    .dry_run = run_.dry_run,
                    .remarks = plan.remarks};
    require_common_case(plan.cases, [](const Case& each) { return describe_case(each).id(); });
    if (!run_.dry_run) open_journal(results);

    ProgressBar bar;
    run_.on_progress = [&](u64 done, u64 failed, u64 total) {
      if (journal_ && !given("journal")) warn_of_journal(journal_->failure());
      bar.update(
          fmt::format("{} of {} cases{}", done, total, failed == 0 ? "" : fmt::format(", {} failed", failed)),
          done, total);
    };
    Ran ran;
    with_threads(options_, [&ran, &cases = plan, this] { ran = run_cases(cases, run_); });
    results.cases = std::move(ran.cases);
    resumed_ = ran.resumed;
    rank(results);
    return results;
  }

  /// A product among the targets is their device, unless `--device` gives one.
  void imply_devices(const Words& target_names) {
    Devices implied;
    for (const std::string& name : target_names) {
      const timing::Device* device = timing::find_product(name);
      if (device == nullptr || devices_.contains(device->target)) continue;
      const timing::Device& first = implied.try_emplace(device->target, *device).first->second;
      if (first.name != device->name)
        throw InputError(
            fmt::format("the targets {} and {} are both {}, and a sweep has one device for a target",
                        first.name, device->name, device->target->name));
    }
    devices_.merge(implied);
  }

  void open_journal(const Results& results) {
    const auto open = [&](const fs::path& path) {
      journal_ = std::make_shared<Journal>(path);
      if (given("restart")) journal_->clear();
      run_.journal = journal_.get();
    };
    if (given("journal")) return open(text_of(options_, "journal"));
    const auto folder = cache_folder();
    if (!folder) return;
    const fs::path path = *folder / fmt::format("sweep-{}-{}-of-{}.journal", results.digest,
                                                results.shard.index, results.shard.count);
    // Like any damaged entry of the cache, it is made anew.
    for (const bool is_last_try : {false, true}) {
      try {
        return open(path);
      } catch (const InputError& error) {
        std::error_code ignored;
        fs::remove(path, ignored);
        if (is_last_try) warn_of_journal(error.what());
      }
    }
  }

  void warn_of_journal(const std::string& failure) {
    if (!failure.empty() && !std::exchange(warned_, true))
      fmt::print(stderr, "warning: this sweep cannot be resumed; give --journal FILE: {}\n",
                 printable(failure));
  }

  Results merge_shards() const {
    for (const auto& entry : options_) {
      const auto fits = [&](const char* name) { return entry.first == name; };
      if (std::ranges::none_of(std::array{"words", "merge", "json", "top", "baseline", "threshold", "strict",
                                          "output", "csv", "junit", "html", "winners"},
                               fits))
        throw InputError(fmt::format("{}{} does not go with --merge, which runs nothing",
                                     entry.first.starts_with('-') ? "" : "--", entry.first));
    }
    std::vector<std::pair<std::string, Results>> shards;
    shards.reserve(files_.size());
    for (const std::string& file : files_) shards.emplace_back(file, read_results(file));
    Results results = merge(std::move(shards));
    results.strict = results.strict || given("strict");
    require_common_case(results.cases, std::mem_fn(&Result::id));
    return results;
  }

  /// A baseline that has none of the cases would let anything through.
  template <class Cases, class Id>
  void require_common_case(const Cases& cases, Id id) const {
    if (!baseline_) return;
    std::unordered_set<std::string> ids;
    for (const Result& each : baseline_->cases) ids.insert(each.id());
    if (std::ranges::none_of(cases, [&](const auto& each) { return ids.contains(id(each)); }))
      throw InputError(text_of(options_, "baseline") + ": it has no case in common with this sweep");
  }

  static std::string winners(Results results) {
    const Format* format = find_format(results.format);
    if (format != nullptr && format->write_winners != nullptr) return format->write_winners(results);
    std::erase_if(results.cases, [](const Result& each) { return each.rank != 1; });
    return sweep_csv(results);
  }

  const po::variables_map& options_;
  Words files_;
  Overrides overrides_;
  RunOptions run_;
  Words target_names_;
  Devices devices_;
  std::optional<u64> top_;
  f64 percent_ = 5;
  std::optional<Results> baseline_;
  std::shared_ptr<Journal> journal_;
  bool warned_ = false;
  u64 resumed_ = 0;
};

void sweep_command(const po::variables_map& options, Report& report) { report = Sweep(options).run(); }

const Registration kSweep({"sweep", "FILE", "validate and rank many kernels, parameters, sizes and targets",
                           "gfxsim sweep mfma --target gfx942 --set BM=128,256 -m 512,1024 --html sweep.html",
                           add_sweep_options, sweep_command, true});

}  // namespace
}  // namespace gfxsim::cli
