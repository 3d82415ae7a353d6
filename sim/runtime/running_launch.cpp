#include "sim/runtime/running_launch.h"

#include <chrono>
#include <cstring>

#include "sim/check/touches.h"
#include "sim/check/undefined_memory.h"
#include "sim/code/source_lines.h"
#include "sim/engine/host_services.h"
#include "sim/runtime/capture.h"

namespace gfxsim::runtime {
namespace {

/// What a kernel finds through its hidden pointer in a cooperative launch.
struct GridBarrier {
  u64 across_devices;
  u32 grid, grids;
  u64 threads_before, threads;
  std::array<u32, 2> counters;
  u32 workgroups;
};

}  // namespace

LaunchKey key_of(const Launch& launch) {
  const DispatchRequest& request = launch.request;
  return {launch.function.program->serial(), request.grid, request.block, request.dynamic_lds_bytes,
          request.arguments};
}

RunningLaunch::~RunningLaunch() {
  if (grid_barrier_ != nullptr) memory_.release(*grid_barrier_);
}

Execution::State RunningLaunch::resume() try {
  if (!dispatch_) start();
  if (!execution_) return Execution::State::ended;
  const auto began = std::chrono::steady_clock::now();
  const Execution::State state = execution_->resume();
  result_.sim_seconds += std::chrono::duration<f64>(std::chrono::steady_clock::now() - began).count();
  if (state == Execution::State::ended) finish();
  return state;
} catch (...) {
  note_failure(std::current_exception());
  return Execution::State::ended;
}

void RunningLaunch::fail_as_hang() try {
  execution_->fail_as_hang();
  finish();
} catch (...) {
  note_failure(std::current_exception());
}

void RunningLaunch::start() {
  if (launch_.on_start) launch_.on_start();
  if (options_.capturer != nullptr && !options_.captures_only_failure) capture();
  if (options_.touches != nullptr) options_.touches->keeps_old_bytes = options_.captures_only_failure;
  DispatchRequest request = launch_.request;
  if (options_.timing != nullptr) request.chiplets = options_.timing->device.chiplets;
  if (launch_.is_cooperative) {
    grid_barrier_ = &memory_.allocate_briefly("the grid's barrier", sizeof(GridBarrier));
    const GridBarrier barrier{.workgroups = low_word(volume(request.grid))};
    std::memcpy(grid_barrier_->bytes().data(), &barrier, sizeof barrier);
    request.grid_barrier = grid_barrier_->address();
    if (options_.touches != nullptr) options_.touches->own_allocation = request.grid_barrier;
  }
  const Dispatch& dispatch = dispatch_.emplace(*launch_.function.program, memory_, std::move(request));
  if (options_.timing != nullptr) predict();
  if (!options_.executes) return;

  ExecutionOptions execution{{.max_instructions = options_.max_instructions_per_workgroup},
                             options_.max_instructions};
  if (options_.choose_workgroups) execution.workgroups = options_.choose_workgroups(dispatch);
  std::vector<Observer*> observers;
  if (options_.check != nullptr)
    observers.push_back(&checker_.emplace(*options_.check, options_.undefined_memory, options_.touches));
  if (options_.debugger != nullptr) {
    debugging_ = options_.debugger->watch(dispatch, execution);
    observers.push_back(debugging_.get());
  }
  if (!observers.empty()) execution.each.observer = &observers_.emplace(std::move(observers));
  execution.on_progress = options_.on_progress;
  if (dispatch.host_services() != nullptr)
    earlier_assertions_ = dispatch.host_services()->failed_assertions();
  execution_.emplace(dispatch, std::move(execution));
}

void RunningLaunch::capture() try {
  result_.capture = options_.capturer->save(launch_, memory_);
} catch (const std::runtime_error& error) {
  result_.capture_failure = error.what();
}

void RunningLaunch::capture_if_failed() {
  if (!result_.stop &&
      std::ranges::none_of(judge(result_.findings, *options_.check, false), &Finding::is_error))
    return;
  options_.touches->swap_old_bytes();
  capture();
  options_.touches->swap_old_bytes();
}

void RunningLaunch::predict() try {
  constexpr std::size_t kMostRemembered = 256;
  if (predictions_ != nullptr) {
    if (predictions_->size() == kMostRemembered) predictions_->clear();
    // One that failed is remembered as null.
    const auto [known, is_new] = predictions_->try_emplace(key_of(launch_));
    result_.prediction = known->second;
    if (!is_new) return;
  }
  const auto& [device, record, conditions] = *options_.timing;
  const auto prediction = std::make_shared<timing::Prediction>(timing::Prediction{
      device, conditions.value_or(timing::Conditions{}), launch_.function.loaded().device.text()});
  prediction->work.launches.push_back(timing::record(*dispatch_, device, record));
  prediction->objects.push_back(launch_.function.loaded().object);
  if (conditions) prediction->estimate = timing::estimate(prediction->work, device, *conditions);
  result_.prediction = prediction;
  if (predictions_ != nullptr) (*predictions_)[key_of(launch_)] = prediction;
} catch (const std::runtime_error& error) {
  if (!options_.executes) throw;
  result_.timing_failure = error.what();
}

void RunningLaunch::finish() {
  result_.stats = execution_->stats();
  if (checker_) result_.findings = std::move(checker_->findings);
  if (!checker_ && options_.undefined_memory != nullptr) {
    for (const auto& allocation : dispatch_->reached())
      options_.undefined_memory->remove(allocation->address());
  }
  const HostServices* services = dispatch_->host_services();
  result_.failed_assertion = services != nullptr && services->failed_assertions() != earlier_assertions_;
  if (execution_->failure()) note_failure(execution_->failure());
  if (options_.captures_only_failure) capture_if_failed();
}

void RunningLaunch::note_failure(const std::exception_ptr& failure) try {
  std::rethrow_exception(failure);
} catch (const KernelStop& stop) {
  result_.stop = stop;
  if (!stop.position) return;
  CodePlace place;
  place.set_sources(SourceMap(*launch_.function.loaded().object).chain_at(stop.position->pc));
  result_.stop_source = std::move(place.source);
  result_.stop_callers = std::move(place.callers);
} catch (...) {
  result_.error = failure;
}

}  // namespace gfxsim::runtime
