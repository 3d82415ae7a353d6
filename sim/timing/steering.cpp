#include "sim/timing/steering.h"

#include <algorithm>

namespace gfxsim::timing {
namespace {

/// A bit for each buffer. Past 64 they share bits, which can only mark too many.
using BufferSet = u64;

BufferSet set_of(u32 buffer) { return buffer == kNoBuffer ? 0 : BufferSet{1} << buffer % 64; }

class ValueFlow {
 public:
  explicit ValueFlow(std::size_t buffers) : stored_(buffers) {}

  void start_wave() { registers_.fill(0); }

  void follow(const isa::Instruction& instruction, const Operation& operation, const WaveTrace& wave) {
    const bool accesses = operation.access != kNoAccess;
    BufferSet values = 0;
    for (const isa::Use& read : instruction.reads) {
      const bool decides = instruction.pipe == isa::Pipe::control || read.has(isa::Role::exec) ||
                           (accesses && !read.has(isa::Role::stored) && is_address(read, instruction));
      for (const BufferSet each : sets_of(read)) (decides ? steering : values) |= each;
    }
    if (accesses && instruction.direction && wave.accesses[operation.access].scratch_words[1] != 0) {
      values = pass_through_scratch(wave.accesses[operation.access], *instruction.direction, values);
    } else if (accesses && instruction.direction) {
      const u32 buffer = wave.accesses[operation.access].buffer;
      BufferSet& memory = buffer == kNoBuffer ? local_ : stored_[buffer];
      if (instruction.direction != isa::Direction::load) memory |= values;
      values |= memory | set_of(buffer);
      if (wave.accesses[operation.access].lds_cycles != 0 && operation.kind != Kind::lds)
        (instruction.direction == isa::Direction::load ? local_ : memory) |= values | local_;
    }
    for (const isa::Use& written : instruction.writes) std::ranges::fill(sets_of(written), values);
  }

  BufferSet steering = 0;

 private:
  /// Word by word, since a compiler spills addresses beside data.
  BufferSet pass_through_scratch(const Access& access, isa::Direction direction, BufferSet values) {
    const auto [first, end] = access.scratch_words;
    if (scratch_.size() < end) scratch_.resize(end);
    for (BufferSet& word : std::span(scratch_).subspan(first, end - first)) {
      if (direction != isa::Direction::load) word |= values;
      if (direction != isa::Direction::store) values |= word;
    }
    return values;
  }

  /// A load of half a register reads the half that it keeps.
  static bool is_address(const isa::Use& read, const isa::Instruction& instruction) {
    return instruction.loaded_bits == ~0U ||
           std::ranges::none_of(instruction.writes,
                                [&](const isa::Use& each) { return each.overlaps(read); });
  }

  std::span<BufferSet> sets_of(const isa::RegisterRange& range) {
    return std::span(registers_).subspan(range.first + (range.vector ? isa::slot::kCount : 0), range.count);
  }

  std::array<BufferSet, isa::slot::kCount + kMostVgprs> registers_{};
  std::vector<BufferSet> stored_;  // by the buffer that they went to
  BufferSet local_ = 0;            // in the LDS
  std::vector<BufferSet> scratch_;
};

}  // namespace

void mark_steering_buffers(Recording& recording, const Listing& listing, const WorkgroupTrace& workgroup) {
  // A loop may load data some iterations before it uses it.
  constexpr u64 kFollowedIterations = 4;
  ValueFlow flow(recording.buffers.size());
  for (const WaveTrace& wave : workgroup.waves) {
    flow.start_wave();
    for (const Run& run : wave.runs) {
      for (u64 iteration = 0; iteration < std::min(run.repeats, kFollowedIterations); ++iteration) {
        for (const u32 block : run.blocks) {
          const Operation* operation = recording.operations_of(block).data();
          for (const isa::Instruction& instruction : listing[block].block->instructions)
            flow.follow(instruction, *operation++, wave);
        }
      }
    }
  }
  for (u32 buffer = 0; buffer < recording.buffers.size(); ++buffer)
    recording.buffers[buffer].steers |= (flow.steering & set_of(buffer)) != 0;
}

}  // namespace gfxsim::timing
