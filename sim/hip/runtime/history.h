// Which commands have used each byte, so far as a later one could still race with them.
#pragma once

#include "sim/check/touches.h"
#include "sim/hip/runtime/action.h"

namespace gfxsim::hip {

/// One command's use of one page.
struct PageUse {
  std::shared_ptr<const Action> action;
  check::Touch touch = check::Touch::load;
  std::shared_ptr<check::TouchedPage> page;
  u64 lines = 0;  // that have any of its bytes
};

/// One side of a race.
struct Party {
  std::shared_ptr<const Action> action;
  check::Touch touch = check::Touch::store;
  const isa::Instruction* instruction = nullptr;

  static Party of(const PageUse& use, u64 address) {
    return {use.action, use.touch,
            use.page->instructions[address % kPageBytes / check::TouchedPage::kLineBytes]};
  }
};

struct Race {
  Party found;  // in the history
  Party added;
  u64 address = 0;
};

/// The offset of the first byte that both have.
std::optional<u64> first_common_byte(const check::TouchedPage& one, const check::TouchedPage& other,
                                     u64 lines = ~u64{0});

/// A use gives way to a later one that it is ordered before, so a byte has few, however long the program
/// runs.
class History {
 public:
  std::span<const PageUse> at(u64 page) const {
    const auto found = pages_.find(page);
    return found == pages_.end() ? std::span<const PageUse>() : found->second;
  }

  /// Takes the pages of a command that has ended. Returns its first race with each other command.
  std::vector<Race> add(const std::shared_ptr<const Action>& action, check::Touches& touches);
  /// For memory that is freed. Likewise returns the uses that do not come before the action, if there is one.
  std::vector<Race> remove(u64 begin, u64 end, const std::shared_ptr<const Action>& action);
  void clear() { pages_.clear(); }

 private:
  void add(PageUse use, u64 number, std::vector<Race>& races);

  std::map<u64, std::vector<PageUse>> pages_;
};

}  // namespace gfxsim::hip
