#include "sim/check/hearing.h"

namespace gfxsim::check {

u32 FlagReads::add(u64 workgroup, u32 wave, AccessId flag) {
  std::vector<u32>& own = by_wave_[{workgroup, wave}];
  const u32 previous = own.empty() ? 0 : own.back();
  if (previous != 0 && reads_[previous].flag == flag) return 0;
  own.push_back(low_word(reads_.size()));
  reads_.push_back({flag, low_word(accesses_.size()), previous});
  return 1;
}

Hearing::Hearing(FlagReads& reads, const GlobalAccess& access, u32 count) : reads_(reads) {
  follow_reads(access, count, 0);
}

void Hearing::follow_reads(const GlobalAccess& access, u32 count, AccessId first_hand) {
  for (u32 wave = 0; wave < access.clock->size(); ++wave) {
    if (const u32 known = (*access.clock)[wave].counts[count]; known != 0)
      follow_read(reads_.by_wave_.at({access.workgroup, wave})[known - 1], first_hand);
  }
}

void Hearing::follow_read(u32 read, AccessId first_hand) {
  if (read != 0 && followed_reads_.insert(read).second)
    leads_.push({reads_.reads_[read].time, read, first_hand});
}

void Hearing::hear(AccessId flag, AccessId first_hand) {
  if (flag == 0 || !heard_flags_.insert(flag).second) return;
  by_workgroup_[reads_.accesses_[flag].workgroup].push_back({flag, first_hand});
  leads_.push({flag, 0, first_hand});
}

bool Hearing::find(u64 workgroup, AccessId since, const std::function<bool(AccessId)>& accepts) {
  constexpr u32 kLongSearch = 16;
  std::size_t offered = 0;
  for (u32 steps = 0;; ++steps) {
    for (const std::vector<Heard>& heard = by_workgroup_[workgroup]; offered < heard.size(); ++offered) {
      const auto [flag, first_hand] = heard[offered];
      if (flag < since || !accepts(flag)) continue;
      if (steps > kLongSearch && flag != first_hand) reads_.shortcuts_.emplace(first_hand, flag);
      return true;
    }
    if (leads_.empty() || leads_.top().time < since) return false;
    const auto [time, read, first_hand] = leads_.top();
    leads_.pop();
    if (read != 0) {
      const AccessId flag = reads_.reads_[read].flag;
      follow_read(reads_.reads_[read].previous, first_hand);
      hear(flag, first_hand != 0 ? first_hand : flag);
      continue;
    }
    const GlobalAccess& flag = reads_.accesses_[time];
    hear(flag.previous, first_hand);
    follow_reads(flag, Progress::kAcquired, first_hand);
    for (auto [each, end] = reads_.shortcuts_.equal_range(time); each != end; ++each)
      hear(each->second, first_hand);
  }
}

}  // namespace gfxsim::check
