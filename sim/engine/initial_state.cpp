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

void set_system_sgprs(isa::Wave& wave, const Dispatch& dispatch, const Dim3& workgroup) {
  const KernelDescriptor& descriptor = dispatch.kernel().descriptor;
  const isa::Target& target = *dispatch.shape().target;
  const bool has_ids = !target.has(Feature::ids_in_trap_registers);
  u32 next = descriptor.user_sgprs();
  for (u32 axis = 0; axis < 3; ++axis) {
    if (has_ids && descriptor.wants_workgroup_id(axis)) wave.sgpr[next++] = workgroup[axis];
  }
  if (descriptor.wants_workgroup_info()) {
    wave.sgpr[next++] = u32{has_ids && wave.index == 0} << 31 | dispatch.waves_per_workgroup() |
                        (target.has(Feature::wave_id_in_workgroup_info) ? wave.index << 20 : 0);
  }
  // Each wave sees its own scratch memory at the same address.
  if (descriptor.wants_scratch_offset() && !target.has(Feature::architected_scratch)) wave.sgpr[next] = 0;
}

/// In a cluster these give the cluster's position, and the workgroup's within it.
void set_trap_registers(isa::Wave& wave, const Dispatch& dispatch, const Dim3& workgroup) {
  const Dim3 size = dispatch.cluster().value_or(Dim3{1, 1, 1});
  u32 within = low_word(volume(size) - 1) << 24;
  for (u32 axis = 0; axis < 3; ++axis)
    within |= (workgroup[axis] % size[axis] | (size[axis] - 1) << 12) << 4 * axis;
  wave.sgpr[slot::kTtmp + 6] = within;
  wave.sgpr[slot::kTtmp + 7] = workgroup[1] / size[1] | workgroup[2] / size[2] << 16;
  wave.sgpr[slot::kTtmp + 8] = wave.index << 25 | 1U << 30;
  wave.sgpr[slot::kTtmp + 9] = workgroup[0] / size[0];
  if (dispatch.cluster()) wave.cluster_state = 1 << 6 | low_word(wave.workgroup_number % volume(size)) << 21;
}

void set_dispatch_registers(isa::Wave& wave, const Dispatch& dispatch, const Dim3& workgroup) {
  wave.set_pair(slot::kTtmp + 6, dispatch.packet().address());
  std::ranges::copy(workgroup, &wave.sgpr[slot::kTtmp + 8]);
  wave.sgpr[slot::kTtmp + 11] = wave.index;
}

/// The descriptor asks for them in fours. A wave that is alone gets none.
u32 named_barriers(const Dispatch& dispatch) {
  if (!dispatch.shape().target->has(Feature::clusters) || dispatch.waves_per_workgroup() == 1) return 0;
  return std::min<u32>(field(dispatch.kernel().descriptor.resources3, 14, 3) * 4, isa::kNamedBarriers);
}

void set_work_item_ids(isa::Wave& wave, const Dispatch& dispatch) {
  const Dim3& block = dispatch.block();
  const u32 axes = std::min(dispatch.kernel().descriptor.work_item_axes(), 3U);
  const bool packed = dispatch.shape().target->has(Feature::packed_work_item_ids);
  const u32 first = wave.index * wave.lanes;
  const u32 active = std::min(wave.lanes, low_word(volume(block)) - first);
  wave.set_pair(slot::kExec, low_bits(active));
  for (u32 lane = 0; lane < active; ++lane) {
    const u32 item = first + lane;
    const Dim3 id = {item % block[0], item / block[0] % block[1], item / block[0] / block[1]};
    wave.reg(0)[lane] = id[0];
    for (u32 axis = 1; axis < axes; ++axis) {
      if (packed) {
        wave.reg(0)[lane] |= id[axis] << 10 * axis;
      } else {
        wave.reg(axis)[lane] = id[axis];
      }
    }
  }
}

}  // namespace

void initialize_wave(isa::Wave& wave, const Dispatch& dispatch, const Dim3& workgroup) {
  const isa::Target& target = *dispatch.shape().target;
  std::memset(wave.reg(0).data(), kUnwrittenByte, std::size_t{dispatch.shape().vgprs} * wave.lanes * 4);
  std::memset(wave.sgpr.data(), kUnwrittenByte, std::size_t{slot::kVcc} * 4);
  wave.pc = dispatch.program().base() + dispatch.program().kernel().first_instruction();
  wave.mode = initial_mode(dispatch.kernel().descriptor, target);
  set_user_sgprs(wave, dispatch);
  set_system_sgprs(wave, dispatch, workgroup);
  if (target.has(Feature::ids_in_trap_registers)) set_trap_registers(wave, dispatch, workgroup);
  if (target.has(Feature::dispatch_in_trap_registers)) set_dispatch_registers(wave, dispatch, workgroup);
  wave.named_barriers = named_barriers(dispatch);
  set_work_item_ids(wave, dispatch);
}

}  // namespace gfxsim
