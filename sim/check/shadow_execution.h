// Follows values that the kernel may not count on, such as those that it never wrote. A shadow of each wave
// has other bits there, and runs the same instructions wherever they touch them. So a copy, a mask or a
// select carries exactly the bits that it should, and a difference that reaches an output, an address or a
// branch is real.
#pragma once

#include "sim/check/footprints.h"
#include "sim/check/launch_context.h"
#include "sim/check/log.h"
#include "sim/check/shadow_memory.h"

namespace gfxsim::check {

/// What a thread lends to the shadow of the workgroup that it runs.
struct ShadowTools {
  Reservation matrix_workspace{isa::kMatrixWorkspaceBytes};
  /// Matrix instructions decoded alone: in their block they reuse what earlier ones widened.
  std::map<const isa::Instruction*, isa::Instruction> unshared;
};

class ShadowExecution final : private isa::AccessListener {
 public:
  ShadowExecution(const LaunchContext& launch, Footprints& footprints, ShadowTools& tools, Log& log);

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

  // In shadow_execution.cpp.
  std::span<u32> row(u32 wave, u32 id) const;
  u64 differing_lanes(const isa::Wave& wave, u32 id) const;
  void wake(const isa::Wave& wave, bool for_registers);
  void blame_registers(const isa::Wave& wave);
  OriginId blamed(const isa::Wave& wave);
  void catch_up(const isa::Wave& wave);
  /// Returns whether the shadow has taken another branch, or enabled other lanes.
  bool run(const isa::Wave& wave);
  void settle_registers(const isa::Wave& wave);
  void apply_poisons(const isa::Wave& wave);
  void reaches(const isa::Wave& wave, const std::string& what, std::optional<u32> lane,
               const isa::Region* stored_in = nullptr);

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

  /// Thrown through the shadow's instruction, where it must go no further.
  struct Stop {};

  const LaunchContext& launch_;
  Footprints& footprints_;
  ShadowTools& tools_;
  Log& log_;
  std::size_t wave_words_;
  Reservation registers_;
  std::vector<WaveState> waves_;
  ShadowMemory lds_;
  u64 lds_version_;
  std::vector<Origin> origins_;
  std::map<std::pair<Rule, const Op*>, OriginId> origin_ids_;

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
};

}  // namespace gfxsim::check
