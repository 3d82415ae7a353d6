// The read-modify-write operations that every memory shares.
#pragma once

#include <span>
#include <string>

#include "isa_models/memory/addressing.h"

namespace gfxsim::isa {

/// The denormals that a float atomic takes for zeros.
struct Flushing {
  bool inputs = false;
  bool result = false;  // of a minimum or maximum: whether it is the flushed input, and not the original
};

struct Atomic {
  /// Updates aligned memory and returns what it held. `second` is the compared value, or a second operand.
  using Apply = u64 (*)(std::byte* at, u64 data, u64 second, Flushing flushing);
  /// The same for words that no other thread sees.
  using ApplyToCopies = void (*)(std::span<const u32> old, const u32* data, u32* fresh, Flushing flushing);
  /// The guides' rules for denormals go by these.
  enum class Kind : u8 { integer, add_f32, add_f64, add_pairs, compare_f32, compare_f64 };

  std::string names;      // after "global_atomic_" and the like, on each generation
  std::string lds_names;  // after "ds_", with % where "_rtn" goes
  u32 bytes;
  bool has_second;
  Apply apply;
  Kind kind = Kind::integer;
  ApplyToCopies apply_to_copies = nullptr;  // only for words, and without a second operand

  /// The other operations with a second operand exist only in the LDS.
  Traits traits() const {
    return (has_second ? trait::kCompareSwap : 0) | (kind != Kind::integer ? trait::kFloatAtomic : 0);
  }
};

std::span<const Atomic> all_atomics();

/// Throws unless the address is a multiple of the size, as hardware demands.
void require_alignment(const std::byte* at, u32 bytes);

/// `result` receives the old values, and may be a source.
void emit_atomic(Lowering& lowering, const Addressing& addressing, const Atomic& atomic, Row data, Row second,
                 Row result);

}  // namespace gfxsim::isa
