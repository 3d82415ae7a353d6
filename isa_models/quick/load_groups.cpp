#include "isa_models/quick/load_groups.h"

#include <algorithm>
#include <map>
#include <utility>

#include "isa_models/memory/lds_lines.h"
#include "isa_models/memory/lds_loads.h"

namespace gfxsim::isa {
namespace {

/// A load moves up to the first of its group if nothing between them stores, changes the addresses or uses
/// its registers.
class LoadGrouper {
 public:
  LoadGrouper(std::span<const Instruction> instructions, u32 lanes)
      : instructions_(instructions.begin(), instructions.end()), lanes_(lanes) {}

  std::vector<Instruction> run() && {
    for (u32 index = 0; index < instructions_.size(); ++index) take(index);
    for (auto& [leader, members] : groups_) give_steps(instructions_[leader], std::move(members));
    return std::move(instructions_);
  }

 private:
  /// Each has one load, and no two write the same register.
  using Members = std::vector<LdsLoads>;

  u32 register_at(u32 row) const { return row / lanes_ - kStagingRows; }

  /// Nothing, unless loads into registers are all that the instruction does.
  Members loads_of(const Instruction& instruction) const {
    Members loads;
    for (const TypedStep& step : instruction.steps) {
      if (step.opcode != Opcode::load_lds) return {};
      const LdsLoads& load = loads.emplace_back(step.detail<LdsLoads>());
      if (std::min(load.addresses, load.loads[0].to) < kStagingRows * lanes_ ||
          load.addresses - load.loads[0].to < rows_of(load.form) * lanes_)
        return {};
    }
    return loads;
  }

  void take(u32 index) {
    Instruction& instruction = instructions_[index];
    const Members loads = loads_of(instruction);
    const u32 place = loads.empty() ? index : join_group(index, loads);
    const bool reaches_memory = instruction.pipe == Pipe::lds || instruction.pipe == Pipe::vector_memory;
    // Only a load into registers is known to leave the LDS as it is.
    const bool only_loads = instruction.direction == Direction::load && !instruction.writes.empty();
    if (loads.empty() && reaches_memory && !only_loads) {
      open_.clear();
      latest_.reset();
    }
    for (const RegisterRange& range : instruction.reads) note_use(range, place);
    for (const RegisterRange& range : instruction.writes) {
      note_use(range, place);
      for (u32 number = range.first; range.vector && number < range.first + range.count; ++number) {
        open_.erase(number);
        written_until_[number] = place + 1;
      }
    }
    if (place == index) return;
    Instruction& leader = instructions_[place];
    leader.reads.insert(leader.reads.end(), instruction.reads.begin(), instruction.reads.end());
    leader.writes.insert(leader.writes.end(), instruction.writes.begin(), instruction.writes.end());
    instruction = {};
  }

  void note_use(const RegisterRange& range, u32 place) {
    for (u32 number = range.first; range.vector && number < range.first + range.count; ++number)
      used_until_[number] = std::max(used_until_[number], place + 1);
  }

  /// Returns the index of the instruction that does the loads.
  u32 join_group(u32 index, const Members& loads) {
    const u32 addresses = register_at(loads.front().addresses);
    // Loads through other registers may share their lanes' lines with it.
    const bool joins_others =
        may_share_line(loads.front()) && latest_ && written_until_[addresses] <= *latest_;
    u32& leader = open_.try_emplace(addresses, joins_others ? *latest_ : index).first->second;
    if (loads.size() == 1 && completes_pair(groups_[leader], leader, loads.front())) return leader;
    const auto is_free = [&](const LdsLoads& load) {
      const u32 first = register_at(load.loads[0].to);
      return std::all_of(used_until_.lower_bound(first), used_until_.lower_bound(first + rows_of(load.form)),
                         [&](const auto& use) { return use.second <= leader; });
    };
    if (!std::ranges::all_of(loads, is_free)) leader = index;
    groups_[leader].insert(groups_[leader].end(), loads.begin(), loads.end());
    if (leader == index) latest_ = index;
    return leader;
  }

  static bool may_share_line(const LdsLoads& load) {
    return LdsLineLoads::kAvailable && (load.form == LoadForm::word || load.form == LoadForm::two_words);
  }

