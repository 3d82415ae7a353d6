#include "sim/debug/provenance.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host_ref/verdict.h"
#include "isa_models/register_names.h"
#include "sim/code/source_lines.h"
#include "sim/debug/operand_flow.h"
#include "sim/debug/sources.h"
#include "sim/support/lists.h"

namespace gfxsim::debug {
namespace {

using isa::Direction;
using isa::Instruction;
using isa::RegisterRange;
using isa::Space;

/// What is asked of one event.
struct Wanted {
  std::map<u32, u64> lanes_by_register;
  std::set<std::tuple<u32, u32, u32>> stored;  // access, lane and byte
  bool is_data = false;
};

/// An operand while it is traced: its writers are known by address, since they have no number yet.
struct Input {
  std::string operand;
  std::set<u64> writers;
  std::set<std::string> origins;
  std::map<const PlacedTensor*, std::vector<ref::RangeSet>> elements;
};

std::string describe(const ref::RangeSet& set) {
  constexpr std::size_t kMostShown = 4;
  std::vector<std::string> parts;
  for (const auto& [first, end] : set.ranges()) {
    if (parts.size() == kMostShown) {
      parts.push_back(fmt::format("... {}", set.ranges().rbegin()->second - 1));
      break;
    }
    parts.push_back(end - first == 1 ? std::to_string(first) : fmt::format("{}-{}", first, end - 1));
  }
  return fmt::to_string(fmt::join(parts, " "));
}

class Tracer {
 public:
  Tracer(const History& history, const Dispatch& dispatch, std::span<const PlacedTensor> tensors)
      : history_(history), dispatch_(dispatch), tensors_(tensors), lines_(dispatch.program()) {}

  Provenance trace(u64 address, u32 bytes) {
    now_ = low_word(history_.events().size());
    for (u32 byte = 0; byte < bytes; ++byte) {
      if (const auto write = history_.last_write(Space::global, 0, 0, address + byte, now_))
        want_stored(*write, address + byte, true);
    }
    // The latest goes first, so that all that is wanted of an event is known when its turn comes.
    while (!wanted_.empty()) {
      auto latest = wanted_.extract(std::prev(wanted_.end()));
      now_ = latest.key();
      visit(history_.events()[now_], latest.mapped());
    }
    return finish();
  }

 private:
  Place place_of(const Instruction& instruction) {
    return {lines_.pc_of(instruction), instruction.text, lines_.of(instruction)};
  }
  std::string name_of(u32 id) const {
    const bool vector = id >= isa::slot::kCount;
    return isa::register_name({vector, id - register_id(vector, 0), 1}, dispatch_.shape());
  }
  std::string mention(const Instruction& instruction) {
    const Place place = place_of(instruction);
    return fmt::format("`{}` at {:#x}{}{}", place.instruction, place.pc, place.source.empty() ? "" : ", ",
                       short_source(place.source));
  }
  /// The reason that is given last, and so happened first, is kept.
  void suspect(const Instruction& instruction, std::string reason) {
    suspects_[instruction.pc] = {place_of(instruction), std::move(reason)};
  }

  Input& input(const std::string& operand) {
    std::vector<Input>& inputs = inputs_[step_];
    const auto found = std::ranges::find(inputs, operand, &Input::operand);
    return found != inputs.end() ? *found : inputs.emplace_back(Input{operand});
  }

  /// The value of a register that the event wrote.
  std::string value_of(const Event& event, u32 id, u32 lane) const {
    std::size_t at = 0;
    for (const RegisterRange& range : event.instruction->writes) {
      const u32 width = range.vector ? dispatch_.shape().lanes : 1;
      const u32 offset = id - register_id(range.vector, range.first);
      at += std::size_t{std::min(offset, range.count)} * width;
      if (offset >= range.count) continue;
      at += range.vector ? lane : 0;
      if (at >= event.values.size()) break;
      const f32 real = std::bit_cast<f32>(event.values[at]);
      const bool is_real = event.instruction->result == isa::Type::f32;
      return fmt::format("{} = {:#010x}{}", name_of(id), event.values[at],
                         is_real ? fmt::format(" ({:g})", real) : "");
    }
    return "";
  }

