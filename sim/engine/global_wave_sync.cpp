// From the pseudocode of the DS_GWS instructions in the CDNA 2 and RDNA 2 guides.
#include "sim/engine/global_wave_sync.h"

#include <fmt/format.h>

#include "isa_models/errors.h"

namespace gfxsim {

GlobalWaveSync::GlobalWaveSync(u64 workgroups) { resources_[0].counter = workgroups - 1; }

GlobalWaveSync& GlobalWaveSync::never_waiting() {
  static GlobalWaveSync sync;
  return sync;
}

u64 GlobalWaveSync::operate(isa::SyncOperation operation, u32 resource, u32 value) {
  using enum isa::SyncOperation;
  if (!makes_waves_wait_) return 0;
  const std::scoped_lock lock(mutex_);
  const u64 number = operations_++;
  auto& [counter, waiting] = resources_[resource];
  if (operation == initialize) {
    counter = value;
    return number;
  }
  if (!counter)
    throw isa::Fault(fmt::format("no ds_gws_init has set up resource {} of global wave sync", resource));
  if (isa::is_blocking(operation)) waiting.push_back(number);
  u64 released = waiting.size();
  if (operation == barrier) {
    // The last wave to arrive brings the count for the next time.
    if (*counter != 0) released = 0;
    counter = *counter != 0 ? *counter - 1 : value;
  } else if (operation == release_all) {
    counter = 0;
  } else {
    if (operation == release) *counter += value;
    released = std::min(released, *counter);
    *counter -= released;
  }
  for (; released != 0; --released, waiting.pop_front()) releases_[waiting.front()] = number;
  return number;
}

std::optional<u64> GlobalWaveSync::take_release(u64 number) {
  if (!makes_waves_wait_) return 0;
  const std::scoped_lock lock(mutex_);
  const auto release = releases_.extract(number);
  return release ? std::optional(release.mapped()) : std::nullopt;
}

}  // namespace gfxsim
