// A hint to compiled code.
#pragma once

extern "C" void gfxsim_unusual() noexcept;

namespace gfxsim::isa {

/// Starts a branch of a lane function that ordinary data seldom takes. Compiled code leaves the branch out,
/// and hands a wave that would take it to the interpreter.
inline void unusual() {
#ifdef GFXSIM_BITCODE
  gfxsim_unusual();
#endif
}

}  // namespace gfxsim::isa
