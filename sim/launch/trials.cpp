#include "sim/launch/trials.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <list>

#include "sim/launch/awkward_problems.h"
#include "sim/launch/setup.h"
#include "sim/launch/size_limits.h"

namespace gfxsim {
namespace {

/// A result that is rounded the wrong way is still right in every second element, by chance. So a smaller
/// problem is run with further seeds, until this many elements have been seen.
constexpr i64 kFewestElements = 32;

/// Another run, and why it is needed.
struct Trial {
  Request request;
  std::string reason;
};

bool is_operand(const std::pair<const std::string, fs::path>& load) {
  const std::string name = lower_case(load.first);
  return name == "a" || name == "b" || name == "scale_a" || name == "scale_b";
}

std::string scalar_text(std::complex<f64> value) {
  return value.imag() == 0 ? fmt::to_string(value.real()) : fmt::format("{},{}", value.real(), value.imag());
}

/// The options that turn `asked` into `other`.
std::string options_for(const Request& other, const Request& asked) {
  std::vector<std::string> words;
  if (asked.default_size && !other.default_size)
    words.push_back(fmt::format("-m {} -n {} -k {}", other.m, other.n, other.k));
  if (other.batch != asked.batch) words.push_back(fmt::format("--batch {}", *other.batch));
  for (const auto& [matrix, leading] : other.leading) {
    if (!asked.leading.contains(matrix)) words.push_back(fmt::format("--ld{} {}", matrix, leading));
  }
  if (other.alpha != asked.alpha) words.push_back("--alpha " + scalar_text(other.alpha));
  if (other.beta != asked.beta) words.push_back("--beta " + scalar_text(other.beta));
  for (const auto& [name, value] : other.settings) {
    if (!asked.settings.contains(name)) words.push_back(fmt::format("--set {}={}", name, value));
  }
  if (other.data != asked.data && other.data == ref::DataKind::integer) words.emplace_back("--data integer");
  if (other.seed != asked.seed) words.push_back(fmt::format("--seed {}", other.seed));
  if (other.exact_numerics != asked.exact_numerics) words.emplace_back("--numerics fast");
  if (other.loads.size() != asked.loads.size()) words.emplace_back("(and no --load of a or b)");
  return words.empty() ? "(IEEE sums)" : fmt::to_string(fmt::join(words, " "));
}

Request with_ieee_sums(Request request) {
  request.exact_numerics = false;
  request.for_device = false;
  request.data_version = ref::DataVersion::present;
  return request;
}

/// The runs of the same problem that show what this one could not.
std::vector<Trial> other_data(Setup& setup, const ref::Verdict& verdict) {
  const Request& request = setup.request();
  const ref::Gemm& gemm = *setup.problem().gemm();
  Request other = with_ieee_sums(request);
  if (std::ranges::any_of(request.loads, is_operand)) {
    if (!verdict.statistics.are_too_large()) return {};
    std::erase_if(other.loads, is_operand);
    other.data.reset();
    return {{other,
             "generated data, which was tried because the errors on the loaded data were unusually large"}};
  }
  if (gemm.matrix_cores || request.data_version != other.data_version ||
      (!request.data && setup.problem().data() == ref::DataKind::integer))
    return {{other, "IEEE sums, which were tried because the matrix cores' rounding could hide a fault"}};
  std::vector<Trial> trials;
  if (request.data || verdict.checked == 0 || gemm.alpha == 0.0 || gemm.k == 0) return trials;
  other.data = ref::DataKind::random;
  for (i64 seen = verdict.checked; seen < kFewestElements; seen += verdict.checked) {
    ++other.seed;
    trials.push_back({other, "another seed, which was tried because the problem has few elements"});
  }
  other.seed = request.seed;
  other.data = ref::DataKind::integer;
  if (ref::needs_integer_data(gemm))
    trials.push_back(
        {other, "integer data, which was tried because random data could hide one wrong product"});
  return trials;
}

class Trials {
 public:
  Trials(const Request& asked, const RunOptions& options, RunResult& result)
      : asked_(asked), options_(options), result_(result) {}

