// Builds LLVM IR on a wave's lanes.
#pragma once

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "isa_models/types.h"

namespace gfxsim::jit {

using llvm::Value;

/// A row or a mask, as one value for each of the host's vectors. A scalar stands for itself in all their
/// lanes.
using Parts = llvm::SmallVector<Value*, 8>;

/// For `Builder::pick`: an element that may be anything.
constexpr int kAnyElement = -1;

class Builder : public llvm::IRBuilder<llvm::InstSimplifyFolder> {
 public:
  Builder(llvm::Module& module, u32 wave_lanes, u32 host_words)
      : IRBuilder(module.getContext(), llvm::InstSimplifyFolder(module.getDataLayout())),
        lanes(wave_lanes),
        width(host_words),
        parts(wave_lanes / host_words) {}

  /// No value from before is used again.
  void start_afresh(llvm::BasicBlock* block);
  /// What is built next comes straight after the value, unless that is a constant.
  void follow(Value* value);
  llvm::BasicBlock* new_block() {
    return llvm::BasicBlock::Create(getContext(), "", GetInsertBlock()->getParent());
  }

  llvm::VectorType* vector_of(llvm::Type* element) const {
    return llvm::FixedVectorType::get(element, width);
  }
  Value* widen(Value* value);
  /// Widens all of them if any is a vector, and returns whether one is.
  bool match(llvm::MutableArrayRef<Value*> values);
  Value* combine(llvm::Instruction::BinaryOps operation, Value* one, Value* other);
  Value* choose(Value* condition, Value* one, Value* other);
  Value* equal(Value* one, Value* other);

  Parts uniform(Value* value) const { return Parts(parts, value); }
  template <class Make>
  Parts by_part(const Make& make) const {
    Parts made;
    for (u32 part = 0; part < parts; ++part) made.push_back(make(part));
    return made;
  }
  Value* lane_numbers(u32 part);
  Value* in_lane(const Parts& row, u32 lane);
  /// The elements with these numbers, counting through all the sources. They are scalars if they are parts.
  Value* pick(llvm::ArrayRef<Value*> sources, llvm::ArrayRef<int> elements);

  Value* offset(Value* pointer, i64 bytes) { return CreatePtrAdd(pointer, getInt64(bytes)); }
  Value* load(llvm::Type* type, Value* pointer, i64 bytes) {
    return CreateAlignedLoad(type, offset(pointer, bytes), llvm::Align(1));
  }
  void store(Value* value, Value* pointer, i64 bytes) {
    CreateAlignedStore(value, offset(pointer, bytes), llvm::Align(1));
  }

  const u32 lanes;
  const u32 width;
  const u32 parts;

 private:
  llvm::DenseMap<Value*, Value*> widened_;
};

/// Conditions that must all hold, in every lane.
class Conditions {
 public:
  explicit Conditions(Builder& builder) : builder_(builder) {}

  void require(Value* condition);
  /// Of words. This takes the host less time than a compare for each.
  void require_zero(Value* word);
  void include(Conditions& others);
  Value* hold();

 private:
  void test_words();

  Builder& builder_;
  Value* scalar_ = builder_.getTrue();
  Value* vector_ = builder_.widen(builder_.getTrue());
  Value* words_ = builder_.widen(builder_.getInt32(0));
};

}  // namespace gfxsim::jit
