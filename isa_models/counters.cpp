// From the "Data Dependency Resolution" section of each ISA guide, and LLVM's SIInsertWaitcnts.
#include "isa_models/counters.h"

#include <fmt/format.h>

namespace gfxsim::isa {
namespace {

constexpr std::array<std::string_view, kCounters> kSplitNames = {"load", "store", "ds",
                                                                 "km",   "async", "tensor"};
constexpr std::array<std::string_view, 3> kSharedNames = {"vm", "vs", "lgkm"};

}  // namespace

std::vector<Raise> raises_of(const Instruction& instruction, const Target& target) {
  const bool counts_stores = target.has(Feature::store_counter);
  const bool split = target.has(Feature::split_counters);
  const Counter stores = counts_stores ? Counter::store : Counter::load;
  const Raise scalar = {split ? Counter::scalar : Counter::lds, Stream::unordered};
  const Stream flat = counts_stores ? Stream::main : Stream::unordered;
  switch (instruction.completion) {
    case Completion::scalar_memory:
      return {scalar};
    case Completion::load:
      return {{Counter::load, Stream::main}};
    case Completion::store:
      return {{stores, Stream::main}};
    case Completion::flat_load:
      return {{Counter::load, flat}, {Counter::lds, flat}};
    case Completion::flat_store:
      return {{stores, flat}, {Counter::lds, flat}};
    case Completion::lds:
      return {{Counter::lds, Stream::main}};
    case Completion::asynchronous:
      return {{Counter::asynchronous,
               instruction.direction == Direction::store ? Stream::asynchronous_stores : Stream::main}};
    case Completion::tensor:
      return {{Counter::tensor, Stream::main}};
    case Completion::at_once:
      break;
  }
  return {};
}

u32 counter_limit(Counter counter, const Target& target) {
  if (counter == Counter::scalar) return 31;
  return counter == Counter::lds && !target.has(Feature::store_counter) ? 15 : 63;
}

std::string wait_text(Counter counter, u32 count, const Target& target) {
  const auto index = static_cast<std::size_t>(counter);
  if (target.has(Feature::split_counters)) return fmt::format("s_wait_{}cnt {}", kSplitNames[index], count);
  if (counter == Counter::store) return fmt::format("s_waitcnt_vscnt null, {}", count);
  return fmt::format("s_waitcnt {}cnt({})", kSharedNames.at(index), count);
}

}  // namespace gfxsim::isa
