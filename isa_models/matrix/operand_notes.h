// What a quick step finds out about a matrix operand as it brings it into the workspace.
#pragma once

#include "isa_models/host_vectors.h"
#include "isa_models/matrix/widen.h"

namespace gfxsim::isa {

using PanelWords = Vector<u32, kPanelWidth>;

/// The bits of the word that follows the operand's last row.
namespace operand_note {
/// Otherwise the first copy stands for all, and only it is there.
constexpr u32 kCopiesDiffer = 1;
/// The host's dot product of bf16 might not give an FMA's bits.
constexpr u32 kExtremeValues = 2;
}  // namespace operand_note

inline u32 notes_offset(const Widening& widening) {
  return static_cast<u32>(widening.rows.size() * sizeof(PanelWords));
}

/// Whether some 16 lanes differ from the first 16, in the registers that have `count` words in all.
[[gnu::always_inline]] inline bool copies_differ(const u32* words, u32 count, u32 lanes) {
  PanelWords differences{};
#pragma GCC unroll 2
  for (const u32* end = words + count; words != end; words += lanes) {
    for (u32 first = kPanelWidth; first < lanes; first += kPanelWidth)
      differences |= load<PanelWords>(words) ^ load<PanelWords>(words + first);
  }
  return any_bit(differences);
}

}  // namespace gfxsim::isa
