// The element formats of the buffer instructions that convert as they load and store.
#pragma once

#include <string_view>

#include "isa_models/memory/buffer_descriptor.h"

namespace gfxsim::isa {

struct BufferFormat {
  /// In the order of the descriptor's NUM_FORMAT.
  enum class Number : u8 { unorm, snorm, uscaled, sscaled, uint, sint, reserved, floating };

  u32 bits = 0;  // of a component; 0 for a format that is not modelled
  u32 components = 0;
  Number number = Number::unorm;

  u32 bytes() const { return bits / 8 * components; }
  bool is_integer() const { return number == Number::uint || number == Number::sint; }

  /// From a component's bits to a register's: an integer, or an f32.
  u32 widen(u32 component) const;
  u32 narrow(u32 word) const;
};

/// The format that the last word of a descriptor holds.
BufferFormat descriptor_format(DescriptorKind kind, u32 word);
/// The format that LLVM prints after `format:`; the default if `text` is empty.
BufferFormat named_format(std::string_view text);

}  // namespace gfxsim::isa
