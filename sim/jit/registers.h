// A wave's registers during a segment. They are read when first needed, and written back at its end.
#pragma once

#include <map>

#include "isa_models/wave.h"
#include "sim/jit/products.h"

namespace gfxsim::jit {

class Registers {
 public:
  /// MODE, as if it were a slot.
  static constexpr u32 kMode = isa::slot::kCount;

  /// `wave` points to the `Wave`, and `file` is its `vgpr`.
  Registers(Builder& builder, Value* wave, Value* file)
      : products(builder), builder_(builder), wave_(wave), file_(file) {}

  Parts row(u32 offset);
  void set_row(u32 offset, Parts parts);
  /// The product waits until its row is read.
  void defer(const isa::TypedStep& product);
  Value* slot(u32 number);
  void set_slot(u32 number, Value* value) { slots_[number] = {value, true}; }
  /// The slot is known to hold this.
  void assume(u32 number, u32 value) { slots_[number] = {builder_.getInt32(value)}; }

  Value* pair(u32 first);
  /// A bit for each lane, as one integer.
  Value* bits(u32 first) { return builder_.lanes == 32 ? slot(first) : pair(first); }
  Parts mask(u32 first);
  void set_mask(u32 first, const Parts& parts);
  Parts exec() { return mask(isa::slot::kExec); }

  void write_back();

  Products products;

 private:
  struct Row {
    Parts parts;
    bool is_changed = false;
    bool was_loaded = false;
  };

  struct Slot {
    Value* value;
    bool is_changed = false;
  };

  Parts row_before_products(u32 offset);

  Builder& builder_;
  Value* wave_;
  Value* file_;
  std::map<u32, Row> rows_;
  std::map<u32, Slot> slots_;
  /// Keeps a mask that goes from a compare to a choice out of the host's scalar registers.
  llvm::DenseMap<Value*, Parts> masks_by_word_;
};

}  // namespace gfxsim::jit
