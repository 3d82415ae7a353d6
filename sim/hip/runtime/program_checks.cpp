#include "sim/hip/runtime/program_checks.h"

namespace gfxsim::hip {

using check::Touch;

class ProgramChecks::Step final : public runtime::Follower {
 public:
  Step(ProgramChecks& checks, std::shared_ptr<Action> action) : action(std::move(action)), checks_(checks) {}

  static const std::shared_ptr<Action>& action_of(const runtime::Event& end) {
    return static_cast<const Step&>(*end->follower).action;
  }

  void before(runtime::Command& command) override { checks_.begin(*this, command); }
  void after(const runtime::Command& command) override { checks_.end(*this, command); }

  std::shared_ptr<Action> action;
  std::vector<std::shared_ptr<const Action>> awaited;  // until it begins
  // While it runs.
  std::unique_ptr<check::Touches> touches;
  std::vector<u64> open_pages;
  bool opens_all = false;

 private:
  ProgramChecks& checks_;
};

std::shared_ptr<runtime::Follower> ProgramChecks::follow(std::shared_ptr<Action> action, const Ends& after) {
  auto step = std::make_shared<Step>(*this, std::move(action));
  for (const runtime::Event& end : after) {
    if (end) step->awaited.push_back(Step::action_of(end));
  }
  const std::scoped_lock lock(mutex_);
  step->action->clock = host_;
  ++unfinished_;
  return step;
}

void ProgramChecks::give_tick(Action& action) {
  const auto ticks = action.clock.ticks();
  const auto last = std::ranges::find_if(
      ticks, [&](const VectorClock::Tick& tick) { return tick.count == last_ticks_[tick.strand]; });
  const u32 strand = last != ticks.end() ? last->strand : low_word(last_ticks_.size());
  if (strand == last_ticks_.size()) last_ticks_.push_back(0);
  action.tick = {strand, ++last_ticks_[strand]};
  action.clock.add(action.tick);
}

void ProgramChecks::begin(Step& step, runtime::Command& command) {
  const std::scoped_lock lock(mutex_);
  current_ = &step;
  for (const auto& awaited : std::exchange(step.awaited, {})) step.action->clock.add_all(awaited->clock);
  if (std::holds_alternative<runtime::Marker>(command)) return;
  give_tick(*step.action);
  // A host function may tell any thread that it has run.
  if (std::holds_alternative<runtime::HostCall>(command)) return learn(step.action->clock);
  step.touches = std::make_unique<check::Touches>();
  auto* launch = std::get_if<runtime::Launch>(&command);
  launch != nullptr ? begin_launch(step, launch->options) : begin_transfer(step, command);
}

void ProgramChecks::begin_launch(Step& step, runtime::LaunchOptions& options) {
  options.touches = step.touches.get();
  step.touches->on_host_page = [this, &step](u64 page) {
    const std::scoped_lock lock(mutex_);
    watch_.open({&step.open_pages.emplace_back(page), 1});
  };
  step.touches->on_signal_to_host = [this, &step] {
    const std::scoped_lock lock(mutex_);
    hear_flags(step);
    learn(step.action->clock);
  };
  launches_.push_back(&step);
  step.opens_all = options.check == nullptr || options.timing != nullptr || options.debugger != nullptr ||
                   options.capturer != nullptr;
  if (step.opens_all) watch_.open_all(true);
}

void ProgramChecks::begin_transfer(Step& step, const runtime::Command& command) {
  const auto add_rows = [&](Touch touch, const runtime::Rows& rows, const runtime::Extent& extent) {
    for (u64 row = 0; rows.address != 0 && row < extent.height * extent.depth; ++row)
      step.touches->add(touch, rows.address + rows.offset_of(extent, row), extent.width);
    if (rows.is_on_device) return;
    for (const auto& [page, bytes] : step.touches->of(touch)) {
      if (watch_.overlaps(page * kPageBytes, (page + 1) * kPageBytes)) step.open_pages.push_back(page);
    }
  };
  if (const auto* copy = std::get_if<runtime::Copy>(&command)) {
    add_rows(Touch::load, copy->from, copy->extent);
    add_rows(Touch::store, copy->to, copy->extent);
  } else if (const auto* fill = std::get_if<runtime::Fill>(&command)) {
    add_rows(fill->is_flag ? Touch::signal : Touch::store, fill->to, fill->extent);
    if (fill->is_flag && !fill->to.is_on_device) learn(step.action->clock);
  } else if (const auto* wait = std::get_if<runtime::WaitUntil>(&command)) {
    add_rows(Touch::poll, {.address = wait->address}, {wait->bytes});
    step.touches->has_polled_host = !step.open_pages.empty();
  }
  watch_.open(step.open_pages);
}

/// Puts the command after those whose flags it has read, which may be kernels that still run.
void ProgramChecks::hear_flags(Step& step) {
  VectorClock& clock = step.action->clock;
  if (step.touches->has_polled_host) clock.add_all(host_);
  for (const Touch reading : {Touch::poll, Touch::exchange}) {
    for (const auto& [number, page] : step.touches->of(reading)) {
      for (const PageUse& use : history_.at(number)) {
        if (hears(reading, use.touch) && first_common_byte(*page, *use.page, use.lines))
          clock.add_all(use.action->clock);
      }
      for (const Step* other : launches_) {
        for (const Touch writing : check::kEveryTouch) {
          if (other == &step || !hears(reading, writing)) continue;
          const check::Touches::Pages& written = other->touches->of(writing);
          if (const auto found = written.find(number);
              found != written.end() && first_common_byte(*page, *found->second))
            clock.add_all(other->action->clock);
        }
      }
    }
  }
}

std::optional<Race> ProgramChecks::first_use_within(const Boundaries& boundaries, const Step& step,
                                                    bool is_after_free) {
  if (boundaries.empty()) return std::nullopt;
  for (const Touch touch : check::kEveryTouch) {
    for (const auto& [number, page] : step.touches->of(touch)) {
      const auto after = boundaries.upper_bound(number * kPageBytes);
      if (after == boundaries.begin()) continue;
      const auto& [end, action] = std::prev(after)->second;
      if (end <= number * kPageBytes || (!is_after_free && step.action->clock.has(action->tick))) continue;
      if (const auto at = first_common_byte(*page, *page))
        return Race{{action}, Party::of({step.action, touch, page}, *at), number * kPageBytes + *at};
    }
  }
  return std::nullopt;
}

void ProgramChecks::end(Step& step, const runtime::Command& command) {
  // Work after a fault is discarded, and how far the faulty kernel came depends on the threads.
  const bool has_run = step.touches && launcher_.failure() == Error::success;
  if (has_run) follow_undefined(*step.action, command);
  std::vector<Race> races;
  std::optional<Race> early;
  std::optional<Race> late;
  {
    const std::scoped_lock lock(mutex_);
    std::erase(launches_, &step);
    // A host function may have waited for any thread.
    if (std::holds_alternative<runtime::HostCall>(command)) step.action->clock.add_all(host_);
    if (has_run) {
      for (Step* running : launches_) hear_flags(*running);
      hear_flags(step);
      early = first_use_within(allocations_, step, false);
      late = first_use_within(graph_frees_, step, true);
      races = history_.add(step.action, *step.touches);
      if (step.touches->has_signalled_host) learn(step.action->clock);
    }
    watch_.close(std::move(step.open_pages));
    if (step.opens_all) watch_.open_all(false);
    --unfinished_;
  }
  step.touches.reset();
  for (const Race& race : races) report(check::kUnorderedStreams, race);
  if (early) report(check::kUsedBeforeAllocation, *early);
  if (late) report(check::kUseAfterFree, *late);
}

void ProgramChecks::follow_undefined(const Action& action, const runtime::Command& command) {
  check::UndefinedMemory* undefined = launcher_.undefined_memory();
  if (undefined == nullptr) return;
  if (const auto* fill = std::get_if<runtime::Fill>(&command)) {
    for (u64 row = 0; row < fill->extent.height * fill->extent.depth; ++row)
      undefined->write(fill->to.address + fill->to.offset_of(fill->extent, row), fill->extent.width);
  }
  const auto* copy = std::get_if<runtime::Copy>(&command);
  if (copy == nullptr) return;
  const auto& [to, from, extent] = *copy;
  std::optional<Finding> worst;
  for (u64 row = 0; row < extent.height * extent.depth && !(worst && worst->is_error()); ++row) {
    const u64 offset = from.offset_of(extent, row);
    if (to.is_on_device) {
      undefined->copy(to.address + to.offset_of(extent, row), from.is_on_device ? from.address + offset : 0,
                      extent.width);
    } else if (auto finding =
                   undefined->read_by_host(from.address + offset, {from.start + offset, extent.width});
               finding && (!worst || finding->is_error())) {
      worst = std::move(finding);
    }
  }
  if (!worst || !is_new(worst->rule + worst->kernel + std::to_string(worst->place.value_or(CodePlace{}).pc),
                        action, action))
    return;
  worst->calls.push_back(action.describe(worst->calls.empty() ? "in" : "copied by", memory_));
  launcher_.report(std::move(*worst));
}

void ProgramChecks::learn(const VectorClock& clock) {
  if (host_.has_all(clock)) return;
  host_.add_all(clock);
  watch_.review_all();
}

void ProgramChecks::learn(const Ends& ends) {
  const std::scoped_lock lock(mutex_);
  VectorClock all;
  for (const runtime::Event& end : ends) {
    if (end) all.add_all(Step::action_of(end)->clock);
  }
  learn(all);
  if (unfinished_ != 0 || !std::ranges::equal(host_.ticks(), last_ticks_, {}, &VectorClock::Tick::count))
    return;
  // All that is still to come will come after all that has been.
  history_.clear();
  allocations_.clear();
}

bool ProgramChecks::is_known(const runtime::Event& end) {
  const std::scoped_lock lock(mutex_);
  return host_.has_all(Step::action_of(end)->clock);
}

bool ProgramChecks::is_first_query(const Ends& ends) {
  const std::scoped_lock lock(mutex_);
  bool is_first = false;
  queried_.add_all(host_);
  for (const runtime::Event& end : ends) {
    if (!end) continue;
    is_first |= !queried_.has_all(Step::action_of(end)->clock);
    queried_.add_all(Step::action_of(end)->clock);
  }
  return is_first && launcher_.wants(FindingKind::race);
}

void ProgramChecks::add(const Memory::Block& block) {
  const isa::Region& region = block.allocation->region();
  // What the host writes through a pointer cannot be told from garbage, so its memory is not followed.
  if (block.is_on_device()) {
    if (launcher_.undefined_memory() != nullptr) launcher_.undefined_memory()->add(region, false);
  } else if (launcher_.wants(FindingKind::race)) {
    const std::scoped_lock lock(mutex_);
    watch_.add(region, block.kind == Memory::Kind::registered);
  }
}

void ProgramChecks::forget(u64 base, u64 size) {
  if (launcher_.undefined_memory() != nullptr) launcher_.undefined_memory()->remove(base);
  const std::scoped_lock lock(mutex_);
  history_.remove(base, base + size, nullptr);
  watch_.remove(base);
  allocations_.erase(base);
  graph_frees_.erase(base);
}

void ProgramChecks::remove_uses(u64 base, u64 size, const std::shared_ptr<const Action>& action,
                                bool is_of_graph) {
  std::unique_lock lock(mutex_);
  const std::vector<Race> races = history_.remove(base, base + size, action);
  // A kernel that uses any other memory after its free faults.
  if (is_of_graph) graph_frees_[base] = {base + size, action};
  lock.unlock();
  for (const Race& race : races) report(check::kFreedInUse, race);
}

void ProgramChecks::release(u64 base, u64 size, bool is_of_graph) {
  const auto action = std::make_shared<Action>(Action{current_call()});
  {
    const std::scoped_lock lock(mutex_);
    action->clock = host_;
  }
  remove_uses(base, size, action, is_of_graph);
}

void ProgramChecks::allocate_in_order(const Memory::Block& block) {
  const isa::Region& region = block.allocation->region();
  const std::scoped_lock lock(mutex_);
  give_tick(*current_->action);
  graph_frees_.erase(region.base);
  allocations_[region.base] = {region.base + region.size, current_->action};
}

void ProgramChecks::free_in_order(const Memory::Block& block) {
  remove_uses(block.allocation->address(), block.allocation->bytes().size(), current_->action,
              block.kind == Memory::Kind::of_graph);
}

/// What was pending is the parent's work.
void ProgramChecks::after_fork(bool is_child) {
  const std::scoped_lock lock(std::adopt_lock, mutex_);
  if (!is_child) return;
  VectorClock all;
  for (u32 strand = 0; strand < last_ticks_.size(); ++strand) all.add({strand, last_ticks_[strand]});
  learn(all);
  watch_.take_races();
  launches_.clear();
  unfinished_ = 0;
}

}  // namespace gfxsim::hip
