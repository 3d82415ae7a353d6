#include "sim/check/check.h"

namespace gfxsim::check {
namespace {

std::vector<CheckEntry>& registered_entries() {
  static std::vector<CheckEntry> entries;
  return entries;
}

}  // namespace

Registration::Registration(const CheckEntry& entry) noexcept { registered_entries().push_back(entry); }

RegisteredChecks::RegisteredChecks(const LaunchContext& launch, const CheckOptions& options, Log& log) {
  for (const CheckEntry& entry : registered_entries()) {
    if (!options.wants(entry.kind) || (entry.applies != nullptr && !entry.applies(launch))) continue;
    checks_.push_back(entry.make(launch, log));
    for (std::size_t events = 0; events <= static_cast<std::size_t>(entry.sees); ++events)
      by_events_[events].push_back(checks_.back().get());
  }
}

}  // namespace gfxsim::check
