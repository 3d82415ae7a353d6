// The lane functions' bitcode, and how it is applied to many lanes at once.
#pragma once

#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Module.h>

#include <map>

#include "isa_models/lane_function.h"
#include "sim/jit/builder.h"

namespace gfxsim::jit {

/// One lane function. It can be applied if it only computes, with no loop, call or table.
class Operation {
 public:
  /// The parameters of `lane_loop::Body::apply`. The two words of each source come first.
  enum Parameter : u8 { kBit = 6, kLane, kImmediate, kParameters };
  using Arguments = std::array<Value*, kParameters>;

  struct Result {
    std::array<Value*, 2> words;
    Value* bit;
    /// Where one of these holds, the lane takes a branch that was left out.
    llvm::SmallVector<Value*> doubts;
  };

  Operation(const isa::LaneFunction& function, llvm::Function& body);

  /// `whole` includes its unusual branches.
  bool can_apply(bool whole) const { return whole ? computes_all_ : computes_usual_; }
  bool uses(Parameter parameter) const { return !body_.getArg(parameter)->use_empty(); }
  /// Branches become choices. What depends only on scalars stays a scalar.
  Result apply(Builder& builder, const Arguments& arguments, bool whole) const;

  const isa::LaneFunction& facts;

 private:
  class Application;

  bool is_unusual(const llvm::BasicBlock* block) const;

  llvm::Function& body_;
  llvm::DominatorTree dominators_;
  llvm::PostDominatorTree post_dominators_;
  llvm::CallInst* result_ = nullptr;
  llvm::SmallVector<llvm::BasicBlock*> unusual_;  // the first block of each such branch
  bool computes_usual_ = true;
  bool computes_all_ = true;
};

/// For one thread at a time.
class Operations {
 public:
  Operations();

  llvm::LLVMContext& context() { return context_; }
  /// Null if the step is not a lane function.
  const Operation* find(const isa::Step& step);

 private:
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
  llvm::StringMap<llvm::Function*> bodies_;
  std::map<const isa::LaneFunction*, Operation> found_;
};

}  // namespace gfxsim::jit
