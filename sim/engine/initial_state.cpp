#include "sim/engine/initial_state.h"

#include <algorithm>
#include <cstring>

namespace gfxsim {
namespace {

using isa::Feature;
using User = KernelDescriptor::User;
namespace slot = isa::slot;

u32 initial_mode(const KernelDescriptor& descriptor, const isa::Target& target) {
  u32 mode = descriptor.float_modes() | u32{descriptor.fp16_overflow()} << isa::mode::kFp16Overflow;
  if (!target.has(Feature::ids_in_trap_registers)) {
    mode |= u32{descriptor.dx10_clamp()} << isa::mode::kDx10Clamp | u32{descriptor.ieee_mode()}
                                                                        << isa::mode::kIeee;
  }
  return mode;
}

void set_user_sgprs(isa::Wave& wave, const Dispatch& dispatch) {
  const KernelDescriptor& descriptor = dispatch.kernel().descriptor;
  u32 next = 0;
  const auto give = [&](User registers, u64 value, u32 words = 2) {
    for (u32 word = 0; word < words && descriptor.wants(registers); ++word)
      wave.sgpr[next++] = low_word(value >> 32 * word);
  };
  constexpr u64 kSwizzled = u64{1} << 63;
  constexpr u32 kAddsLane = 1 << 23;
  give(User::scratch_buffer, isa::aperture::kScratchBuffer | kSwizzled);
  give(User::scratch_buffer, join_words(~0U, kAddsLane | 3 << 21));
  give(User::dispatch, dispatch.packet().address());
  give(User::queue, dispatch.packet().address() + Dispatch::kQueueOffset);
  give(User::kernarg, dispatch.arguments().address());
  give(User::dispatch_id, 0);
  give(User::flat_scratch, isa::aperture::kScratchBuffer);
  give(User::scratch_size, dispatch.scratch_bytes(), 1);
  if (!dispatch.shape().target->has(Feature::kernarg_preload)) return;
  const std::size_t words = std::min(descriptor.preloaded_words(), 32 - next);
  std::memcpy(&wave.sgpr[next],
              dispatch.arguments().bytes().data() + std::size_t{descriptor.first_preloaded_word()} * 4,
              words * 4);
}

/// In a cluster these give the cluster's position, and the workgroup's within it.
void set_trap_registers(isa::Wave& wave, const Dispatch& dispatch, const Dim3& workgroup) {
  const Dim3 size = dispatch.cluster().value_or(Dim3{1, 1, 1});
  u32 within = low_word(volume(size) - 1) << 24;
  for (u32 axis = 0; axis < 3; ++axis)
    within |= (workgroup[axis] % size[axis] | (size[axis] - 1) << 12) << 4 * axis;
  wave.sgpr[slot::kTtmp + 6] = within;
  wave.sgpr[slot::kTtmp + 7] = workgroup[1] / size[1] | workgroup[2] / size[2] << 16;
  wave.sgpr[slot::kTtmp + 8] = 1U << 30;
  wave.sgpr[slot::kTtmp + 9] = workgroup[0] / size[0];
  if (dispatch.cluster()) wave.cluster_state = 1 << 6 | low_word(wave.workgroup_number % volume(size)) << 21;
}

void set_dispatch_registers(isa::Wave& wave, const Dispatch& dispatch, const Dim3& workgroup) {
  wave.set_pair(slot::kTtmp + 6, dispatch.packet().address());
  std::ranges::copy(workgroup, &wave.sgpr[slot::kTtmp + 8]);
}

/// The descriptor asks for them in fours. A wave that is alone gets none.
u32 named_barriers(const Dispatch& dispatch) {
  if (!dispatch.shape().target->has(Feature::clusters) || dispatch.waves_per_workgroup() == 1) return 0;
  return std::min<u32>(field(dispatch.kernel().descriptor.resources3, 14, 3) * 4, isa::kNamedBarriers);
}

}  // namespace

InitialState::InitialState(const Dispatch& dispatch)
    : dispatch_(dispatch), work_items_(low_word(volume(dispatch.block()))) {
  const KernelDescriptor& descriptor = dispatch.kernel().descriptor;
  const isa::Target& target = *dispatch.shape().target;
  std::memset(first_.sgpr.data(), kUnwrittenByte, std::size_t{slot::kVcc} * 4);
  first_.pc = dispatch.program().base() + dispatch.program().kernel().first_instruction();
  first_.mode = initial_mode(descriptor, target);
  first_.named_barriers = named_barriers(dispatch);
  set_user_sgprs(first_, dispatch);

  const bool has_ids = !target.has(Feature::ids_in_trap_registers);
  u32 next = descriptor.user_sgprs();
  for (u32 axis = 0; axis < 3; ++axis)
    id_slots_[axis] = has_ids && descriptor.wants_workgroup_id(axis) ? next++ : slot::kDiscard;
  if (descriptor.wants_workgroup_info()) {
    if (has_ids) marks_first_ = next;
    if (target.has(Feature::wave_id_in_workgroup_info)) index_fields_.push_back({next, 20});
    first_.sgpr[next++] = dispatch.waves_per_workgroup();
  }
  // Each wave sees its own scratch memory at the same address.
  if (descriptor.wants_scratch_offset() && !target.has(Feature::architected_scratch)) first_.sgpr[next] = 0;
  if (!has_ids) index_fields_.push_back({slot::kTtmp + 8, 25});
  if (target.has(Feature::dispatch_in_trap_registers)) index_fields_.push_back({slot::kTtmp + 11, 0});

  const u32 lanes = dispatch.shape().lanes;
  const u32 axes = std::clamp(descriptor.work_item_axes(), 1U, 3U);
  const bool packed = target.has(Feature::packed_work_item_ids);
  id_words_ = packed ? lanes : axes * lanes;
  work_item_ids_.resize(std::size_t{id_words_} * dispatch.waves_per_workgroup(), ~0U);
  Dim3 id{};
  for (u32 item = 0; item < work_items_; ++item) {
    u32* words = &work_item_ids_[item / lanes * id_words_ + item % lanes];
    words[0] = 0;
    for (u32 axis = 0; axis < axes; ++axis) {
      if (packed) {
        words[0] |= id[axis] << 10 * axis;
      } else {
        words[axis * lanes] = id[axis];
      }
    }
    for (u32 axis = 0; axis < 3 && ++id[axis] == dispatch.block()[axis]; ++axis) id[axis] = 0;
  }
}

void InitialState::enter_workgroup(u64 number, const Dim3& position) {
  const isa::Target& target = *dispatch_.shape().target;
  first_.workgroup_number = low_word(number);
  first_.chiplet = low_word(number % dispatch_.chiplets());
  for (u32 axis = 0; axis < 3; ++axis) first_.sgpr[id_slots_[axis]] = position[axis];
  if (target.has(Feature::ids_in_trap_registers)) set_trap_registers(first_, dispatch_, position);
  if (target.has(Feature::dispatch_in_trap_registers)) set_dispatch_registers(first_, dispatch_, position);
}

void InitialState::start(isa::Wave& wave) const {
  wave.mode = first_.mode;
  wave.pc = first_.pc;
  wave.status = isa::WaveStatus::running;
  wave.barrier = 0;
  wave.workgroup_number = first_.workgroup_number;
  wave.chiplet = first_.chiplet;
  wave.cluster_state = first_.cluster_state;
  wave.named_barriers = first_.named_barriers;
  wave.instructions = 0;
  wave.polled_addresses = {};
  wave.next_polled = wave.repeated_polls = 0;
  // The slots after these hold constants, or nothing that outlasts an instruction.
  std::copy_n(first_.sgpr.begin(), slot::kZero, wave.sgpr.begin());
  for (const auto [number, first_bit] : index_fields_) wave.sgpr[number] |= wave.index << first_bit;
  if (wave.index == 0) wave.sgpr[marks_first_] |= 1U << 31;
  wave.set_pair(slot::kExec, low_bits(std::min(wave.lanes, work_items_ - wave.index * wave.lanes)));
  u32* registers = wave.reg(0).data();
  std::memcpy(registers, &work_item_ids_[wave.index * id_words_], id_words_ * sizeof(u32));
  std::memset(registers + id_words_, kUnwrittenByte,
              (dispatch_.shape().vgprs * wave.lanes - id_words_) * sizeof(u32));
}

}  // namespace gfxsim
