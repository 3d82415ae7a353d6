#include "sim/check/touches.h"

#include <algorithm>

namespace gfxsim::check {

bool clash(Touch one, Touch other) {
  const auto [lesser, greater] = std::minmax(one, other);
  if (lesser == Touch::peek) return greater == Touch::store;
  if (lesser == Touch::word) return greater != Touch::exchange;
  return is_write(greater) && (lesser == Touch::load || lesser == Touch::store);
}

void TouchedPage::add(u64 begin, u64 end, const isa::Instruction* instruction) {
  constexpr auto kRelaxed = std::memory_order_relaxed;
  for (u64 line = begin / kLineBytes; line * kLineBytes < end; ++line) {
    const u64 start = line * kLineBytes;
    const u64 mask = low_bits(low_word(end - start)) & ~low_bits(low_word(begin - std::min(begin, start)));
    if (const std::atomic_ref known(bytes[line]); (mask & ~known.load(kRelaxed)) != 0)
      known.fetch_or(mask, kRelaxed);
    if (instruction == nullptr) continue;
    const std::atomic_ref lowest(instructions[line]);
    const isa::Instruction* other = lowest.load(std::memory_order_acquire);
    while ((other == nullptr || instruction->pc < other->pc) &&
           !lowest.compare_exchange_weak(other, instruction))
      continue;
  }
}

void Touches::add(Touch touch, u64 address, u64 bytes) {
  static const std::shared_ptr<TouchedPage> whole = [] {
    auto made = std::make_shared<TouchedPage>();
    made->add(0, kPageBytes, nullptr);
    return made;
  }();
  Pages& pages = of(touch);
  for (const u64 end = address + bytes; address < end;) {
    const u64 offset = address % kPageBytes;
    const u64 count = std::min(end - address, kPageBytes - offset);
    std::shared_ptr<TouchedPage>& page = pages.try_emplace(pages.end(), address / kPageBytes)->second;
    if (!page) page = count == kPageBytes ? whole : std::make_shared<TouchedPage>();
    if (page != whole) page->add(offset, offset + count, nullptr);
    address += count;
  }
}

TouchedPage& Touches::page(Touch touch, u64 number, const isa::Region& region) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<TouchedPage>& page = of(touch)[number];
  if (page) return *page;
  if (region.home != isa::Region::Home::device) on_host_page(number);
  if (keeps_old_bytes && is_write(touch)) {
    const u64 begin = std::max(number * kPageBytes, region.base) - region.base;
    const u64 end = std::min((number + 1) * kPageBytes - region.base, region.size);
    if (region.pager != nullptr) region.pager->touch(begin, end - begin);
    old_bytes_.try_emplace(region.host + begin, region.host + begin, region.host + end);
  }
  return *(page = std::make_shared<TouchedPage>());
}

void Touches::swap_old_bytes() {
  for (auto& [start, bytes] : old_bytes_) std::swap_ranges(bytes.begin(), bytes.end(), start);
}

}  // namespace gfxsim::check