  void run() {
    if (asked_.target) result_.target = asked_.target->text();
    const Request& first = trials_.emplace_back(Trial{with_default_problem(asked_)}).request;
    const Selection selection = select(first);
    std::unique_ptr<Setup> setup = run_once(first, selection, options_, result_);
    std::vector<Request> awkward;
    if (result_.passed() && asked_.default_size) awkward = awkward_problems(*setup);
    std::vector<HugeStride> strides;
    if (result_.passed() && asked_.default_size && options_.tries_huge_strides && options_.check &&
        options_.check->wants(FindingKind::overflow))
      strides = huge_strides(*setup);
    std::vector<Trial> others = follow_ups(setup.get(), result_);
    keep(std::move(setup));
    const bool others_tell = run_other_data(std::move(others), selection);
    for (const Request& request : awkward) {
      if (result_.passed()) run_awkward(request, selection);
    }
    if (result_.passed() && !strides.empty()) {
      std::ranges::move(size_limits(strides, selection), std::back_inserter(result_.findings));
      result_.judge_findings(*options_.check);
    }
    if (reported_ && !result_.stop) reported_->problem().save(*asked_.save);
    if (result_.passed() && !others_tell) require_telling(result_);
  }

 private:
  static std::vector<Trial> follow_ups(Setup* setup, const RunResult& result) {
    return result.passed() && setup->problem().gemm() ? other_data(*setup, result.verdicts.front())
                                                      : std::vector<Trial>{};
  }

  /// Memory is held on to only for what is still to be saved.
  void keep(std::unique_ptr<Setup> setup) { reported_ = asked_.save ? std::move(setup) : nullptr; }

  /// Notes a further run. One that fails takes the report's place.
  void record(const Trial& trial, std::unique_ptr<Setup> setup, RunResult result) {
    result_.further_runs.push_back(options_for(trial.request, asked_));
    if (result.passed()) return;
    result.further_runs = std::move(result_.further_runs);
    result.failed_with = trial.reason;
    result.debug = std::move(result_.debug);
    result.captures = std::move(result_.captures);
    if (!result.checked) {
      result.checked = result_.checked;
      result.findings = std::move(result_.findings);
    }
    result_ = std::move(result);
    keep(std::move(setup));
  }

  /// Says whether one of the runs could have failed, on the user's data if there is any.
  bool run_other_data(std::vector<Trial> trials, const Selection& selection) {
    bool tells = false;
    for (Trial& each : trials) {
      if (!result_.passed()) break;
      const Trial& trial = trials_.emplace_back(std::move(each));
      RunResult result;
      std::unique_ptr<Setup> setup =
          run_once(trial.request, selection, {.on_progress = options_.on_progress}, result);
      tells |= result.passed() && result.verdicts.front().is_telling && trial.request.loads == asked_.loads;
      std::vector<Trial> others = follow_ups(setup.get(), result);
      record(trial, std::move(setup), std::move(result));
      tells |= run_other_data(std::move(others), selection);
    }
    return tells;
  }

  void run_awkward(const Request& request, const Selection& first) {
    // If a convention chose the problem, a refusal would be our own fault.
    const bool is_allowed = !first.awkward_problems.empty();
    const Trial& trial = trials_.emplace_back(
        Trial{with_ieee_sums(request),
              "an awkward problem, which was tried because no size was given" +
                  std::string(is_allowed ? "" : "; `require` can rule out what a kernel does not take")});
    RunResult result;
    std::optional<Selection> selection;
    std::unique_ptr<Setup> setup;
    try {
      selection = select(trial.request);
      if (is_allowed) selection->programs = first.programs;
      setup = run_once(trial.request, *selection,
                       {.check = options_.check, .on_progress = options_.on_progress}, result);
    } catch (const InputError&) {
      if (is_allowed) throw;
      return;  // the launch cannot take the problem, which only its cases or its files could tell
    } catch (const NotApplicable&) {
      return;
    }
    if (result.refused) return;
    std::vector<Trial> others = follow_ups(setup.get(), result);
    record(trial, std::move(setup), std::move(result));
    run_other_data(std::move(others), *selection);
  }

  const Request& asked_;
  const RunOptions& options_;
  RunResult& result_;
  std::list<Trial> trials_;  // a setup refers to its request
  std::unique_ptr<Setup> reported_;
};

}  // namespace

void run(const Request& request, const RunOptions& options, RunResult& result) {
  Trials(request, options, result).run();
}

void require_telling(const RunResult& result) {
  for (const ref::Verdict& verdict : result.verdicts) {
    if (verdict.is_telling || !verdict.passed()) continue;
    const bool is_gemm = !result.problem.empty() && &verdict == &result.verdicts.front();
    if (!is_gemm)
      throw InputError(fmt::format(
          "this test cannot fail: the tolerance of {} is so wide that zeros would pass", verdict.name));
    if (verdict.checked == 0)
      throw InputError("this test cannot fail: the chosen workgroups owe no element of d");
    throw InputError(
        "this test cannot fail: a kernel that never multiplies would pass too, since in every element of d, "
        "alpha * a * b is zero, NaN, or smaller than the error that a correct kernel may have; use other "
        "data or scalars");
  }
}

}  // namespace gfxsim
