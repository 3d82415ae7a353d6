#include <fmt/format.h>

#include <unordered_set>
#include <utility>

#include "sim/cli/option_values.h"
#include "sim/cli/progress_bar.h"
#include "sim/cli/sweep_options.h"
#include "sim/cli/sweep_stages.h"
#include "sim/code/compiler.h"
#include "sim/report/printable.h"
#include "sim/report/sweep_report.h"
#include "sim/support/lists.h"
#include "sim/sweep/formats.h"
#include "sim/sweep/journal.h"
#include "sim/sweep/results_json.h"
#include "sim/sweep/runner.h"

namespace gfxsim::cli {
namespace {

using namespace sweep;

class Sweep {
 public:
  explicit Sweep(const po::variables_map& options) : options_(options), asked_(read_sweep_options(options)) {}

  Report run() {
    Results results = given("merge") ? merge_shards() : run_file();
    if (asked_.baseline && !results.dry_run) compare_with_baseline(results, *asked_.baseline, asked_.percent);
    Report report = report_sweep(results, asked_.top.value_or(results.dry_run ? 0 : 10));
    read_option(options_, "output", [&](Word file) { write_file(file, report.json() + '\n'); });
    read_option(options_, "csv", [&](Word file) { write_file(file, sweep_csv(results)); });
    read_option(options_, "junit", [&](Word file) { write_file(file, sweep_junit(results)); });
    read_option(options_, "html", [&](Word file) { write_file(file, sweep_page(results, report)); });
    if (!results.dry_run)
      read_option(options_, "winners", [&](Word file) { write_file(file, winners(results)); });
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

  Results run_file() {
    auto [format, plan] = read_plan(asked_.files.front(), asked_.overrides);
    plan.check = asked_.check.value_or(plan.check);
    plan.time = (plan.time || given("device")) && !given("no-time");
    plan.strict = plan.strict || given("strict");
    imply_devices(asked_.target_names.empty() ? plan.target_names : asked_.target_names);
    asked_.run.stages = stages_for(plan, options_, asked_.devices);
    note_devices(plan, asked_.devices);
    Results results{.file = fs::path(asked_.files.front()).filename().string(),
                    .format = std::string(format->name),
                    .digest = digest_of(plan, asked_.run),
                    .total = plan.cases.size(),
                    .shard = asked_.run.shard,
                    .strict = plan.strict,
                    .timed = plan.time,
                    .dry_run = asked_.run.dry_run,
                    .remarks = plan.remarks};
    require_common_case(plan.cases, [](const Case& each) { return describe_case(each).id(); });
    if (!asked_.run.dry_run) open_journal(results);

    ProgressBar bar;
    asked_.run.on_progress = [&](u64 done, u64 failed, u64 total) {
      if (journal_ && !given("journal")) warn_of_journal(journal_->failure());
      bar.update(
          fmt::format("{} of {} cases{}", done, total, failed == 0 ? "" : fmt::format(", {} failed", failed)),
          done, total);
    };
    Ran ran;
    with_threads(read_threads(options_), [&ran, &cases = plan, this] { ran = run_cases(cases, asked_.run); });
    results.cases = std::move(ran.cases);
    resumed_ = ran.resumed;
    rank(results);
    return results;
  }

  /// A product among the targets is their device, unless `--device` gives one.
  void imply_devices(const std::vector<std::string>& target_names) {
    Devices implied;
    for (const std::string& name : target_names) {
      const timing::Device* device = timing::find_product(name);
      if (device == nullptr || asked_.devices.contains(device->target)) continue;
      const timing::Device& first = implied.try_emplace(device->target, *device).first->second;
      if (first.name != device->name)
        throw InputError("the targets {} and {} are both {}, and a sweep has one device for a target",
                         first.name, device->name, device->target->name);
    }
    asked_.devices.merge(implied);
  }

  void open_journal(const Results& results) {
    const auto open = [&](const fs::path& path) {
      journal_ = std::make_shared<Journal>(path);
      if (given("restart")) journal_->clear();
      asked_.run.journal = journal_.get();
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
        throw InputError("{}{} does not go with --merge, which runs nothing",
                         entry.first.starts_with('-') ? "" : "--", entry.first);
    }
    Results results =
        merge(transformed(asked_.files, [](Word file) { return std::pair(file, read_results(file)); }));
    results.strict = results.strict || given("strict");
    require_common_case(results.cases, std::mem_fn(&Result::id));
    return results;
  }

  /// A baseline that has none of the cases would let anything through.
  template <class Cases, class Id>
  void require_common_case(const Cases& cases, Id id) const {
    if (!asked_.baseline) return;
    std::unordered_set<std::string> ids;
    for (const Result& each : asked_.baseline->cases) ids.insert(each.id());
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
  SweepOptions asked_;
  std::shared_ptr<Journal> journal_;
  bool warned_ = false;
  u64 resumed_ = 0;
};

void sweep_command(const po::variables_map& options, Report& report) { report = Sweep(options).run(); }

const Registration kSweep({"sweep", "FILE",
                           "validate and rank many kernels, sizes and targets, or validate a whole library",
                           "gfxsim sweep mfma --target gfx942 --set BM=128,256 -m 512,1024 --html sweep.html",
                           add_sweep_options, sweep_command, true});

}  // namespace
}  // namespace gfxsim::cli
