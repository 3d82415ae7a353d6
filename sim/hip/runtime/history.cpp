#include "sim/hip/runtime/history.h"

namespace gfxsim::hip {
namespace {

using check::Touch;
using check::TouchedPage;

constexpr std::size_t kMostRacesOfCommand = 16;

u64 lines_of(const TouchedPage& page) {
  u64 lines = 0;
  for (u32 line = 0; line < TouchedPage::kLines; ++line) lines |= u64{page.bytes[line] != 0} << line;
  return lines;
}

void subtract(PageUse& use, const TouchedPage& taken, u64 lines) {
  u64 shrunk = 0;
  for_each_bit(use.lines & lines, [&](u32 line) {
    const u64 bytes = use.page->bytes[line];
    if ((bytes & taken.bytes[line]) != 0) shrunk |= u64{1} << line;
    if ((bytes & ~taken.bytes[line]) == 0) use.lines &= ~(u64{1} << line);
  });
  if (use.lines == 0 || shrunk == 0) return;
  if (use.page.use_count() > 1) use.page = std::make_shared<TouchedPage>(*use.page);
  for_each_bit(shrunk, [&](u32 line) { use.page->bytes[line] &= ~taken.bytes[line]; });
}

bool is_new_race(const std::vector<Race>& races, const PageUse& use) {
  return races.size() < kMostRacesOfCommand &&
         std::ranges::none_of(races, [&](const Race& race) { return race.found.action == use.action; });
}

}  // namespace

std::optional<u64> first_common_byte(const TouchedPage& one, const TouchedPage& other, u64 lines) {
  for (; lines != 0; lines &= lines - 1) {
    const u64 line = std::countr_zero(lines);
    if (const u64 both = one.bytes[line] & other.bytes[line]; both != 0)
      return line * TouchedPage::kLineBytes + std::countr_zero(both);
  }
  return std::nullopt;
}

std::vector<Race> History::add(const std::shared_ptr<const Action>& action, check::Touches& touches) {
  std::vector<Race> races;
  for (const Touch touch : check::kEveryTouch) {
    for (auto& [number, page] : touches.of(touch)) {
      const u64 lines = lines_of(*page);
      PageUse use{action, touch, std::move(page), lines};
      // A compare-and-swap loop starts from a plain load, and tries again if that was stale.
      for (const Touch update : {Touch::atomic, Touch::exchange}) {
        if (const auto found = touches.of(update).find(number);
            touch == Touch::load && found != touches.of(update).end())
          subtract(use, *found->second, lines);
      }
      if (use.lines != 0) add(std::move(use), number, races);
    }
  }
  return races;
}

void History::add(PageUse use, u64 number, std::vector<Race>& races) {
  std::vector<PageUse>& uses = pages_[number];
  for (PageUse& other : uses) {
    if ((other.lines & use.lines) == 0 || other.action == use.action) continue;
    if (use.action->clock.has(other.action->tick)) {
      if (use.touch == other.touch || use.touch == Touch::store) subtract(other, *use.page, use.lines);
    } else if (clash(use.touch, other.touch) && !other.action->clock.has(use.action->tick) &&
               is_new_race(races, other)) {
      if (const auto at = first_common_byte(*use.page, *other.page, use.lines & other.lines))
        races.push_back({Party::of(other, *at), Party::of(use, *at), number * kPageBytes + *at});
    }
  }
  std::erase_if(uses, [](const PageUse& other) { return other.lines == 0; });
  uses.push_back(std::move(use));
}

std::vector<Race> History::remove(u64 begin, u64 end, const std::shared_ptr<const Action>& action) {
  std::vector<Race> races;
  for (auto page = pages_.lower_bound(begin / kPageBytes);
       page != pages_.end() && page->first * kPageBytes < end;) {
    const u64 start = page->first * kPageBytes;
    TouchedPage freed;
    freed.add(std::max(begin, start) - start, std::min(end - start, kPageBytes), nullptr);
    for (PageUse& use : page->second) {
      if (action && !action->clock.has(use.action->tick) && is_new_race(races, use)) {
        if (const auto at = first_common_byte(*use.page, freed))
          races.push_back({Party::of(use, *at), {action}, start + *at});
      }
      subtract(use, freed, ~u64{0});
    }
    std::erase_if(page->second, [](const PageUse& use) { return use.lines == 0; });
    page = page->second.empty() ? pages_.erase(page) : std::next(page);
  }
  return races;
}

}  // namespace gfxsim::hip
