// Runs one workgroup for its instruction streams and addresses alone. It leaves out the matrix products, and
// once a loop is steady, its loads and stores too.
#pragma once

#include <map>

#include "sim/engine/workgroup.h"
#include "sim/support/errors.h"
#include "sim/timing/access_cost.h"
#include "sim/timing/listing.h"

namespace gfxsim::timing {

/// The first small write to an address, which may be a flag for other workgroups.
struct FlagWrite {
  u64 workgroup = 0;
  u32 access = 0;
};

/// What the tracers of one dispatch share.
struct TraceContext {
  const Dispatch& dispatch;
  const Device& device;
  Recording& recording;
  Listing listing;
  const isa::AddressSpace& memory;  // stands in for the dispatch's
  bool skips_steady_accesses = true;
  u64 instruction_limit = 0;  // of one workgroup
  std::map<u64, FlagWrite> flags;
  std::map<const isa::Region*, u32> buffers;

  /// Its place in `Recording::buffers`.
  u32 buffer_at(u64 address);
};

class Tracer final : private BlockRunner, isa::AccessListener {
 public:
  struct Stream {
    std::vector<u32> blocks;
    std::vector<Access> accesses;
  };

  explicit Tracer(TraceContext& context);

  /// With `lines`, it goes no further than the first passes through a loop that loads, and appends each line
  /// that it loads from beyond the L1 to the list of its buffer.
  void start(u64 number, std::vector<std::vector<u64>>* lines = nullptr);
  /// Returns false if it waits for another workgroup, and can then be called again. Throws `KernelStop`.
  bool resume();

  u64 number() const { return workgroup_.number(); }
  /// Once it has finished or thrown.
  std::vector<Stream> take_streams();
  /// The flag of another workgroup that it read first, and the access that did.
  const std::optional<std::pair<FlagWrite, u32>>& awaited() const { return awaited_; }
  WavePosition position() const { return workgroup_.position(); }

 private:
  struct Poll {
    const ListedBlock* block = nullptr;
    std::size_t visits = 0;  // the length of the stream after the first from this place
    std::size_t period = 0;  // the blocks between two, if it spins
    u32 repeats = 0;
    std::array<u32, isa::slot::kZero> scalars{};
  };

  struct WaveState {
    ListedBlock* last = nullptr;
    Stream stream;
    std::vector<u32> visits;     // by block
    std::vector<u32> samples;    // by access
    std::vector<u64> addresses;  // likewise, the latest
    std::array<u64, 8> scalar_lines{};
    u32 scalar_misses = 0;
    Poll poll;
  };

  ListedBlock& list(WaveState& state, const Block& block);
  void run(isa::Wave& wave, const Block& block, const isa::Instruction*& running) override;
  void run_instructions(isa::Wave& wave, bool measured, const isa::Instruction*& running);
  void collapse_spin(const isa::Wave& wave, bool repeated);
  void on_access(const isa::Wave& wave, const isa::MemoryAccess& access) override;
  void note_global(WaveState& state, const isa::MemoryAccess& access, Access& cost);
  void note_scratch(const isa::Wave& wave, const isa::MemoryAccess& access, Access& cost);
  void note_lines(Access& cost);

  TraceContext& context_;
  Workgroup workgroup_;
  std::vector<WaveState> waves_;
  LineCache l1_;
  u64 blocks_ = 0;
  bool worked_ = false;  // in this turn, a wave has done more than spin
  std::vector<std::vector<u64>>* lines_ = nullptr;
  std::optional<std::pair<FlagWrite, u32>> awaited_;

  // Of the instruction that is running.
  const Operation* operation_ = nullptr;
  bool missed_ = false;
  std::optional<u64> address_;
  std::vector<u64> segments_;
};

}  // namespace gfxsim::timing