  void visit(const Event& event, const Wanted& wanted) {
    const Instruction& instruction = *event.instruction;
    const auto [known, is_new] = numbers_.try_emplace(instruction.pc, result_.steps.size());
    step_ = known->second;
    if (is_new) {
      Step& step = result_.steps.emplace_back(Step{.place = place_of(instruction), .wave = event.wave});
      inputs_.emplace_back();
      if (wanted.stored.empty()) {
        const auto [id, lanes] = *wanted.lanes_by_register.begin();
        step.lane = std::countr_zero(lanes);
        step.value = value_of(event, id, step.lane);
      } else {
        step.lane = std::get<1>(*wanted.stored.begin());
      }
    }
    ++result_.steps[step_].times;
    result_.steps[step_].is_data |= wanted.is_data;

    const OperandFlow& operands =
        flows_.try_emplace(&instruction, instruction, dispatch_.shape()).first->second;
    for (const auto& [id, lanes] : wanted.lanes_by_register) {
      const bool vector = id >= isa::slot::kCount;
      const u32 number = id - register_id(vector, 0);
      if (!event.accesses.empty()) follow_load(event, number, vector ? lanes : 1, wanted.is_data);
      for (const Flow& flow : operands.into_register(vector, number, lanes))
        follow(event, flow, wanted.is_data);
    }
    std::set<std::pair<u32, u32>> words;
    for (const auto& [access, lane, byte] : wanted.stored)
      words.emplace(follow_store(event, access, lane, byte, wanted.is_data), lane);
    for (const auto& [word, lane] : words) {
      for (const Flow& flow : operands.into_memory(word, lane)) follow(event, flow, wanted.is_data);
    }
  }

  void follow(const Event& reader, const Flow& flow, bool is_data) {
    is_data &= flow.is_data;
    const bool vector = flow.registers.vector;
    Input& operand = input(flow.label);
    for (u32 offset = 0; offset < flow.registers.count; ++offset) {
      const u32 id = register_id(vector, flow.registers.first + offset);
      const auto writes = history_.writes_to(reader.wave, id, now_);
      u64 lanes = flow.lanes;
      for (std::size_t index = writes.size(); index-- != 0 && lanes != 0;) {
        const Event& writer = history_.events()[writes[index].event];
        const u64 written = vector ? lanes & writer.lanes : lanes;
        if (written == 0) continue;
        lanes &= ~written;
        Wanted& wanted = wanted_[writes[index].event];
        wanted.lanes_by_register[id] |= written;
        wanted.is_data |= is_data;
        operand.writers.insert(writer.instruction->pc);
        if (is_data && vector && index != 0) check_overwrite(reader, writer, writes[index - 1], id, written);
      }
      if (lanes == 0) continue;
      const bool is_set_at_launch = !vector || flow.registers.first + offset < 3;
      operand.origins.insert(is_set_at_launch ? "the launch" : "nothing: it was never written");
      if (is_data && !is_set_at_launch)
        suspect(*reader.instruction, fmt::format("it reads {}, which was never written", name_of(id)));
    }
  }

  /// A temporary that is reused too early leaves this mark: a computed value that nothing read.
  void check_overwrite(const Event& reader, const Event& writer, const History::RegisterWrite& earlier,
                       u32 id, u64 lanes) {
    const Event& lost = history_.events()[earlier.event];
    const Instruction& maker = *lost.instruction;
    const bool is_computed = std::ranges::any_of(maker.reads, &RegisterRange::vector);
    const bool is_by_product = maker.is(isa::trait::kWideInteger);
    if (earlier.was_read || (lost.lanes & lanes) == 0 || !is_computed || is_by_product) return;
    suspect(
        *writer.instruction,
        fmt::format("it overwrites {} before anything has read what {} put there, so {} gets the later value",
                    name_of(id), mention(maker), mention(*reader.instruction)));
  }

  void follow_load(const Event& event, u32 number, u64 lanes, bool is_data) {
    const Instruction& instruction = *event.instruction;
    // The lanes of a transposing load, and the registers of a formatted one, do not match its bytes.
    const bool shuffles = instruction.is(isa::trait::kTransposes);
    const bool whole = shuffles || instruction.is(isa::trait::kFormatted);
    u32 byte = (number - instruction.writes.front().first) * 4;
    for (const Access& access : event.accesses) {
      if (whole || byte < access.bytes) {
        for_each_bit(shuffles ? access.lanes : lanes, [&](u32 lane) {
          follow_bytes(event, access, lane, whole ? 0 : byte,
                       whole ? access.bytes : std::min(access.bytes, 4U), is_data);
        });
      }
      // A flat access has a part for each space, and other instructions' parts follow each other.
      if (instruction.completion != isa::Completion::flat_load) byte -= access.bytes;
    }
  }

  /// Follows what came from memory, and returns which word of the instruction's data the byte is in.
  u32 follow_store(const Event& event, u32 index, u32 lane, u32 byte, bool is_data) {
    const Access& access = event.accesses[index];
    if (access.direction == Direction::atomic) follow_bytes(event, access, lane, byte, 1, is_data);
    while (index-- != 0 && event.instruction->completion != isa::Completion::flat_store) {
      const Access& earlier = event.accesses[index];
      if (earlier.direction == Direction::load) {
        if (byte < earlier.bytes) follow_bytes(event, earlier, lane, byte, 1, is_data);
        break;
      }
      byte += earlier.bytes;
    }
    return byte / 4;
  }

