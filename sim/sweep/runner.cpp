#include "sim/sweep/runner.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <future>

#include "sim/code/host_limits.h"
#include "sim/launch/problem.h"
#include "sim/sweep/journal.h"

namespace gfxsim::sweep {
namespace {

/// Past this many products, a problem is validated on a sample of its workgroups.
constexpr f64 kMostProducts = 0x1p31;
constexpr const char* kSampledWorkgroups = "8";

class Digest {
 public:
  void add(std::string_view part) {
    hash_.update(std::to_string(part.size()) + ":");
    hash_.update(llvm::StringRef(part));
  }
  std::string text() { return llvm::toHex(hash_.final<16>(), true); }

 private:
  llvm::BLAKE3 hash_;
};

std::string settings_of(const RunOptions& options) {
  return fmt::format("{} {} {} {} {}", GFXSIM_VERSION, options.stages.settings, options.workgroups,
                     options.max_instructions.value_or(0), options.exact_numerics);
}

std::vector<std::string> command_for(const Request& request) {
  std::vector<std::string> words = {"run"};
  const auto add = [&](const std::string& option, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {option, value});
  };
  if (!request.launch.empty()) words.push_back(request.launch);
  add("--kernel", request.kernel);
  add("--target", request.target ? request.target->text() : "");
  for (const auto& [option, size] : {std::pair("-m", request.m), {"-n", request.n}, {"-k", request.k}})
    add(option, std::to_string(size));
  for (const auto& [key, value] : problem_options(request))
    words.push_back(fmt::format("--{}={}", key, value));
  for (const auto& [name, value] : request.settings) add("--set", name + "=" + value);
  add("--workgroups", request.workgroups);
  add("--max-instructions", request.max_instructions ? std::to_string(*request.max_instructions) : "");
  add("--numerics", request.exact_numerics ? "exact" : "");
  return words;
}

bool is_large(const Request& request) {
  // Filling and comparing an element of D costs as much as some dozens of products.
  return static_cast<f64>(request.m) * static_cast<f64>(request.n) *
             static_cast<f64>(std::max<i64>(request.k, 64)) * static_cast<f64>(request.batch.value_or(1)) >
         kMostProducts;
}

std::string reduction(const Request& whole, const Request& validated) {
  std::vector<std::string> parts;
  if (std::tie(whole.m, whole.n, whole.k, whole.batch) !=
      std::tie(validated.m, validated.n, validated.k, validated.batch))
    parts.push_back("at " + describe_problem(validated));
  if (const std::string& chosen = validated.workgroups; !chosen.empty()) {
    const bool is_count = chosen.find_first_not_of("0123456789") == std::string::npos;
    parts.push_back(is_count ? fmt::format("on up to {} workgroups", chosen) : "on the workgroups " + chosen);
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

/// What the launch file or the target refuses is a rejection, as opposed to code that does not build.
template <class Step>
auto rejecting(Step step) {
  try {
    return step();
  } catch (const WrongTarget&) {
    throw;
  } catch (const InputError& error) {
    throw Rejection(error.what());
  }
}

void reject_excess_lds(const SelectedLaunch& launch, const Scope& scope) {
  const auto dynamic = launch.file.find("lds");
  const i64 bytes = launch.kernel.kernel->descriptor.lds_bytes +
                    (dynamic ? scope.value_within(*dynamic, 0, kLargestSize) : 0);
  const isa::Target& target = launch.kernel.target();
  if (bytes > target.lds_bytes)
    throw Rejection(
        fmt::format("it needs {} bytes of LDS, and {} has {}", bytes, target.name, target.lds_bytes));
}

class CaseRun {
 public:
  CaseRun(const Case& planned, const RunOptions& options)
      : planned_(planned), options_(options), result_(describe_case(planned)) {}

  /// Also says whether it came from the journal.
  std::pair<Result, bool> run() {
    if (planned_.status != CaseStatus::planned) return {result_, false};
    try {
      if (!options_.dry_run) {
        if (const Result* earlier = execute()) return {*earlier, true};
      } else if (!planned_.prepare || !planned_.request.launch.empty()) {
        rejecting([&] { select(planned_.request, Loading::none); });
      }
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

  const Result* execute() {
    Runs runs = planned_.prepare ? planned_.prepare(planned_.request) : Runs{planned_.request};
    Request validated = runs.validated.value_or(runs.timed);
    validated.max_instructions = options_.max_instructions;
    validated.exact_numerics = options_.exact_numerics;
    key_.add(settings_of(options_));
    key_.add(result_.id());
    if (runs.validated) build(runs.timed);
    if (build(validated) && options_.workgroups != "all") {
      if (is_large(validated) && validated.workgroups.empty()) validated.workgroups = kSampledWorkgroups;
      if (!options_.workgroups.empty()) validated.workgroups = options_.workgroups;
    }
    const std::string key = key_.text();
    if (const Result* earlier = options_.journal != nullptr ? options_.journal->find(key) : nullptr)
      return earlier;

    result_.command = command_for(validated);
    options_.stages.validate(validated, result_);
    if (const std::string reduced = reduction(planned_.request, validated); !reduced.empty()) {
      remark("validated " + reduced);
      if (result_.validation) result_.validation->reduced = reduced;
    }
    if (!planned_.reason.empty()) remark(planned_.reason);
    if (result_.status == CaseStatus::pass && options_.stages.time) predict(runs.timed);
    if (options_.journal != nullptr) options_.journal->add(key, result_);
    return nullptr;
  }

  /// Compiles, sees that the request can be launched, and adds it to the key. Says whether part of its grid
  /// can be run.
  bool build(const Request& request) {
    rejecting([&] { select(request, Loading::none); });
    Selection selection = select(request);
    DeviceMemory memory;
    rejecting([&] { const Problem problem(selection, request, memory); });
    key_.add(describe_problem(request));
    for (const auto& [name, value] : request.settings) key_.add(name + "=" + value);
    key_.add(read_file(selection.file.root().file()));
    bool has_tile_map = false;
    for (const SelectedLaunch& launch : selection.launches) {
      reject_excess_lds(launch, selection.scope);
      key_.add(launch.kernel.object->bytes());
      has_tile_map = has_tile_map || launch.file.find("tile");
    }
    return has_tile_map && selection.gemm;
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
  Result result_;
  Digest key_;
};

}  // namespace

std::string digest_of(const Plan& plan, const RunOptions& options) {
  Digest digest;
  digest.add(settings_of(options));
  digest.add(plan.strict ? "strict" : "");
  for (const Case& each : plan.cases) {
    digest.add(describe_case(each).id());
    digest.add(name_of(each.status));
  }
  return digest.text();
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
  std::atomic<u64> next = 0;
  std::mutex mutex;
  u64 done = 0;
  u64 failed = 0;
  const auto work = [&] {
    for (u64 place = next++; place < own.size(); place = next++) {
      auto [result, resumed] = CaseRun(plan.cases[own[place]], options).run();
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
