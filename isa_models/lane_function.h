// The steps that apply a typed function. The build also makes LLVM bitcode of each such function, so that
// compiled code means what the step does.
#pragma once

#include <span>
#include <string_view>
#include <typeinfo>

#include "isa_models/instruction.h"

namespace gfxsim::isa {

/// What a lane step keeps in `Step::imm`.
struct LaneExtras {
  u16 mask_in = slot::kZero;
  u16 mask_out = slot::kDiscard;
  u32 immediate = 0;
};

struct alignas(32) LaneFunction {
  enum class Form : u8 {
    lanes,        // on rows, with `LaneExtras`
    scalar,       // on slots, with SCC as its bit and `Step::imm` as its immediate
    exec_change,  // from the slot `a` and EXEC to EXEC; the slot `d` gets the old EXEC if `b`, else the new
  };

  Step::Run run;
  /// The class that has the function in the bitcode, as `apply`.
  const std::type_info* body;
  Form form;
  bool ruled;  // it takes `FloatRules`
  bool carries;
  Type result;
  std::array<Type, 5> sources;
};

/// Null if the step is another kind, or the compiler is not clang.
const LaneFunction* lane_function_of(const Step& step);

/// A mangled name tells a lambda only by a count, which differs between two compiles. This adds where in its
/// file each lambda of `Function` stands.
template <class Function>
consteval u64 place_of() {
  u64 hash = 0;
  u64 before_word = 0;
  for (const char letter : std::string_view(__PRETTY_FUNCTION__)) {
    hash = letter == '/' ? before_word : (hash + static_cast<u8>(letter)) * 0x100000001b3;
    if (letter == '(') before_word = hash;
  }
  return hash;
}

}  // namespace gfxsim::isa