  void want_stored(const History::MemoryWrite& write, u64 address, bool is_data) {
    const Access& access = history_.events()[write.event].accesses[write.access];
    Wanted& wanted = wanted_[write.event];
    wanted.stored.emplace(u32{write.access}, u32{write.lane},
                          low_word(address - access.addresses[write.lane]));
    wanted.is_data |= is_data;
  }

  void follow_bytes(const Event& reader, const Access& access, u32 lane, u32 first, u32 count, bool is_data) {
    constexpr std::array kSpaces = {"memory", "LDS", "scratch"};
    Input& operand = input(kSpaces[static_cast<u32>(access.space)]);
    if (bit(access.dropped_lanes, lane)) operand.origins.insert("zeros: it is out of range");
    if (!bit(access.lanes, lane)) return;
    for (u64 address = access.addresses[lane] + first; count-- != 0; ++address) {
      if (const auto write = history_.last_write(access.space, reader.wave, lane, address, now_)) {
        want_stored(*write, address, is_data);
        operand.writers.insert(history_.events()[write->event].instruction->pc);
      } else if (access.space == Space::global) {
        note_origin(reader, operand, address, is_data);
      } else {
        operand.origins.insert("nothing: it was never written");
        if (!is_data) continue;
        suspect(*reader.instruction,
                fmt::format("it reads byte {} of {}, which was never written", address, operand.operand));
      }
    }
  }

  void note_origin(const Event& reader, Input& operand, u64 address, bool is_data) {
    const PlacedTensor* around = nullptr;
    for (const PlacedTensor& tensor : tensors_) {
      if (address - tensor.address >= tensor.bytes) continue;
      around = &tensor;
      const auto offset = static_cast<i64>(address - tensor.address);
      const auto index = tensor.index_at(offset);
      if (!index) continue;
      if (is_data && tensor.holds_no_numbers)
        suspect(*reader.instruction,
                fmt::format("it reads {}, which holds no numbers in this problem", tensor.name));
      if (is_data) sources_[&tensor].try_emplace(*index, tensor.view ? tensor.view->byte_of(*index) : offset);
      std::vector<ref::RangeSet>& axes = operand.elements[&tensor];
      axes.resize(index->size());
      for (u32 axis = 0; axis < axes.size(); ++axis) axes[axis].insert((*index)[axis], (*index)[axis] + 1);
      return;
    }
    if (around != nullptr) {
      const std::string gap = (around->view ? "storage outside the view " : "the padding of ") + around->name;
      operand.origins.insert(gap);
      if (is_data) suspect(*reader.instruction, "it reads " + gap);
      return;
    }
    const isa::Region* region = dispatch_.region_before(address);
    if (region != nullptr && address - region->base < region->readable_size)
      operand.origins.insert((address - region->base < region->size ? "" : "past the end of ") +
                             region->name);
  }

  Provenance finish() {
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      for (Input& traced : inputs_[index]) {
        Step::Input& operand = result_.steps[index].inputs.emplace_back(
            Step::Input{traced.operand, {}, std::move(traced.origins)});
        for (const u64 pc : traced.writers) operand.steps.insert(low_word(numbers_.at(pc) + 1));
        for (const auto& [tensor, axes] : traced.elements)
          operand.origins.insert(
              fmt::format("{}[{}]", tensor->name, fmt::join(transformed(axes, describe), ", ")));
      }
    }
    for (const auto& [tensor, elements] : sources_) result_.sources.push_back(summarize(*tensor, elements));
    for (const Hazard* hazard : history_.hazards()) {
      if (!hazard->is_error ||
          (!numbers_.contains(hazard->first->pc) && !numbers_.contains(hazard->second->pc)))
        continue;
      suspects_.try_emplace(hazard->second->pc,
                            Suspect{place_of(*hazard->second), hazard->message + "; " + hazard->fix, true});
    }
    for (auto& [pc, suspect] : suspects_) result_.suspects.push_back(std::move(suspect));
    return std::move(result_);
  }

  const History& history_;
  const Dispatch& dispatch_;
  std::span<const PlacedTensor> tensors_;
  SourceLines lines_;
  std::map<const Instruction*, OperandFlow> flows_;
  std::map<EventId, Wanted> wanted_;
  EventId now_ = 0;
  std::size_t step_ = 0;

  Provenance result_;
  std::vector<std::vector<Input>> inputs_;  // by step
  std::map<u64, std::size_t> numbers_;      // of the steps, by address
  std::map<u64, Suspect> suspects_;
  std::map<const PlacedTensor*, ReadElements> sources_;
};

}  // namespace

Provenance trace_back(const History& history, const Dispatch& dispatch, std::span<const PlacedTensor> tensors,
                      u64 address, u32 bytes) {
  return Tracer(history, dispatch, tensors).trace(address, bytes);
}

}  // namespace gfxsim::debug
