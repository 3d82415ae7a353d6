#include "sim/jit/operations.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/Regex.h>

extern "C" const char gfxsim_bitcode[];
extern "C" const char gfxsim_bitcode_end[];

namespace gfxsim::jit {
namespace {

using llvm::BasicBlock;
using llvm::dyn_cast;
using llvm::Instruction;

/// A class's mangled name, without the counts that tell its lambdas apart.
std::string lasting_name(llvm::StringRef mangled) {
  constexpr const char* kDigits = "0123456789";
  std::string name;
  for (const llvm::StringRef piece : llvm::split(mangled, "$_")) name += piece.trim(kDigits);
  return name;
}

bool calls(const Instruction& instruction, llvm::StringRef name) {
  const auto* call = dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName() == name;
}

bool is_number(const Value* value) {
  const llvm::Type* type = value->getType();
  return (type->isIntegerTy() && type->getIntegerBitWidth() <= 64) || type->isHalfTy() || type->isFloatTy() ||
         type->isDoubleTy();
}

/// Whether it can run in any lane without harm, and the host has instructions for it.
bool only_computes(const Instruction& instruction) {
  if (const auto* call = dyn_cast<llvm::IntrinsicInst>(&instruction)) {
    static const llvm::Regex kKnown(
        "^llvm.(fma|fabs|copysign|sqrt|floor|ceil|trunc|nearbyint|roundeven|is.fpclass|abs|[su](min|max)|"
        "ct(pop|lz|tz)|bitreverse|bswap|fsh[lr]|[su](add|sub).(sat|with.overflow)|assume)$");
    return kKnown.match(llvm::Intrinsic::getBaseName(call->getIntrinsicID())) &&
           llvm::all_of(call->args(), is_number);
  }
  if (instruction.isTerminator()) return !llvm::isa<llvm::CallBase>(instruction);
  if (llvm::isa<llvm::ExtractValueInst>(instruction)) return true;
  if (instruction.isIntDivRem() || instruction.getOpcode() == Instruction::FRem) return false;
  return llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CastInst, llvm::CmpInst, llvm::SelectInst,
                   llvm::PHINode, llvm::FreezeInst>(instruction) &&
         is_number(&instruction) && llvm::all_of(instruction.operands(), [](const Value* operand) {
           return is_number(operand) && !llvm::isa<llvm::ConstantExpr>(operand);
         });
}

bool is_false(const Value* condition) {
  return llvm::isa<llvm::Constant>(condition) && llvm::cast<llvm::Constant>(condition)->isNullValue();
}

}  // namespace

/// Each value is built when it is first needed, so a choice by a constant builds only one side.
class Operation::Application {
 public:
  Application(const Operation& operation, Builder& builder, const Arguments& arguments, bool whole)
      : operation_(operation), builder_(builder), arguments_(arguments), whole_(whole) {}

  Value* value_of(Value* original) {
    if (llvm::isa<llvm::Constant>(original)) return defined(original);
    if (const auto* argument = dyn_cast<llvm::Argument>(original)) return arguments_[argument->getArgNo()];
    if (Value* known = values_.lookup(original)) return known;
    Value* built = defined(build(*llvm::cast<Instruction>(original)));
    return values_[original] = built;
  }

  /// Whether a lane that is at `root`, which dominates the block, comes to it.
  Value* reaches(BasicBlock* block, BasicBlock* root) {
    if (block == root) return builder_.getTrue();
    if (Value* known = reached_.lookup({block, root})) return known;
    BasicBlock* dominator = dominator_of(block);
    Value* reached = builder_.getFalse();
    if (dominator != root) {
      reached = reaches(dominator, root);
      if (!is_false(reached))
        reached = builder_.combine(Instruction::And, reached, reaches(block, dominator));
    } else if (operation_.post_dominators_.dominates(block, root)) {
      reached = builder_.getTrue();
    } else {
      for (BasicBlock* before : llvm::predecessors(block))
        reached = builder_.combine(Instruction::Or, reached, passes(before, block, root));
    }
    return reached_[{block, root}] = reached;
  }

