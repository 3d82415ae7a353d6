#include "sim/check/checker.h"

#include <fmt/format.h>

#include "sim/check/workgroup_checker.h"
#include "sim/code/source_lines.h"

namespace gfxsim {
namespace {

using namespace check;

/// One launch. Its workgroups' outcomes are taken in the order of their numbers, whichever thread ran them
/// and whenever it finished, so that the findings are always the same.
class LaunchChecks {
 public:
  LaunchChecks(const Dispatch& dispatch, const CheckOptions& options, ProgramFacts& facts)
      : context_(dispatch, options, facts),
        global_races_(context_),
        shared_{context_, options, facts.get<Plans>(), global_races_,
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

std::optional<CodePlace> place_of(const isa::Instruction* instruction, const Program& program) {
  if (instruction == nullptr) return std::nullopt;
  return CodePlace{instruction->pc - program.base(), instruction->text};
}

void add_source_lines(std::span<Finding> findings, const CodeObject& object) {
  std::vector<CodePlace*> places;
  std::vector<u64> addresses;
  for (Finding& finding : findings) {
    for (std::optional<CodePlace>* place : {&finding.place, &finding.other}) {
      if (place->has_value()) addresses.push_back(places.emplace_back(&place->value())->pc);
    }
  }
  if (places.empty()) return;
  std::vector<std::string> lines = source_lines(object, addresses);
  for (std::size_t index = 0; index < places.size(); ++index) places[index]->source = std::move(lines[index]);
}

}  // namespace

struct Checker::State {
  CheckOptions options;
  std::map<u64, std::unique_ptr<ProgramFacts>> programs;  // by serial number
  std::unique_ptr<LaunchChecks> launch;
  std::vector<Finding> findings;
  std::map<std::tuple<u64, Rule, u64>, std::size_t> indexes;  // by program, rule and PC
};

Checker::Checker(CheckOptions options) : state_(std::make_unique<State>(State{std::move(options)})) {}

Checker::~Checker() = default;

void Checker::begin(const Dispatch& dispatch) {
  std::unique_ptr<ProgramFacts>& program = state_->programs[dispatch.program().serial()];
  const u32 declared_lanes = dispatch.kernel().metadata.wave_size;
  if (!program && declared_lanes != 0 && declared_lanes != dispatch.shape().lanes) {
    Finding finding = kWaveSize.finding(
        fmt::format("the kernel descriptor runs waves of {} lanes, and the metadata says {}",
                    dispatch.shape().lanes, declared_lanes),
        "make .amdhsa_wavefront_size32 agree with .wavefront_size, and with what the code was "
        "written for");
    finding.kernel = dispatch.kernel().name;
    add(std::move(finding));
  }
  if (!program) program = std::make_unique<ProgramFacts>(dispatch.program());
  state_->launch = std::make_unique<LaunchChecks>(dispatch, state_->options, *program);
}

std::unique_ptr<WorkgroupObserver> Checker::observe(const Dim3& workgroup) {
  return state_->launch->observe(workgroup);
}

bool Checker::needs_one_thread() const { return state_->launch->is_serial(); }

void Checker::end() {
  const std::unique_ptr<LaunchChecks> launch = std::move(state_->launch);
  const Program& program = launch->dispatch().program();
  const std::size_t known = state_->findings.size();
  for (const auto& [key, entry] : launch->finish().entries()) {
    const Rule rule = key.first;
    if (!state_->options.wants(rule.kind())) continue;
    const Sighting& sighting = entry.sighting;
    const auto [index, is_new] =
        state_->indexes.try_emplace({program.serial(), rule, sighting.at->pc}, state_->findings.size());
    if (!is_new) {
      state_->findings[index->second].count += entry.count;
      continue;
    }
    Finding finding = rule.finding(sighting.message, sighting.mend);
    finding.kernel = program.kernel().kernel->name;
    finding.place = place_of(sighting.at, program);
    finding.other = place_of(sighting.other, program);
    finding.other_role = sighting.other_role;
    finding.workgroup = launch->dispatch().position_of(entry.workgroup);
    finding.wave = sighting.wave;
    finding.lane = sighting.lane;
    finding.count = entry.count;
    add(std::move(finding));
  }
  add_source_lines(std::span(state_->findings).subspan(known), *program.kernel().object);
}

void Checker::add(Finding finding) {
  if (state_->options.wants(finding.kind)) state_->findings.push_back(std::move(finding));
}

std::vector<Finding> Checker::findings(bool went_wrong) const {
  std::vector<Finding> findings = state_->findings;
  for (Finding& finding : findings) {
    finding.suppressed = std::ranges::any_of(state_->options.suppressions,
                                             [&](const Suppression& each) { return each.matches(finding); });
    if (finding.severity == Severity::suspicion)
      finding.severity = went_wrong ? Severity::error : Severity::note;
  }
  std::ranges::sort(findings, {}, [](const Finding& each) {
    return std::tuple(each.suppressed, each.severity, each.kind, each.kernel, each.place ? each.place->pc : 0,
                      each.rule);
  });
  return findings;
}

}  // namespace gfxsim