  /// Whether the load fills the other half of a member's register, which then does both.
  bool completes_pair(Members& members, u32 leader, const LdsLoads& load) {
    const LdsLoads::Load half = load.loads[0];
    const auto other =
        std::ranges::find(members, half.to, [](const LdsLoads& each) { return each.loads[0].to; });
    if (other == members.end() || other->addresses != load.addresses ||
        used_until_[register_at(half.to)] != leader + 1)
      return false;
    const bool has_low = other->form == LoadForm::half || other->form == LoadForm::only_low_half;
    if (load.form == LoadForm::only_high_half && has_low) {
      other->loads[0].high_offset = half.offset;
    } else if (load.form == LoadForm::only_low_half && other->form == LoadForm::only_high_half) {
      other->loads[0].high_offset = std::exchange(other->loads[0].offset, half.offset);
    } else {
      return false;
    }
    other->form = LoadForm::both_halves;
    other->plain.insert(other->plain.end(), load.plain.begin(), load.plain.end());
    return true;
  }

  /// One step for each form and register of addresses.
  std::vector<OwningStep> steps_for(Members members) const {
    std::ranges::sort(members, {}, [](const LdsLoads& each) {
      return std::tuple(each.addresses, each.form, each.loads[0].to);
    });
    std::vector<OwningStep> steps;
    for (auto next = members.begin(); next != members.end();) {
      LdsLoads all = std::move(*next++);
      for (; next != members.end() && next->addresses == all.addresses && next->form == all.form &&
             all.count < LdsLoads::kMost;
           ++next) {
        all.loads[all.count++] = next->loads[0];
        all.plain.insert(all.plain.end(), next->plain.begin(), next->plain.end());
      }
      steps.push_back(load_from_lds(std::move(all), lanes_));
    }
    return steps;
  }

  /// Takes those members out whose offsets are so close that they may fill most of an `LdsLineLoads`.
  std::vector<OwningStep> take_lines(Members& members) const {
    const auto line_of = [](const LdsLoads& each) {
      return may_share_line(each) ? each.loads[0].offset / LdsLineLoads::kLineBytes : ~0U;
    };
    // Addresses that are worked out together, for one operand, tend to lie in neighbouring registers.
    std::ranges::sort(members, {}, [&](const LdsLoads& each) {
      return std::tuple(line_of(each), each.addresses, each.loads[0].to);
    });
    std::vector<OwningStep> steps;
    for (auto first = members.begin(); first != members.end() && may_share_line(*first);) {
      LdsLineLoads lines;
      u32 count = 0;
      auto end = first;
      for (; end != members.end() && line_of(*end) == line_of(*first) &&
             count + rows_of(end->form) <= LdsLineLoads::kWords;
           ++end) {
        for (u32 word = 0; word < rows_of(end->form); ++word)
          lines.words[count++] = {end->addresses, end->loads[0].offset + 4 * word,
                                  end->loads[0].to + word * lanes_};
      }
      // Loading a lane's whole line costs as much as three loads from it.
      if (end - first < 4) {
        first = end;
        continue;
      }
      std::fill(lines.words.begin() + count, lines.words.end(), lines.words[count - 1]);
      lines.otherwise = steps_for({first, end});
      steps.push_back(load_lds_lines(std::move(lines), lanes_));
      first = members.erase(first, end);
    }
    return steps;
  }

  void give_steps(Instruction& leader, Members members) const {
    leader.steps.clear();
    const auto give = [&](std::vector<OwningStep> steps, Opcode opcode) {
      for (OwningStep& made : steps) {
        leader.steps.push_back({made.step, opcode});
        leader.details.push_back(std::move(made.detail));
      }
    };
    give(take_lines(members), Opcode::opaque);
    give(steps_for(std::move(members)), Opcode::load_lds);
  }

  std::vector<Instruction> instructions_;
  u32 lanes_;
  std::map<u32, Members> groups_;  // by the index of the first
  std::map<u32, u32> open_;        // by the register of addresses, the group that more may join
  std::map<u32, u32>
      used_until_;  // by register, the index after the last instruction that reads or writes it
  std::map<u32, u32> written_until_;  // likewise, that writes it
  std::optional<u32> latest_;         // of the groups, unless the LDS may have changed since
};

}  // namespace

std::vector<Instruction> group_lds_loads(std::span<const Instruction> instructions, u32 lanes) {
  return LoadGrouper(instructions, lanes).run();
}

}  // namespace gfxsim::isa
