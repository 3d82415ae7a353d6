#include "sim/check/checker.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/check/findings.h"
#include "sim/check/workgroup_checker.h"

namespace gfxsim {

using namespace check;

/// The workgroups' outcomes are taken in the order of their numbers, whichever thread ran them
/// and whenever it finished, so that the findings are always the same.
class Checker::LaunchChecks {
 public:
  LaunchChecks(const Dispatch& dispatch, const CheckOptions& options, UndefinedMemory* undefined_memory,
               Touches* touches)
      : context_(dispatch, options, undefined_memory, touches),
        global_races_(context_),
        shared_{context_, options, context_.program_facts().get<Plans>(), global_races_,
                [this](WorkgroupOutcome outcome) { take(std::move(outcome)); }} {}

  const Dispatch& dispatch() const { return context_.dispatch(); }
  bool is_serial() const { return shared_.plans.workgroups_communicate(); }

  std::unique_ptr<WorkgroupObserver> observe(const Dim3& workgroup) {
    std::unique_ptr<Workbench> workbench;
    if (const std::scoped_lock lock(lending_); !workbenches_.empty()) {
      workbench = std::move(workbenches_.back());
      workbenches_.pop_back();
    }
    if (!workbench) workbench = std::make_unique<Workbench>(dispatch());
    return std::make_unique<WorkgroupChecker>(shared_, dispatch().number_of(workgroup), std::move(workbench));
  }

  /// After a workgroup that stopped the run, how far the others came depends on the threads.
  const Log& finish() {
    for (auto& [number, outcome] : waiting_) {
      absorb(outcome);
      if (!outcome.finished && !is_serial()) break;
    }
    return log_;
  }

 private:
  void take(WorkgroupOutcome outcome) {
    {
      const std::scoped_lock lock(lending_);
      workbenches_.push_back(std::move(outcome.workbench));
    }
    const std::scoped_lock lock(merging_);
    const u64 number = outcome.log.workgroup();
    waiting_.emplace(number, std::move(outcome));
    for (auto first = waiting_.begin();
         first != waiting_.end() && first->first == next_ && first->second.finished; ++next_) {
      absorb(first->second);
      first = waiting_.erase(first);
    }
  }

  void absorb(WorkgroupOutcome& outcome) {
    global_races_.take(outcome.accesses, outcome.log);
    log_.append(std::move(outcome.log));
  }

  LaunchContext context_;
  GlobalRaces global_races_;
  WorkgroupChecker::Shared shared_;
  std::mutex lending_;
  std::vector<std::unique_ptr<Workbench>> workbenches_;
  std::mutex merging_;
  std::map<u64, WorkgroupOutcome> waiting_;
  u64 next_ = 0;
  Log log_;
};

Checker::Checker(const CheckOptions& options, UndefinedMemory* undefined_memory, Touches* touches)
    : options_(options), undefined_memory_(undefined_memory), touches_(touches) {}

Checker::~Checker() = default;

void Checker::begin(const Dispatch& dispatch) {
  const u32 declared_lanes = dispatch.kernel().metadata.wave_size;
  if (declared_lanes != 0 && declared_lanes != dispatch.shape().lanes) {
    findings.push_back(kWaveSize.finding(
        fmt::format("the kernel descriptor runs waves of {} lanes, and the metadata says {}",
                    dispatch.shape().lanes, declared_lanes),
        "make .amdhsa_wavefront_size32 agree with .wavefront_size, and with what the code was written for"));
    findings.back().kernel = dispatch.kernel().name;
  }
  launch_ = std::make_unique<LaunchChecks>(dispatch, options_, undefined_memory_, touches_);
}

std::unique_ptr<WorkgroupObserver> Checker::observe(const Dim3& workgroup) {
  return launch_->observe(workgroup);
}

bool Checker::needs_one_thread() const { return launch_->is_serial(); }

void Checker::end() {
  const std::unique_ptr<LaunchChecks> launch = std::move(launch_);
  const std::size_t earlier = findings.size();
  for (const auto& [key, entry] : launch->finish().entries()) {
    if (options_.wants(key.first.kind()))
      findings.push_back(finding_of(key.first, entry, launch->dispatch()));
  }
  launch->dispatch().program().facts().get<FindingSources>().complete(std::span(findings).subspan(earlier));
}

std::vector<std::string> identities_of(const Finding& finding) {
  std::string subject = fmt::format("{} {} {}", finding.kernel, finding.rule, finding.suppressed);
  // What happens outside a workgroup is the fault of the program's calls.
  if (!finding.workgroup && !finding.calls.empty()) {
    for (const ProgramCall& call : finding.calls)
      subject += fmt::format(" {} {} {}", call.name, call.kernel, fmt::join(call.stack, " "));
    return {subject};
  }
  if (!finding.place) return {subject + finding.message};
  std::vector<std::string> keys = {fmt::format("{} {}", subject, finding.place->pc)};
  if (finding.place->source.empty()) return keys;
  std::string words = finding.message;
  std::erase_if(words, [](char letter) { return letter >= '0' && letter <= '9'; });
  keys.push_back(fmt::format("{} {} {} {} {}", subject, finding.place->source,
                             fmt::join(finding.place->callers, " "),
                             finding.other.value_or(CodePlace{}).source, words));
  return keys;
}

std::vector<Finding> judge(std::vector<Finding> findings, const CheckOptions& options, bool went_wrong) {
  std::vector<Finding> judged;
  std::map<std::string, std::size_t> indexes;
  for (Finding& finding : findings) {
    if (!options.wants(finding.kind)) continue;
    finding.suppressed = std::ranges::any_of(options.suppressions,
                                             [&](const Suppression& each) { return each.matches(finding); });
    std::size_t index = judged.size();
    const auto keys = identities_of(finding);
    for (const std::string& key : keys) index = indexes.contains(key) ? indexes[key] : index;
    for (const std::string& key : keys) indexes.emplace(key, index);
    if (index != judged.size()) {
      judged[index].count += finding.count;
      continue;
    }
    if (finding.severity == Severity::suspicion)
      finding.severity = went_wrong ? Severity::error : Severity::note;
    judged.push_back(std::move(finding));
  }
  std::ranges::sort(judged, {}, [](const Finding& each) {
    return std::tuple(each.suppressed, each.severity, each.kind, each.kernel, each.place ? each.place->pc : 0,
                      each.rule);
  });
  return judged;
}

}  // namespace gfxsim
