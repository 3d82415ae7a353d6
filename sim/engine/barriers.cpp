#include "sim/engine/barriers.h"

#include <utility>

#include "isa_models/errors.h"

namespace gfxsim {
namespace {

void complete_if_full(Barrier& barrier) {
  if (barrier.signalled == 0 || barrier.signalled < barrier.members) return;
  barrier.signalled = 0;
  ++barrier.phase;
}

bool advance(u64& passed, const Barrier& barrier) {
  return std::exchange(passed, barrier.phase) != barrier.phase;
}

bool is_allocated(const isa::Wave& wave, i32 barrier) {
  return static_cast<u32>(barrier) <= wave.named_barriers;
}

}  // namespace

bool Barrier::signal() {
  const bool first = signalled++ == 0;
  complete_if_full(*this);
  return first;
}

void Barrier::remove_member(bool has_signalled) {
  if (members != 0) --members;
  if (has_signalled) --signalled;
  complete_if_full(*this);
}

void WorkgroupBarriers::reset(u32 waves, std::shared_ptr<Cluster> cluster, GlobalWaveSync* grid) {
  workgroup_ = {waves};
  named_ = {};
  cluster_ = std::move(cluster);
  signalled_cluster_phase_ = kNever;
  grid_ = grid;
  waves_.assign(waves, {});
}

Barrier* WorkgroupBarriers::named(i32 barrier) {
  return barrier >= 1 && barrier <= isa::kNamedBarriers ? &named_[barrier - 1] : nullptr;
}

// A barrier that does not exist is a no-op on hardware, and so it is here.

bool WorkgroupBarriers::try_pass(const isa::Wave& wave) {
  Progress& progress = waves_[wave.index];
  if (wave.barrier == isa::kWorkgroupBarrier) return advance(progress.workgroup, workgroup_);
  if (wave.barrier == isa::kGlobalSync) {
    const std::optional<u64> releaser = grid_->take_release(progress.operation);
    progress.releaser = releaser.value_or(0);
    return releaser.has_value();
  }
  if (wave.barrier == isa::kClusterBarrier && cluster_) {
    const std::scoped_lock lock(cluster_->mutex);
    return advance(progress.cluster, cluster_->barrier);
  }
  const Barrier* joined = wave.barrier >= 0 ? named(progress.joined) : nullptr;
  return joined == nullptr || advance(progress.named, *joined);
}

void WorkgroupBarriers::end(const isa::Wave& wave) {
  workgroup_.remove_member(waves_[wave.index].signalled == workgroup_.phase);
  if (workgroup_.members != 0 || !cluster_) return;
  const std::scoped_lock lock(cluster_->mutex);
  cluster_->barrier.remove_member(signalled_cluster_phase_ == cluster_->barrier.phase);
}

bool WorkgroupBarriers::signal(const isa::Wave& wave, i32 barrier) {
  const bool scc = wave.sgpr[isa::slot::kScc] != 0;
  if (barrier == isa::kWorkgroupBarrier) {
    waves_[wave.index].signalled = workgroup_.phase;
    const bool first = workgroup_.signal();
    return waves_.size() == 1 ? scc : first;
  }
  if (barrier == isa::kClusterBarrier && cluster_) {
    const std::scoped_lock lock(cluster_->mutex);
    signalled_cluster_phase_ = cluster_->barrier.phase;
    return cluster_->barrier.signal();
  }
  Barrier* found = is_allocated(wave, barrier) ? named(barrier) : nullptr;
  return found == nullptr ? scc : found->signal();
}

void WorkgroupBarriers::set_members(i32 barrier, u32 members) {
  if (Barrier* found = named(barrier)) found->members = members;
}

void WorkgroupBarriers::initialize(i32 barrier, u32 members) {
  if (Barrier* found = named(barrier)) *found = {members != 0 ? members : found->members, 0, found->phase};
}

void WorkgroupBarriers::join(const isa::Wave& wave, i32 barrier) {
  if (!is_allocated(wave, barrier)) return;
  Progress& progress = waves_[wave.index];
  progress.joined = barrier;
  if (const Barrier* found = named(barrier)) progress.named = found->phase;
}

bool WorkgroupBarriers::leave(const isa::Wave& wave) {
  Barrier* found = named(std::exchange(waves_[wave.index].joined, 0));
  if (found == nullptr) return false;
  found->remove_member(false);
  return found->members == 0;
}

isa::BarrierState WorkgroupBarriers::state(i32 barrier) {
  if (barrier == isa::kClusterBarrier && cluster_) {
    const std::scoped_lock lock(cluster_->mutex);
    return {cluster_->barrier.members, cluster_->barrier.signalled};
  }
  const Barrier* found = barrier == isa::kWorkgroupBarrier ? &workgroup_ : named(barrier);
  return found == nullptr ? isa::BarrierState{} : isa::BarrierState{found->members, found->signalled};
}

void WorkgroupBarriers::synchronize(const isa::Wave& wave, isa::SyncOperation operation, u32 resource,
                                    u32 value) {
  if (grid_ == nullptr) {
    throw isa::Fault(
        "global wave sync, as in grid.sync(), needs a cooperative launch, such as hipLaunchCooperativeKernel "
        "makes");
  }
  waves_[wave.index].operation = grid_->operate(operation, resource, value);
  ++global_operations_;
}

}  // namespace gfxsim
