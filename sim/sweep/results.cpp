#include "sim/sweep/results.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "sim/support/errors.h"
#include "sim/timing/interval.h"

namespace gfxsim::sweep {
namespace {

std::string regression_of(const Result& now, const Result& before, bool timed, f64 percent) {
  if (before.status != CaseStatus::pass) return "";
  if (now.status != CaseStatus::pass) return "it passed in the baseline";
  if (before.is_validated() && !now.is_validated()) return "it was validated in the baseline";
  if (!timed || !before.timing) return "";
  if (!now.timing) return "it had a predicted time in the baseline";
  // Two models differ by as much as an uncalibrated one errs.
  if (!before.timing->interval_us) percent = std::max(percent, (timing::kUnmeasuredErrors.high - 1) * 100);
  if (now.timing->device != before.timing->device ||
      now.timing->us <= before.timing->us * (1 + percent / 100))
    return "";
  return fmt::format("it is {:.1f}% slower than in the baseline: {:.4g} us against {:.4g}",
                     (now.timing->us / before.timing->us - 1) * 100, now.timing->us, before.timing->us);
}

}  // namespace

std::string Result::candidate() const {
  std::string text = kernel;
  for (const auto& [name, value] : params) text += fmt::format(" {}={}", name, value);
  return text;
}

std::string Result::id() const {
  Result sorted{.kernel = kernel, .params = params};
  std::ranges::sort(sorted.params);
  return fmt::format("{} | {} | {}", target, problem, sorted.candidate());
}

f64 Result::tflops() const {
  if (!timing || timing->us <= 0) return 0;
  return 2e-6 * static_cast<f64>(m) * static_cast<f64>(n) * static_cast<f64>(k) * static_cast<f64>(batch) /
         timing->us;
}

std::string Result::rank_text() const {
  return rank == 0 ? "" : tied_rank == 0 ? std::to_string(rank) : fmt::format("{}=", tied_rank);
}

u64 Results::count(CaseStatus status) const { return std::ranges::count(cases, status, &Result::status); }

std::string_view name_of(CaseStatus status) {
  constexpr auto kNames = std::to_array<std::string_view>({"pass", "fail", "rejected", "skip", "planned"});
  return kNames[static_cast<u32>(status)];
}

std::vector<std::vector<const Result*>> contests(const Results& results) {
  std::vector<std::vector<const Result*>> groups;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (const Result& each : results.cases) {
    const auto [place, is_new] = places.try_emplace({each.target, each.problem}, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(&each);
  }
  for (auto& group : groups) {
    std::ranges::sort(group, {}, [](const Result* each) {
      return std::tuple(each->status, !each->can_rank(), !each->timing, each->timing ? each->timing->us : 0,
                        each->index);
    });
  }
  return groups;
}

void rank(Results& results) {
  for (const auto& group : contests(results)) {
    u64 place = 0;
    Result* leader = nullptr;
    for (const Result* member : group) {
      Result& each = results.cases[member - results.cases.data()];
      each.rank = each.can_rank() ? ++place : 0;
      each.tied_rank = 0;
      if (each.rank == 0) continue;
      if (leader != nullptr && each.timing->us < leader->timing->us * (1 + timing::kTieMargin)) {
        each.tied_rank = leader->tied_rank = leader->rank;
      } else {
        leader = &each;
      }
    }
  }
}

const Result* find_unusable_kernel(const Results& results) {
  const auto kernel_of = [](const Result* each) {
    return each->tags.contains(kLaunchTag) ? each->tags.at(kLaunchTag) : "";
  };
  for (const auto& group : contests(results)) {
    std::set<std::string> ran;
    for (const Result* each : group) {
      if (each->status == CaseStatus::pass || each->status == CaseStatus::fail) ran.insert(kernel_of(each));
    }
    for (const Result* each : group) {
      if (each->unusable && !each->known_failure && !ran.contains(kernel_of(each))) return each;
    }
  }
  return nullptr;
}

void compare_with_baseline(Results& results, const Results& baseline, f64 percent) {
  std::unordered_map<std::string, const Result*> earlier;
  for (const Result& each : baseline.cases) earlier[each.id()] = &each;
  u64 compared = 0;
  u64 other_device = 0;
  u64 other_model = 0;
  for (Result& each : results.cases) {
    const auto before = earlier.find(each.id());
    if (before == earlier.end()) continue;
    ++compared;
    const auto& timing = before->second->timing;
    if (timing && each.timing && timing->device != each.timing->device) ++other_device;
    if (timing && each.timing && !timing->interval_us) ++other_model;
    each.regression = regression_of(each, *before->second, results.timed, percent);
    each.known_failure = before->second->status == CaseStatus::fail
                             ? each.status == CaseStatus::fail || each.unusable
                             : before->second->unusable && each.unusable;
  }
  results.baseline_notes.push_back(fmt::format(
      "{} cases were compared with the baseline; {} are new, and {} of the baseline's are not here", compared,
      results.cases.size() - compared, earlier.size() - compared));
  if (other_model != 0)
    results.baseline_notes.push_back(
        fmt::format("{} of the baseline's times are from an older model, so only a large slowdown counts; "
                    "save a new baseline",
                    other_model));
  if (other_device != 0)
    results.baseline_notes.push_back(
        fmt::format("{} times were not compared: the baseline's are for another device", other_device));
}

Results merge(std::vector<std::pair<std::string, Results>> shards) {
  const auto& [first_file, first] = shards.front();
  std::map<u64, std::string> files;
  for (const auto& [file, each] : shards) {
    if (each.digest != first.digest || each.total != first.total)
      throw InputError("{}: it is of another sweep than {}, or was run with other options", file, first_file);
    if (each.shard.count != first.shard.count) {
      throw InputError("{}: it is one of {} shards, and {} one of {}", file, each.shard.count, first_file,
                       first.shard.count);
    }
    if (const auto [other, is_new] = files.try_emplace(each.shard.index, file); !is_new) {
      throw InputError("shard {}/{} is doubled: it is in {} and in {}", each.shard.index, each.shard.count,
                       other->second, file);
    }
  }
  std::vector<std::string> missing;
  for (u64 index = 1; index <= first.shard.count; ++index) {
    if (!files.contains(index)) missing.push_back(fmt::format("{}/{}", index, first.shard.count));
  }
  if (!missing.empty()) {
    throw InputError(fmt::runtime(missing.size() == 1 ? "shard {} is missing" : "shards {} are missing"),
                     fmt::join(missing, ", "));
  }

  Results whole = first;
  whole.shard = {};
  whole.cases.assign(first.total, {});
  for (auto& [file, each] : shards) {
    u64 next = each.shard.index - 1;
    for (Result& result : each.cases) {
      if (result.index != next || next >= whole.total) break;
      result.regression.clear();
      whole.cases[next] = std::move(result);
      next += each.shard.count;
    }
    if (next < whole.total) throw InputError("{}: case {} is missing from it", file, next);
  }
  rank(whole);
  return whole;
}

}  // namespace gfxsim::sweep
