// The registers that a wave starts with, as its kernel descriptor asks.
#pragma once

#include "sim/engine/dispatch.h"

namespace gfxsim {

/// What registers, LDS and scratch hold before a kernel writes them: NaN in the usual float types, so that
/// a kernel that counts on zeros fails here as it may on hardware.
constexpr u8 kUnwrittenByte = 0xff;

/// Works out once what the waves of all a dispatch's workgroups have in common.
class InitialState {
 public:
  explicit InitialState(const Dispatch& dispatch);

  void enter_workgroup(u64 number, const Dim3& position);
  /// `wave.index`, `wave.lanes` and `wave.vgpr` must be set. The wave may have run before.
  void start(isa::Wave& wave) const;

 private:
  const Dispatch& dispatch_;
  isa::Wave first_;  // the workgroup's wave 0, but for its vector registers
  u32 work_items_;
  /// The slot that holds the wave's index, and that index's first bit there.
  struct IndexField {
    u32 slot;
    u32 first_bit;
  };
  std::vector<IndexField> index_fields_;
  u32 marks_first_ = isa::slot::kDiscard;  // the slot whose top bit is set only in wave 0
  std::array<u32, 3> id_slots_{};
  u32 id_words_;                    // of each wave
  std::vector<u32> work_item_ids_;  // [wave][register][lane]
};

}  // namespace gfxsim
