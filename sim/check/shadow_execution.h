// Follows values that the kernel may not count on, such as those that it never wrote. A shadow of each wave
// has other bits there, and runs the same instructions wherever they touch them. So a copy, a mask or a
// select carries exactly the bits that it should, and a difference that reaches an output, an address or a
// branch is real.
#pragma once

#include "sim/check/footprints.h"
#include "sim/check/launch_context.h"
#include "sim/check/log.h"
#include "sim/check/undefined_memory.h"

namespace gfxsim::check {

/// What a thread lends to the shadow of the workgroup that it runs.
struct ShadowTools {
  Reservation matrix_workspace{isa::kMatrixWorkspaceBytes};
  /// Matrix instructions decoded alone: in their block they reuse what earlier ones widened.
  std::map<const isa::Instruction*, isa::Instruction> unshared;
};

class ShadowExecution final : private isa::AccessListener {
 public:
  /// `writing` keeps other threads from global memory. The shadow may lock it, and the caller unlocks it.
  ShadowExecution(const LaunchContext& launch, Footprints& footprints, ShadowTools& tools,
                  std::unique_lock<std::mutex>& writing, Log& log);

  /// With the wave's initial registers.
  void start(const isa::Wave& wave);
  bool is_involved(u32 wave, const RegisterSet& registers) const {
    return registers.meets(waves_[wave].tainted) || waves_[wave].instructions_ahead != 0;
  }

  void before(const isa::Wave& wave, const Op& op) {
    op_ = &op;
    if (op.is_indirect || is_involved(wave.index, op.touched)) wake(wave, true);
  }
  /// `footprint` is that of an LDS access, unless no lane takes part.
  void access(const isa::Wave& wave, const isa::MemoryAccess& access, Footprint* footprint);
  void after(const isa::Wave& wave) {
    if (is_awake_ || !poisons_.empty()) catch_up(wave);
    loaded_words_ = 0;
  }
  void on_fault(const isa::Wave& wave);

  /// Where values come from. `describe` gives what a finding says of them, if they are ever used.
  template <class Describe>
  OriginId origin(Rule rule, const Op& op, Describe describe) {
    const auto [found, is_new] =
        origin_ids_.try_emplace({rule, &op}, std::min<std::size_t>(origins_.size(), 0xffff));
    if (is_new) origins_.push_back({rule, op.block_pc, describe()});
    return found->second;
  }
  /// The running load's lanes get `count` words that mean nothing, `skip` words into its current access.
  void poison(u32 skip, u32 count, u64 lanes, OriginId origin) {
    poisons_.push_back({loaded_words_ + skip, count, lanes, origin});
  }
  /// These bytes could as well have the other values.
  void taint_lds(const std::vector<std::pair<u32, std::byte>>& bytes, OriginId origin);

 private:
  struct Origin {
    Rule rule;
    u64 cause;
    Sighting sighting;
    /// If the value was loaded from global memory, its origin there.
    std::optional<OriginId> root;
    /// Arithmetic can pass on ones and zeros just as a copy does, so such values have an origin of their own.
    bool is_computed = false;
    OriginId once_computed = kNeverWritten;

    bool is_copied_garbage() const { return root == kNeverWritten && !is_computed; }
  };

  struct WaveState {
    RegisterBits tainted{};  // registers in which the shadow differs; it holds no others
    std::array<u32, isa::slot::kZero> scalars{};
    std::vector<OriginId> origins;
    std::unique_ptr<ShadowMemory> scratch;
    /// After diverging, the shadow waits for the kernel to run so many.
    u32 instructions_ahead = 0;
  };

  /// One lane's part of an access.
  struct Span {
    isa::Space space;
    isa::Direction direction;
    u32 lane;
    u32 bytes;
    u64 address;
    bool operator==(const Span&) const = default;
  };

  struct Poison {
    u32 first_word;
    u32 words;
    u64 lanes;
    OriginId origin;
  };

  struct GlobalPlace {
    const isa::Region* region = nullptr;
    ShadowBuffer* buffer = nullptr;  // null if nothing follows its undefined bytes
    u64 offset = 0;

    std::byte* host() const { return region->host + offset; }
  };

  /// The shadow's lanes of a register that the running instruction uses.
  struct SavedRegister {
    u32 id;
    std::array<u32, 64> before;
    std::array<u32, 64> after;
    std::array<u32, 64> free;  // the bits that could hold anything
  };

