// From the "Data Dependency Resolution" section of each ISA guide, and LLVM's SIInsertWaitcnts.
#include "isa_models/counters.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa_models/decode/syntax.h"

namespace gfxsim::isa {
namespace {

constexpr std::array<std::string_view, kCounters> kSplitNames = {"load", "store", "ds",
                                                                 "km",   "async", "tensor"};
constexpr std::array<std::string_view, 3> kSharedNames = {"vm", "vs", "lgkm"};

std::vector<Counting::Raise> raises_of(const Instruction& instruction, const Target& target) {
  const bool counts_stores = target.has(Feature::store_counter);
  const bool split = target.has(Feature::split_counters);
  const Counter stores = counts_stores ? Counter::store : Counter::load;
  const Counting::Raise scalar = {split ? Counter::scalar : Counter::lds, Stream::unordered};
  const Stream flat = counts_stores ? Stream::main : Stream::unordered;
  const std::string& name = instruction.mnemonic;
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
               name.starts_with("global_store") ? Stream::asynchronous_stores : Stream::main}};
    case Completion::tensor:
      return {{Counter::tensor, Stream::main}};
    case Completion::at_once:
      break;
  }
  // Cache controls are counted too.
  if (name.starts_with("s_dcache_")) return {scalar};
  if (name.starts_with("global_wb")) return {{stores, Stream::main}};
  if (name == "global_inv" || name.starts_with("buffer_wb") || name.starts_with("buffer_inv"))
    return {{Counter::load, Stream::main}};
  return {};
}

void read_waits(const Instruction& instruction, Counting& counting) {
  const std::string& name = instruction.mnemonic;
  const std::string_view text = instruction.text;
  const auto set = [&](std::size_t counter, i64 count) {
    counting.waits[counter] = static_cast<u8>(std::clamp<i64>(count, 0, Counting::kNoWait));
  };
  const auto last_number = [&] { return parse_integer(text.substr(text.rfind(' ') + 1)); };
  if (name == "s_wait_idle") counting.waits.fill(0);
  for (std::size_t counter = 0; counter < kSharedNames.size(); ++counter) {
    const std::string field = fmt::format(" {}cnt(", kSharedNames[counter]);
    if (const auto at = text.find(field); name == "s_waitcnt" && at != std::string_view::npos) {
      const std::string_view rest = text.substr(at + field.size());
      set(counter, parse_integer(rest.substr(0, rest.find(')'))));
    }
    // A register operand can only raise the count, so taking the constant alone raises no false alarm.
    if (name == fmt::format("s_waitcnt_{}cnt", kSharedNames[counter])) set(counter, last_number());
  }
  for (std::size_t counter = 0; counter < kCounters; ++counter) {
    if (name == fmt::format("s_wait_{}cnt", kSplitNames[counter])) set(counter, last_number());
    if (name != fmt::format("s_wait_{}cnt_dscnt", kSplitNames[counter])) continue;
    set(counter, last_number() >> 8 & 63);
    set(static_cast<std::size_t>(Counter::lds), last_number() & 63);
  }
}

}  // namespace

bool Counting::is_wait() const { return std::ranges::min(waits) != kNoWait; }

Counting counting_of(const Instruction& instruction, const Target& target) {
  Counting counting{raises_of(instruction, target)};
  if (instruction.mnemonic.starts_with("s_wait")) read_waits(instruction, counting);
  return counting;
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