 private:
  BasicBlock* dominator_of(BasicBlock* block) const {
    return operation_.dominators_[block]->getIDom()->getBlock();
  }
  bool is_left_out(const BasicBlock* block) const { return !whole_ && operation_.is_unusual(block); }

  /// A branch that no lane takes may fold to poison, which would spread to the conditions of other branches.
  static Value* defined(Value* value) {
    auto* constant = dyn_cast<llvm::Constant>(value);
    if (constant == nullptr) return value;
    if (llvm::isa<llvm::UndefValue>(constant)) return llvm::Constant::getNullValue(value->getType());
    return llvm::Constant::replaceUndefsWith(constant,
                                             llvm::Constant::getNullValue(value->getType()->getScalarType()));
  }

  Value* passes(BasicBlock* from, BasicBlock* to, BasicBlock* root) {
    if (is_left_out(from)) return builder_.getFalse();
    Value* reached = reaches(from, root);
    return is_false(reached)
               ? reached
               : builder_.combine(Instruction::And, reached, goes_on(*from->getTerminator(), to));
  }

  Value* goes_on(Instruction& branch, BasicBlock* to) {
    if (llvm::all_of(llvm::successors(&branch),
                     [&](BasicBlock* next) { return next == to || (is_left_out(next) && !is_left_out(to)); }))
      return builder_.getTrue();
    Value* condition = value_of(branch.getOperand(0));
    auto* cases = dyn_cast<llvm::SwitchInst>(&branch);
    if (cases == nullptr) return branch.getSuccessor(0) == to ? condition : builder_.CreateNot(condition);
    const bool is_default = cases->getDefaultDest() == to;
    Value* matches = builder_.getFalse();
    for (const auto& each : cases->cases()) {
      if ((each.getCaseSuccessor() == to) != is_default)
        matches = builder_.combine(Instruction::Or, matches, builder_.equal(condition, each.getCaseValue()));
    }
    return is_default ? builder_.CreateNot(matches) : matches;
  }

  Value* merge(llvm::PHINode& phi) {
    Value* merged = nullptr;
    for (u32 index = 0; index < phi.getNumIncomingValues(); ++index) {
      Value* taken = passes(phi.getIncomingBlock(index), phi.getParent(), dominator_of(phi.getParent()));
      if (is_false(taken)) continue;
      Value* value = value_of(phi.getIncomingValue(index));
      merged = merged == nullptr ? value : builder_.choose(taken, value, merged);
    }
    return merged != nullptr ? merged : llvm::Constant::getNullValue(phi.getType());
  }

  llvm::Type* wide_type(llvm::Type* type) const {
    if (!type->isStructTy()) return builder_.vector_of(type);
    return llvm::StructType::get(wide_type(type->getStructElementType(0)),
                                 wide_type(type->getStructElementType(1)));
  }

  Value* build(Instruction& original) {
    if (auto* phi = dyn_cast<llvm::PHINode>(&original)) return merge(*phi);
    if (auto* part = dyn_cast<llvm::ExtractValueInst>(&original))
      return builder_.CreateExtractValue(value_of(part->getAggregateOperand()), part->getIndices());
    if (llvm::isa<llvm::SelectInst>(original)) {
      if (const auto* known = dyn_cast<llvm::ConstantInt>(value_of(original.getOperand(0))))
        return value_of(original.getOperand(known->isOne() ? 1 : 2));
    }
    auto* call = dyn_cast<llvm::IntrinsicInst>(&original);
    llvm::SmallVector<Value*> operands;
    for (Value* operand : call != nullptr ? call->args() : original.operands())
      operands.push_back(value_of(operand));
    // An intrinsic's last argument may be a flag, which stays a scalar.
    const bool has_flag = call != nullptr && call->paramHasAttr(operands.size() - 1, llvm::Attribute::ImmArg);
    const bool is_wide = builder_.match(llvm::MutableArrayRef(operands).drop_back(has_flag ? 1 : 0));
    llvm::Type* type = is_wide ? wide_type(original.getType()) : original.getType();
    Value* built = nullptr;
    if (call != nullptr) {
      if (has_flag && call->getIntrinsicID() != llvm::Intrinsic::is_fpclass)
        operands.back() = builder_.getFalse();
      built = builder_.CreateIntrinsic(type, call->getIntrinsicID(), operands);
    } else {
      Instruction* copy = original.clone();
      copy->dropPoisonGeneratingAnnotations();
      copy->dropUnknownNonDebugMetadata();
      copy->mutateType(type);
      for (u32 index = 0; index < operands.size(); ++index) copy->setOperand(index, operands[index]);
      built = builder_.Insert(copy);
    }
    auto* made = dyn_cast<Instruction>(built);
    Value* simpler = made != nullptr ? llvm::simplifyInstruction(made, made->getDataLayout()) : nullptr;
    return simpler != nullptr ? simpler : built;
  }

