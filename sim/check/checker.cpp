#include "sim/check/checker.h"

#include <fmt/format.h>

#include "sim/check/workgroup_checker.h"
#include "sim/code/source_lines.h"

namespace gfxsim {

using namespace check;

/// The workgroups' outcomes are taken in the order of their numbers, whichever thread ran them
/// and whenever it finished, so that the findings are always the same.
class Checker::LaunchChecks {
 public:
  LaunchChecks(const Dispatch& dispatch, const CheckOptions& options)
      : context_(dispatch, options),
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

namespace {

std::optional<CodePlace> place_of(const isa::Instruction* instruction, const Program& program) {
  if (instruction == nullptr) return std::nullopt;
  return CodePlace{instruction->pc - program.base(), instruction->text};
}

/// A program's launches mostly have the same findings, and reading a line table takes longer than a launch.
class KnownLines {
 public:
  explicit KnownLines(const Program& program) : object_(*program.kernel().object) {}

  void add_to(std::span<Finding> findings) {
    const std::scoped_lock lock(mutex_);
    std::vector<CodePlace*> places;
    std::vector<u64> unknown;
    for (Finding& finding : findings) {
      for (std::optional<CodePlace>* place : {&finding.place, &finding.other}) {
        if (!place->has_value()) continue;
        const u64 pc = places.emplace_back(&place->value())->pc;
        if (lines_.try_emplace(pc).second) unknown.push_back(pc);
      }
    }
    if (!unknown.empty()) {
      std::vector<std::string> found = source_lines(object_, unknown);
      for (std::size_t index = 0; index < unknown.size(); ++index)
        lines_[unknown[index]] = std::move(found[index]);
    }
    for (CodePlace* place : places) place->source = lines_[place->pc];
  }

 private:
  const CodeObject& object_;
  std::mutex mutex_;
  std::map<u64, std::string> lines_;
};

}  // namespace

Checker::Checker(const CheckOptions& options) : options_(options) {}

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
  launch_ = std::make_unique<LaunchChecks>(dispatch, options_);
}

std::unique_ptr<WorkgroupObserver> Checker::observe(const Dim3& workgroup) {
  return launch_->observe(workgroup);
}

bool Checker::needs_one_thread() const { return launch_->is_serial(); }

void Checker::end() {
  const std::unique_ptr<LaunchChecks> launch = std::move(launch_);
  Program& program = launch->dispatch().program();
  for (const auto& [key, entry] : launch->finish().entries()) {
    const Rule rule = key.first;
    if (!options_.wants(rule.kind())) continue;
    const Sighting& sighting = entry.sighting;
    Finding& finding = findings.emplace_back(rule.finding(sighting.message, sighting.fix));
    finding.kernel = program.kernel().kernel->name;
    finding.place = place_of(sighting.at, program);
    finding.other = place_of(sighting.other, program);
    finding.other_role = sighting.other_role;
    finding.workgroup = launch->dispatch().position_of(entry.workgroup);
    finding.wave = sighting.wave;
    finding.lane = sighting.lane;
    finding.count = entry.count;
  }
  program.facts().get<KnownLines>().add_to(findings);
}

std::vector<Finding> judge(std::vector<Finding> findings, const CheckOptions& options, bool went_wrong) {
  std::vector<Finding> judged;
  std::map<std::tuple<std::string, std::string, u64, std::string>, std::size_t> places;
  for (Finding& finding : findings) {
    if (!options.wants(finding.kind)) continue;
    const CodePlace at = finding.place.value_or(CodePlace{.instruction = finding.message});
    const auto [place, is_new] =
        places.try_emplace({finding.kernel, finding.rule, at.pc, at.instruction}, judged.size());
    if (!is_new) {
      judged[place->second].count += finding.count;
      continue;
    }
    finding.suppressed = std::ranges::any_of(options.suppressions,
                                             [&](const Suppression& each) { return each.matches(finding); });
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
