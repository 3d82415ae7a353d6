// The usual access, done quickly: every lane is active and in range. One check serves the wave, and lanes
// whose addresses are alike or consecutive move together. Any other access falls back to the plain steps.
#pragma once

#include "isa_models/memory/transfer.h"

namespace gfxsim::isa {

/// Whether decoding knows of nothing against a quick step.
bool may_be_quick(Lowering& lowering, const Addressing& how, Width width);
/// Takes the instruction's steps from `first` on away from it.
std::vector<Step> take_steps(Lowering& lowering, std::size_t first);

/// Emits `plain`, a load or store whose detail is an `Addressing`, or a quick step that stands for it.
void emit_for_whole_wave(Lowering& lowering, Direction direction, Width width, const Step& plain);

/// Puts a quick step in the place of the instruction's steps from `first` on, which load from `source` to
/// consecutive places in the LDS from M0.
void fuse_load_to_lds(Lowering& lowering, std::size_t first, const Addressing& source, Width width);

/// Likewise for those that load from `source` and put that into half of the register at the last one's `d`.
void fuse_half_load(Lowering& lowering, std::size_t first, const Addressing& source, Width width);

}  // namespace gfxsim::isa