  const Operation& operation_;
  Builder& builder_;
  const Arguments& arguments_;
  bool whole_;
  llvm::SmallDenseMap<Value*, Value*, 16> values_;
  llvm::SmallDenseMap<std::pair<BasicBlock*, BasicBlock*>, Value*> reached_;
};

Operation::Operation(const isa::LaneFunction& function, llvm::Function& body)
    : facts(function), body_(body), dominators_(body), post_dominators_(body) {
  for (BasicBlock& block : body) {
    if (llvm::any_of(block, [](const Instruction& each) { return calls(each, "gfxsim_unusual"); }))
      unusual_.push_back(&block);
  }
  const auto refuse = [&](const BasicBlock* block) {
    computes_all_ = false;
    computes_usual_ &= is_unusual(block);
  };
  for (auto cycle = llvm::scc_begin(&body); !cycle.isAtEnd(); ++cycle) {
    if (cycle.hasCycle()) llvm::for_each(*cycle, refuse);
  }
  u32 results = 0;
  for (BasicBlock& block : body) {
    for (Instruction& instruction : block) {
      if (calls(instruction, "gfxsim_result")) {
        result_ = llvm::cast<llvm::CallInst>(&instruction);
        results += is_unusual(&block) ? 2 : 1;
      } else if (!calls(instruction, "gfxsim_unusual") && !only_computes(instruction)) {
        refuse(&block);
      }
    }
  }
  if (results != 1) computes_all_ = computes_usual_ = false;
}

bool Operation::is_unusual(const BasicBlock* block) const {
  return llvm::any_of(unusual_, [&](const BasicBlock* first) { return dominators_.dominates(first, block); });
}

Operation::Result Operation::apply(Builder& builder, const Arguments& arguments, bool whole) const {
  Application application(*this, builder, arguments, whole);
  const auto given = [&](u32 index) { return application.value_of(result_->getArgOperand(index)); };
  Result result{{given(0), given(1)}, given(2)};
  for (BasicBlock* first : whole ? llvm::ArrayRef<BasicBlock*>() : unusual_)
    result.doubts.push_back(application.reaches(first, &body_.getEntryBlock()));
  return result;
}

Operations::Operations() {
  context_.setDiscardValueNames(true);
  const llvm::StringRef bitcode(gfxsim_bitcode, gfxsim_bitcode_end - gfxsim_bitcode);
  module_ = llvm::cantFail(llvm::getLazyBitcodeModule({bitcode, "lane functions"}, context_));
  for (llvm::Function& function : *module_) {
    const auto [owner, parameters] = function.getName().rsplit("5applyE");
    if (parameters.empty()) continue;
    const auto [entry, is_new] = bodies_.try_emplace(lasting_name(owner.drop_front(2)), &function);
    if (!is_new) entry->second = nullptr;
  }
}

const Operation* Operations::find(const isa::Step& step) {
  const isa::LaneFunction* function = isa::lane_function_of(step);
  if (function == nullptr) return nullptr;
  if (const auto known = found_.find(function); known != found_.end()) return &known->second;
  llvm::Function* body = bodies_.lookup(lasting_name(llvm::StringRef(function->body->name()).drop_back()));
  if (body == nullptr) return nullptr;
  llvm::cantFail(body->materialize());
  return &found_.try_emplace(function, *function, *body).first->second;
}

}  // namespace gfxsim::jit
