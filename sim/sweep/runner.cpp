#include "sim/sweep/runner.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <future>

#include "sim/support/digest.h"
#include "sim/support/file_use.h"
#include "sim/support/host_limits.h"
#include "sim/support/installation.h"
#include "sim/sweep/building.h"
#include "sim/sweep/coverage.h"
#include "sim/sweep/journal.h"

namespace gfxsim::sweep {
namespace {

/// Past this many products, a problem is validated on a sample of its workgroups.
constexpr f64 kMostProducts = 0x1p31;
constexpr const char* kSampledWorkgroups = "8";
constexpr i64 kShortestSum = 16;

std::string settings_of(const RunOptions& options) {
  return fmt::format("{} {} {} {} {}", GFXSIM_VERSION, options.stages.settings, options.workgroups,
                     options.max_instructions.value_or(0), options.exact_numerics);
}

std::string digest_of_program() {
  const FilesRead files;
  read_file(installation().code_file);
  return files.digest();
}

/// `command` is the name and any options of its own.
std::vector<std::string> command_for(const Request& request, const std::vector<std::string>& command) {
  std::vector<std::string> words = {command.front()};
  const auto add = [&](const std::string& option, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {option, value});
  };
  if (!request.launch.empty()) words.push_back(request.launch);
  add("--kernel", request.kernel);
  add("--target", request.target ? request.target->text() : "");
  for (const auto& [option, size] : {std::pair("-m", request.m), {"-n", request.n}, {"-k", request.k}})
    add(option, request.default_size ? "" : std::to_string(size));
  // Awkward problems vary a scalar unless it is given.
  add("--alpha", request.default_size && request.given_alpha && request.alpha == 1.0 ? "1" : "");
  add("--beta", request.default_size && request.given_beta && request.beta == 0.0 ? "0" : "");
  for (const auto& [key, value] : problem_options(request))
    words.push_back(fmt::format("--{}={}", key, value));
  for (const auto& [name, value] : request.settings) add("--set", name + "=" + value);
  add("--workgroups", request.workgroups);
  add("--max-instructions", request.max_instructions ? std::to_string(*request.max_instructions) : "");
  add("--numerics", request.exact_numerics ? "exact" : "");
  words.insert(words.end(), command.begin() + 1, command.end());
  return words;
}

bool is_large(const Request& request) {
  // Filling and comparing an element of D costs as much as some dozens of products.
  return static_cast<f64>(request.m) * static_cast<f64>(request.n) *
             static_cast<f64>(std::max<i64>(request.k, 64)) * static_cast<f64>(request.batch.value_or(1)) >
         kMostProducts;
}

bool has_smaller_output(const Request& part, const Request& whole) {
  return std::tie(part.m, part.n, part.batch) != std::tie(whole.m, whole.n, whole.batch);
}

bool is_smaller(const Request& part, const Request& whole) {
  return has_smaller_output(part, whole) || part.k != whole.k;
}

std::string reduction(const Request& whole, const Request& validated) {
  std::vector<std::string> parts;
  if (is_smaller(validated, whole)) parts.push_back("at " + describe_problem(validated));
  if (const std::string& chosen = validated.workgroups; !chosen.empty()) {
    const bool is_count = chosen.find_first_not_of("0123456789") == std::string::npos;
    parts.push_back(is_count ? fmt::format("on up to {} workgroups", chosen) : "on the workgroups " + chosen);
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

class CaseRun {
 public:
  /// `program` is the digest of gfxsim itself.
  CaseRun(const Case& planned, const RunOptions& options, const std::string& program)
      : planned_(planned), options_(options), program_(program), result_(describe_case(planned)) {}

  /// Also says whether it came from the journal.
  std::pair<Result, bool> run() {
    if (planned_.status != CaseStatus::planned) return {result_, false};
    try {
      if (!options_.dry_run) {
        if (const Result* earlier = execute()) return {*earlier, true};
      } else if (planned_.prepare && planned_.only_loads) {
        require_fitting_launch(planned_.prepare(planned_.request).timed);
      } else if (!planned_.prepare || !planned_.request.launch.empty()) {
        require_fitting_launch(with_default_problem(planned_.request));
      }
    } catch (const Unusable& reason) {
      end(CaseStatus::rejected, reason.what());
      result_.unusable = true;
    } catch (const Rejection& reason) {
      end(CaseStatus::rejected, reason.what());
    } catch (const NotApplicable& reason) {
      end(CaseStatus::skip, reason.what());
    } catch (const WrongTarget& reason) {
      end(CaseStatus::skip, reason.what());
    } catch (const std::bad_alloc&) {
      end(CaseStatus::fail, lack_of_memory());
    } catch (const std::exception& error) {
      end(CaseStatus::fail, error.what());
    }
    return {result_, false};
  }

 private:
  void end(CaseStatus status, const std::string& why) {
    result_.status = status;
    result_.message = why;
  }

  /// On the first line, which is all that a table shows.
  void remark(const std::string& text) {
    result_.message.insert(std::min(result_.message.find('\n'), result_.message.size()), "; " + text);
  }

  bool passes() const { return result_.status == CaseStatus::pass; }

  const Result* execute() {
    const FilesRead files;
    choose_runs();
    if (validated_.default_size) build_awkward_problems(validated_);
    const std::string key = key_with(files.digest());
    if (const Result* earlier = options_.journal != nullptr ? options_.journal->find(key) : nullptr)
      return earlier;
    validate();
    if (!planned_.reason.empty()) remark(planned_.reason);
    if (passes() && options_.stages.time) predict(whole_);
    if (result_.timing && !result_.is_validated()) remark("it has no rank, since nothing validates it");
    if (options_.journal != nullptr) options_.journal->add(key, result_);
    return nullptr;
  }

  void choose_runs() {
    const Runs runs =
        planned_.prepare ? planned_.prepare(planned_.request) : Runs{with_default_problem(planned_.request)};
    whole_ = runs.timed;
    validated_ = runs.validated.value_or(whole_);
    if (!planned_.problem.empty())
      std::tie(result_.m, result_.n, result_.k, result_.batch) =
          std::tuple(whole_.m, whole_.n, whole_.k, whole_.batch.value_or(1));
    built_ = build(whole_, is_candidate());
    // Validating other code would say nothing of the code that is ranked.
    if (is_smaller(validated_, whole_) && !runs_same_code(validated_)) validated_ = whole_;
    validated_.max_instructions = options_.max_instructions;
    validated_.exact_numerics = options_.exact_numerics;
    if (!built_.has_tile_map || options_.workgroups == "all") return;
    if (is_large(validated_) && validated_.workgroups.empty()) validated_.workgroups = kSampledWorkgroups;
    if (!options_.workgroups.empty()) validated_.workgroups = options_.workgroups;
    if (!validated_.workgroups.empty()) validated_.default_size = false;
  }

  bool is_candidate() const { return !planned_.params.empty(); }
  bool runs_same_code(const Request& request) const {
    return build(request, is_candidate()).has_code_of(built_);
  }

  std::string key_with(const std::string& files) const {
    std::vector<std::string> parts = {program_, settings_of(options_), result_.id(), planned_.reason, files};
    for (const auto& [name, value] : planned_.tags) parts.push_back(name + "=" + value);
    for (Request request : {whole_, validated_}) {
      // What the launch file holds counts, and not where it lies, which may be a temporary folder.
      request.launch.clear();
      std::ranges::move(command_for(request, options_.stages.command), std::back_inserter(parts));
    }
    return digest_of_parts({parts.begin(), parts.end()});
  }

  void validate() {
    const std::string reduced = reduction(whole_, validated_);
    const Coverage coverage = reduced.empty() ? Coverage{Coverage::Answer::covered} : coverage_of(whole_);
    if (coverage.answer == Coverage::Answer::gap) {
      result_.command = command_for(whole_, options_.stages.command);
      return end(CaseStatus::fail, coverage.message);
    }
    result_.command = command_for(validated_, options_.stages.command);
    options_.stages.validate(validated_, result_);
    if (reduced.empty()) return;
    remark("validated " + reduced);
    if (result_.validation) result_.validation->reduced = reduced;
    const bool saw_all_of_d = validated_.workgroups.empty() && !has_smaller_output(validated_, whole_);
    if (passes() && result_.is_validated() && coverage.answer == Coverage::Answer::unknown && !saw_all_of_d)
      validate_whole_output();
  }

  /// Without a map of the tiles, only a run of the whole grid shows that it covers D. A short sum will do.
  void validate_whole_output() {
    Request wide = validated_;
    wide.k = shortest_sum();
    std::tie(wide.m, wide.n, wide.batch) = std::tie(whole_.m, whole_.n, whole_.batch);
    wide.workgroups.clear();
    const Result ran = run_unchecked(wide);
    if (ran.status == CaseStatus::pass) return;
    end(CaseStatus::fail, ran.message);
    remark(fmt::format("its whole grid ran at {}, to show that it covers D", describe_problem(wide)));
    result_.validation = ran.validation;
    result_.command = command_for(wide, {"run"});
  }

  /// A kernel may count on a multiple of k that its launch file does not require, so each is tried.
  i64 shortest_sum() const {
    Request trial = validated_;
    for (trial.k = kShortestSum; trial.k < validated_.k; trial.k *= 4) {
      if (run_unchecked(trial).status == CaseStatus::pass) return trial.k;
    }
    return validated_.k;
  }

  Result run_unchecked(const Request& request) const {
    Result ran;
    try {
      if (!runs_same_code(request)) return {.message = "the code differs from that of the whole problem"};
      options_.stages.validate_unchecked(request, ran);
    } catch (const std::runtime_error& error) {
      ran.message = error.what();
    }
    return ran;
  }

  void predict(const Request& request) {
    try {
      result_.timing = options_.stages.time(request);
    } catch (const std::exception& error) {
      remark(fmt::format("it has no predicted time: {}", error.what()));
    }
  }

  const Case& planned_;
  const RunOptions& options_;
  const std::string& program_;
  Result result_;
  Request whole_;
  Request validated_;
  Built built_;
};

}  // namespace

std::string digest_of(const Plan& plan, const RunOptions& options) {
  std::vector<std::string> parts = {settings_of(options), plan.strict ? "strict" : ""};
  for (const Case& each : plan.cases) {
    parts.push_back(describe_case(each).id());
    parts.emplace_back(name_of(each.status));
  }
  return digest_of_parts({parts.begin(), parts.end()});
}

Ran run_cases(const Plan& plan, const RunOptions& options) {
  std::vector<u64> own;
  int unsettled = 0;
  for (u64 index = 0; index < plan.cases.size(); ++index) {
    if (!options.shard.holds(index)) continue;
    own.push_back(index);
    if (plan.cases[index].status == CaseStatus::planned) ++unsettled;
  }
  Ran ran{std::vector<Result>(own.size())};
  const FrozenSources frozen;
  const std::string program = options.journal != nullptr ? digest_of_program() : "";
  std::atomic<u64> next = 0;
  std::mutex mutex;
  u64 done = 0;
  u64 failed = 0;
  const auto work = [&] {
    for (u64 place = next++; place < own.size(); place = next++) {
      auto [result, resumed] = CaseRun(plan.cases[own[place]], options, program).run();
      result.index = own[place];
      const std::scoped_lock lock(mutex);
      ran.resumed += resumed ? 1 : 0;
      failed += result.status == CaseStatus::fail ? 1 : 0;
      ran.cases[place] = std::move(result);
      if (options.on_progress) options.on_progress(++done, failed, own.size());
    }
  };
  // Workers wait for compilers, which TBB's own threads must not. Few cases share out the threads.
  const int threads = tbb::this_task_arena::max_concurrency();
  const int count = std::clamp(unsettled, 1, threads);
  const auto work_in_share = [&] { tbb::task_arena(threads / count).execute(work); };
  std::vector<std::future<void>> others;
  others.reserve(count);
  for (int worker = 1; worker < count; ++worker)
    others.push_back(std::async(std::launch::async, work_in_share));
  work_in_share();
  for (std::future<void>& other : others) other.get();
  return ran;
}

}  // namespace gfxsim::sweep