  // In shadow_execution.cpp.
  std::span<u32> row(u32 wave, u32 id) const;
  u64 differing_lanes(const isa::Wave& wave, u32 id) const;
  void wake(const isa::Wave& wave, bool for_registers);
  void blame_registers(const isa::Wave& wave);
  OriginId blamed(const isa::Wave& wave);
  OriginId origin_of_result(const isa::Wave& wave);
  void catch_up(const isa::Wave& wave);
  /// Returns whether the shadow has taken another branch, or enabled other lanes.
  bool run(const isa::Wave& wave);
  void settle_registers(const isa::Wave& wave);
  void apply_poisons(const isa::Wave& wave);
  void reaches(const isa::Wave& wave, const std::string& what, std::optional<u32> lane,
               const GlobalPlace* stored_in = nullptr);
  Sighting with_use(Sighting sighting, const isa::Wave& wave, std::optional<u32> lane) const;

  // In shadow_probes.cpp.
  void save_sources(const isa::Wave& wave);
  void probe(const isa::Wave& wave);
  void try_value(const isa::Wave& wave, std::span<const u32> values);
  u64 lanes_with_other_results(const isa::Wave& wave) const;

  // In shadow_global.cpp.
  GlobalPlace place_of(u64 address);
  BufferRole role_for(const GlobalPlace& place, const Origin& value) const;
  bool touches_undefined_memory(const isa::MemoryAccess& access);
  void save_bytes(const Span& span, std::vector<std::byte>& saved);
  OriginId origin_in_memory(const Span& span, const GlobalPlace& place, u64 offset);
  void swap_in(std::span<const Span> spans);
  bool record_stored(const Span& span, const GlobalPlace& place, const std::byte* real);
  void settle_global_memory();

  // In shadow_divergence.cpp.
  /// Runs the shadow and a copy of the wave on to where they meet again, if they only compute on the way.
  /// What then differs is tainted.
  bool reconverges(const isa::Wave& wave);

  // In shadow_accesses.cpp.
  static void append_spans(const isa::MemoryAccess& access, std::vector<Span>& spans);
  template <class Visit>
  void for_each_local_byte(const isa::Wave& wave, const Span& span, Visit visit);
  bool touches_tainted_bytes(const isa::Wave& wave, const isa::MemoryAccess& access, Footprint* footprint);
  void fill_in(const isa::Wave& wave, const Span& span);
  OriginId origin_of_byte(const isa::Wave& wave, const Span& span, u64 address, OriginId recorded);
  void on_access(const isa::Wave& shadow, const isa::MemoryAccess& access) override;
  void settle_memory(const isa::Wave& wave);
  /// An atomic maximum or minimum with a value that could be anything could be anything too.
  bool keeps_undefined(const Span& span) const {
    return span.direction == isa::Direction::atomic && op_->instruction->is(isa::trait::kCompares) &&
           !op_->instruction->is(isa::trait::kCompareSwap);
  }

  /// Thrown through the shadow's instruction, where it must go no further.
  struct Stop {};

  const LaunchContext& launch_;
  Footprints& footprints_;
  ShadowTools& tools_;
  std::unique_lock<std::mutex>& writing_;
  Log& log_;
  std::size_t wave_words_;
  Reservation registers_;
  std::vector<WaveState> waves_;
  ShadowMemory lds_;
  u64 lds_version_;
  std::vector<Origin> origins_;
  std::map<std::pair<Rule, const Op*>, OriginId> origin_ids_;
  std::map<std::pair<const Op*, OriginId>, OriginId> memory_origins_;  // by the load and the root
  std::map<const isa::Region*, std::shared_ptr<ShadowBuffer>> buffers_;
  const isa::Region* last_region_ = nullptr;
  ShadowBuffer* last_buffer_ = nullptr;

  // Of the running instruction.
  const Op* op_ = nullptr;
  const isa::Wave* real_ = nullptr;
  isa::Wave shadow_;
  bool is_awake_ = false;
  bool registers_differ_ = false;
  std::optional<OriginId> blamed_;
  std::optional<u32> blamed_register_;  // one that was never written
  u64 blamed_lanes_ = 0;
  u32 loaded_words_ = 0;
  std::vector<Poison> poisons_;
  std::vector<Span> real_spans_;
  std::vector<Span> shadow_spans_;
  std::vector<std::byte> stored_bytes_;  // the kernel's, which the shadow's stores replace for a moment
  std::vector<std::pair<std::byte*, std::byte>> swapped_;  // likewise, for its loads
  std::vector<std::byte> bytes_before_atomic_;
  std::size_t atomic_bytes_taken_ = 0;
  std::vector<SavedRegister> saved_;
  u64 free_lanes_ = 0;  // in which a source could hold anything
};

}  // namespace gfxsim::check
