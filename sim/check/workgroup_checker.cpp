#include "sim/check/workgroup_checker.h"

namespace gfxsim::check {
namespace {

using Role = Op::Role;

bool needs_shadow(const CheckOptions& options) {
  return std::ranges::any_of(
      std::array{FindingKind::undefined, FindingKind::bounds, FindingKind::race, FindingKind::launch},
      [&](FindingKind kind) { return options.wants(kind); });
}

}  // namespace

WorkgroupChecker::WorkgroupChecker(const Shared& shared, u64 number, std::unique_ptr<Workbench> workbench)
    : shared_(shared),
      workbench_(std::move(workbench)),
      communicates_(shared.plans.workgroups_communicate()),
      checks_global_races_(shared.options.wants(FindingKind::race) &&
                           (communicates_ || volume(shared.launch.dispatch().grid()) > 1)),
      log_(number),
      clocks_(shared.launch.dispatch().waves_per_workgroup(), log_),
      pending_reads_(shared.launch.dispatch().waves_per_workgroup(), PendingReads(log_)),
      shadow_(needs_shadow(shared.options)
                  ? std::make_unique<ShadowExecution>(shared.launch, workbench_->footprints,
                                                      workbench_->shadow_tools, writing_, log_)
                  : nullptr),
      lds_races_(*shared.launch.shape().target, workbench_->footprints, clocks_, pending_reads_, log_),
      bounds_(shared.launch, shadow_.get(), log_),
      global_accesses_(shared.launch, communicates_, clocks_, log_),
      registered_(shared.launch, shared.options, log_) {
  const u32 waves = shared.launch.dispatch().waves_per_workgroup();
  if (waves > 1 && shared.options.wants(FindingKind::race))
    wave_races_.emplace(shared.launch, clocks_, shadow_.get(), log_);
  if (shared.launch.touches() != nullptr) touches_.emplace(shared.launch);
  waves_.reserve(waves);
  for (u32 wave = 0; wave < waves; ++wave)
    waves_.push_back({{shared.launch.shape(), clocks_.own(wave), log_}});
}

WorkgroupChecker::~WorkgroupChecker() {
  shared_.hand_in({std::move(log_), std::move(global_accesses_.batch()), finished_, std::move(workbench_)});
}

void WorkgroupChecker::enter(isa::Wave& wave, const Block& block) {
  WaveState& state = waves_[wave.index];
  if (!std::exchange(state.has_started, true) && shadow_) shadow_->start(wave);
  const Plan*& plan = workbench_->plans[&block];
  if (plan == nullptr) plan = &shared_.plans.of(block);
  plan_ = plan;
  op_ = nullptr;
  for (Check* check : registered_.that_see(Sees::blocks)) check->on_block(wave, block, *plan);
}

u32 WorkgroupChecker::pass_over(isa::Wave& wave, u32 next) {
  const std::optional<u32> index = plan_->ops[next].stretch;
  if (!index || !registered_.that_see(Sees::instructions).empty()) return 0;
  const Stretch& stretch = plan_->stretches[*index];
  if (shadow_ && shadow_->is_involved(wave.index, stretch.touched)) return 0;
  InFlight& in_flight = waves_[wave.index].in_flight;
  for (const Stretch::Part& part : stretch.parts) {
    if (in_flight.may_conflict(part.touched)) {
      for (const Op& op : std::span(plan_->ops).subspan(part.first, part.end - part.first)) {
        if (in_flight.may_conflict(op.touched)) in_flight.check(wave, op);
      }
    }
    if (part.counted != nullptr) in_flight.count(wave, *part.counted);
  }
  if (PendingReads& reads = pending_reads_[wave.index]; reads.may_concern(stretch.touched)) {
    for (const Op& op : std::span(plan_->ops).subspan(next, stretch.length)) {
      if (reads.may_concern(op)) reads.see(wave, op);
    }
  }
  return stretch.length;
}

void WorkgroupChecker::before(isa::Wave& wave, const isa::Instruction& instruction) {
  const auto index = static_cast<u32>(&instruction - plan_->ops.front().instruction);
  const Op& op = *(op_ = &plan_->ops[index]);
  InFlight& in_flight = waves_[wave.index].in_flight;
  if (op.is_indirect) {
    in_flight.check(wave, op.indexed_by(wave.sgpr[isa::slot::kM0], shared_.launch.shape()));
  } else if (in_flight.may_conflict(op.touched)) {
    in_flight.check(wave, op);
  }
  in_flight.count(wave, op);
  if (PendingReads& reads = pending_reads_[wave.index]; reads.may_concern(op)) reads.see(wave, op);
  if (op.role != Role::plain && op.role != Role::memory) synchronize(wave, op);
  if (touches_) touches_->see(op);
  if (shadow_) shadow_->before(wave, op);
  for (Check* check : registered_.that_see(Sees::instructions)) check->on_instruction(wave, *plan_, index);
}

void WorkgroupChecker::synchronize(const isa::Wave& wave, const Op& op) {
  switch (op.role) {
    case Role::signal:
      if (wave_races_) wave_races_->signal(wave.index);
      waves_[wave.index].in_flight.list_lds_reads(pending_reads_[wave.index]);
      if (clocks_.signal(wave, op) == isa::kClusterBarrier && communicates_)
        shared_.global_races.signal_cluster(global_accesses_.stamp(wave.index, op, isa::Direction::store));
      break;
    case Role::global_sync:
      if (communicates_)
        shared_.global_races.signal_globally(global_accesses_.stamp(wave.index, op, isa::Direction::store));
      break;
    case Role::join:
      clocks_.join(wave, op);
      break;
    case Role::end:
      // A wave ends only once its stores are done.
      clocks_.own(wave.index).counts[Progress::kWaveStoresDone] =
          clocks_.own(wave.index).counts[Progress::kWaveAccesses];
      clocks_.end(wave, op);
      break;
    case Role::cache_control:
      if (op.instruction->cache.writes_back) global_accesses_.write_back(wave.index);
      if (op.instruction->cache.invalidates) global_accesses_.invalidate(wave.index);
      break;
    default:
      break;
  }
}

void WorkgroupChecker::on_access(const isa::Wave& wave, const isa::MemoryAccess& access) {
  const Op& op = *op_;
  // This comes first, since it opens the pages that the host is kept from.
  if (touches_ && access.space == isa::Space::global) touches_->record(*plan_, op, access);
  Footprint* footprint = nullptr;
  if (access.space == isa::Space::lds) {
    if (access.lanes != 0) {
      footprint = &lds_races_.access(wave, op, access, waves_[wave.index].in_flight);
      clocks_.note_work(wave.index);
    }
    bounds_.check_lds(wave, op, access, footprint);
  } else if (access.space == isa::Space::global && !bounds_.check_global(wave, op, access)) {
    if (access.direction != isa::Direction::load) {
      clocks_.note_work(wave.index);
      if (!writing_) writing_.lock();
    }
    has_recorded_ = checks_global_races_ || wave_races_;
    if (has_recorded_) {
      const auto ranges = global_accesses_.record(wave, op, access);
      if (wave_races_) wave_races_->access(wave, op, access, ranges);
    }
  }
  if (shadow_) shadow_->access(wave, access, footprint);
  for (Check* check : registered_.that_see(Sees::accesses)) check->on_access(wave, op, access);
}

void WorkgroupChecker::after(isa::Wave& wave, const isa::Instruction& /*instruction*/) {
  if (shadow_) shadow_->after(wave);
  if (touches_) touches_->yield_to_host(wave);
  if (lds_races_.has_stores_to_judge()) lds_races_.judge_stores(wave, *op_, shadow_.get());
  if (wave_races_ && wave_races_->has_stores_to_judge()) wave_races_->judge_stores();
  if (has_recorded_ && !checks_global_races_) {
    global_accesses_.batch().ranges.clear();
    has_recorded_ = false;
  }
  if (has_recorded_) global_accesses_.read_stored_bytes();
  if (writing_) writing_.unlock();
  if (std::exchange(has_recorded_, false) && communicates_)
    acquire(wave.index, shared_.global_races.take(global_accesses_.batch(), log_));
}

void WorkgroupChecker::acquire(u32 wave, u32 flags) {
  clocks_.own(wave).counts[Progress::kAcquired] += flags;
  if (flags != 0) global_accesses_.on_learning(wave);
}

void WorkgroupChecker::on_release(const isa::Wave& wave, i32 barrier) {
  if (barrier == isa::kGlobalSync) {
    if (communicates_)
      acquire(wave.index, shared_.global_races.pass_globally(log_.workgroup(), wave.index,
                                                             wave.barriers->releaser_of(wave)));
    return;
  }
  clocks_.pass(wave, barrier);
  waves_[wave.index].in_flight.pass_barrier();
  global_accesses_.on_learning(wave.index);
  if (barrier == isa::kClusterBarrier && communicates_)
    acquire(wave.index, shared_.global_races.pass_cluster(log_.workgroup(), wave.index));
}

void WorkgroupChecker::on_fault(const isa::Wave& wave, const isa::Instruction& instruction) {
  if (writing_) writing_.unlock();
  if (op_ == nullptr || op_->instruction != &instruction) return;
  if (shadow_) shadow_->on_fault(wave);
  for (Check* check : registered_.that_see(Sees::accesses)) check->on_fault(wave, *op_);
}

}  // namespace gfxsim::check
