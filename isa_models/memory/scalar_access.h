// The detail of a step of scalar memory.
#pragma once

#include "isa_models/memory/atomics.h"

namespace gfxsim::isa {

/// In the step, `d` is the data, `a` the base address or descriptor, and `b` the offset register.
struct ScalarAccess {
  u32 bytes;
  bool is_signed = false;
  bool in_buffer = false;
  Atomic::Apply apply = nullptr;
  DescriptorKind descriptor_kind = DescriptorKind::gfx9;
  i64 offset = 0;
  u32 scale = 1;  // of the offset register
  bool coherent = false;
};

}  // namespace gfxsim::isa
