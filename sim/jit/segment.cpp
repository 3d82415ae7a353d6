#include "sim/jit/segment.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsX86.h>

#include "isa_models/numbers/float_rules.h"
#include "isa_models/vector/dpp.h"

namespace gfxsim::jit {
namespace {

using Form = isa::LaneFunction::Form;
using isa::Opcode;

bool holds_words(isa::Type type) { return type != isa::Type::none && type != isa::Type::lane_bit; }

/// The operands whose NaN, in an active lane, makes the value a NaN too.
llvm::SmallVector<Value*> spreaders_of(Value* value, const Value* active) {
  auto* made = llvm::dyn_cast<llvm::Instruction>(value);
  if (made == nullptr) return {};
  switch (made->getOpcode()) {
    case llvm::Instruction::FAdd:
    case llvm::Instruction::FSub:
    case llvm::Instruction::FMul:
    case llvm::Instruction::FDiv:
    case llvm::Instruction::FNeg:
    case llvm::Instruction::FPExt:
    case llvm::Instruction::FPTrunc:
    case llvm::Instruction::BitCast:
      return llvm::SmallVector<Value*>(made->operands());
    case llvm::Instruction::Select:
      if (made->getOperand(0) == active) return {made->getOperand(1)};
      return {};
    default:
      const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(made);
      if (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::fma)
        return llvm::SmallVector<Value*>(call->args());
      return {};
  }
}

}  // namespace

std::optional<Choice> choose_translation(Operations& operations, const isa::TypedStep& step,
                                         const StepGuess& guess, bool is_unusual) {
  switch (step.opcode) {
    case Opcode::load:
    case Opcode::store:
    case Opcode::load_scalars:
      return Accesses::can_take(step, guess) ? std::optional(Choice{}) : std::nullopt;
    case Opcode::fill:
    case Opcode::branch:
    case Opcode::end:
    case Opcode::copy:
    case Opcode::broadcast:
    case Opcode::change_signs:
    case Opcode::set_pair:
    case Opcode::and_masks:
    case Opcode::write_mode:
    case Opcode::read_lane:
    case Opcode::read_first_lane:
    case Opcode::write_lane:
    case Opcode::permute:
    case Opcode::move_lanes:
      return Choice{};
    default:
      break;
  }
  const Operation* operation = operations.find(step);
  if (operation == nullptr) return std::nullopt;
  const bool whole = operation->facts.form != Form::lanes ||
                     (operation->facts.ruled ? guess.meets_nans : is_unusual && operation->can_apply(true));
  return operation->can_apply(whole) ? std::optional(Choice{operation, whole}) : std::nullopt;
}

void SegmentBuilder::add_doubt(Value* condition, Value* active) {
  // A result from scalars may go to a scalar register, whatever EXEC is.
  if (!condition->getType()->isVectorTy() || !active->getType()->isVectorTy()) active = builder_.getTrue();
  auto* made = llvm::dyn_cast<llvm::Instruction>(condition);
  auto* compare = llvm::dyn_cast<llvm::FCmpInst>(condition);
  if (made != nullptr && made->getOpcode() == llvm::Instruction::Or) {
    for (Value* operand : made->operands()) add_doubt(operand, active);
  } else if (compare != nullptr && compare->getPredicate() == llvm::CmpInst::FCMP_UNO) {
    for (Value* operand : compare->operands()) possible_nans_.push_back({operand, active});
  } else {
    usual_.require(builder_.CreateNot(builder_.combine(llvm::Instruction::And, condition, active)));
  }
}

/// A NaN spreads, so only the ends of chains of arithmetic are examined, two at a time. Each test follows its
/// values at once, so that the host does not wait for a row of them at the end.
void SegmentBuilder::require_numbers() {
  llvm::DenseSet<std::pair<Value*, Value*>> covered;
  llvm::SmallVector<PossibleNan> ends;
  for (const auto& [value, active] : llvm::reverse(possible_nans_)) {
    if (covered.contains({value, active})) continue;
    if (!llvm::isa<llvm::Constant>(value) || !llvm::cast<llvm::Constant>(value)->isNullValue())
      ends.push_back({value, active});
    for (llvm::SmallVector<Value*> open = {value}; !open.empty();) {
      Value* next = open.pop_back_val();
      if (covered.insert({next, active}).second) open.append(spreaders_of(next, active));
    }
  }
  Conditions numbers(builder_);
  llvm::BasicBlock* block = builder_.GetInsertBlock();
  llvm::Instruction* last = nullptr;
  const auto follow = [&](Value* value) {
    auto* made = llvm::dyn_cast<llvm::Instruction>(value);
    if (made != nullptr && (last == nullptr || last->comesBefore(made))) last = made;
  };
  while (!ends.empty()) {
    const auto [one, active] = ends.pop_back_val();
    const bool pairs =
        !ends.empty() && ends.back().active == active && ends.back().value->getType() == one->getType();
    Value* other = pairs ? ends.pop_back_val().value : one;
    for (Value* value : {one, other, active}) follow(value);
    const auto next = last == nullptr ? block->begin() : std::next(last->getIterator());
    builder_.SetInsertPoint(block, next);
    Value* ordered = builder_.CreateFCmpORD(one, other);
    numbers.require(active == builder_.getTrue() ? ordered
                                                 : builder_.CreateOr(ordered, builder_.CreateNot(active)));
    if (next != block->begin()) follow(&*std::prev(next));
    builder_.SetInsertPoint(block);
  }
  usual_.include(numbers);
}

Value* SegmentBuilder::is_valid() {
  require_numbers();
  usual_.include(accesses.conditions());
  // LLVM would branch on each part, and move half the segment between the branches.
  return builder_.CreateFreeze(usual_.hold());
}

void SegmentBuilder::apply_to_lanes(const isa::Step& step, const Choice& choice) {
  const Operation& operation = *choice.operation;
  const isa::LaneFunction& facts = operation.facts;
  const auto extras = std::bit_cast<isa::LaneExtras>(step.imm);
  std::array<Parts, Operation::kParameters> sources;
  sources.fill(builder_.uniform(builder_.getInt32(0)));
  for (u32 index = 0; const u32 row : {step.a, step.b, step.c}) {
    for (u32 word = 0; holds_words(facts.sources[index]) && word < isa::words_of(facts.sources[index]);
         ++word)
      sources[2 * index + word] = registers.row(row + word * builder_.lanes);
    ++index;
  }
  if (operation.uses(Operation::kBit)) sources[Operation::kBit] = registers.mask(extras.mask_in);
  if (operation.uses(Operation::kLane))
    sources[Operation::kLane] = builder_.by_part([&](u32 part) { return builder_.lane_numbers(part); });
  sources[Operation::kImmediate] = builder_.uniform(
      builder_.getInt32(extras.immediate | (facts.ruled && choice.whole ? isa::FloatRules::kApply : 0)));

  const Parts exec = registers.exec();
  std::array<Parts, 2> words;
  Parts bits;
  for (u32 part = 0; part < builder_.parts; ++part) {
    Operation::Arguments arguments{};
    for (u32 index = 0; index < arguments.size(); ++index) arguments[index] = sources[index][part];
    const auto [known, is_new] = applied_.try_emplace({&operation, choice.whole, arguments});
    Operation::Result& result = known->second;
    if (is_new) result = operation.apply(builder_, arguments, choice.whole);
    for (u32 word = 0; word < 2; ++word) words[word].push_back(result.words[word]);
    bits.push_back(builder_.combine(llvm::Instruction::And, result.bit, exec[part]));
    for (Value* doubt : result.doubts) add_doubt(doubt, exec[part]);
  }
  for (u32 word = 0; holds_words(facts.result) && word < isa::words_of(facts.result); ++word)
    registers.set_row(step.d + word * builder_.lanes, words[word]);
  if (facts.carries || facts.result == isa::Type::lane_bit) registers.set_mask(extras.mask_out, bits);
}

void SegmentBuilder::apply_once(const isa::Step& step, const Operation& operation) {
  const isa::LaneFunction& facts = operation.facts;
  const bool changes_exec = facts.form == Form::exec_change;
  Operation::Arguments arguments;
  arguments.fill(builder_.getInt32(0));
  for (u32 index = 0; const u32 slot : {step.a, changes_exec ? isa::slot::kExec : step.b, step.c}) {
    for (u32 word = 0; holds_words(facts.sources[index]) && word < isa::words_of(facts.sources[index]);
         ++word)
      arguments[2 * index + word] = registers.slot(slot + word);
    ++index;
  }
  if (operation.uses(Operation::kBit))
    arguments[Operation::kBit] = builder_.CreateIsNotNull(registers.slot(isa::slot::kScc));
  arguments[Operation::kImmediate] = builder_.getInt32(low_word(step.imm));
  const Operation::Result result = operation.apply(builder_, arguments, true);
  const u32 words = holds_words(facts.result) ? isa::words_of(facts.result) : 0;
  for (u32 word = 0; word < words && changes_exec; ++word)
    registers.set_slot(isa::slot::kExec + word, result.words[word]);
  for (u32 word = 0; word < words; ++word)
    registers.set_slot(step.d + word, changes_exec && step.b != 0 ? arguments[2 + word] : result.words[word]);
  if (facts.carries || facts.result == isa::Type::lane_bit)
    registers.set_slot(isa::slot::kScc, builder_.CreateZExt(result.bit, builder_.getInt32Ty()));
}

/// Modulo the wave's lanes.
Value* SegmentBuilder::read_lane(const Parts& row, Value* lane) {
  lane = builder_.CreateAnd(lane, builder_.lanes - 1);
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(lane))
    return builder_.in_lane(row, known->getZExtValue());
  const Parts wide = builder_.by_part([&](u32 part) { return builder_.widen(row[part]); });
  return builder_.CreateExtractElement(llvm::concatenateVectors(builder_, wide), builder_.CreateFreeze(lane));
}

Parts SegmentBuilder::permute(const Parts& row, const Parts& sources) {
  return builder_.by_part([&](u32 part) {
    Value* source = builder_.widen(sources[part]);
    if (llvm::isa<llvm::Constant>(source)) {
      llvm::SmallVector<int, 16> picks;
      for (u32 lane = 0; lane < builder_.width; ++lane) {
        const auto* from =
            llvm::cast<llvm::ConstantInt>(llvm::cast<llvm::Constant>(source)->getAggregateElement(lane));
        picks.push_back(static_cast<int>(from->getZExtValue() % builder_.lanes));
      }
      return builder_.pick(row, picks);
    }
    // The host permutes among so many lanes, and the higher bits of the source choose among those results.
    u32 among = builder_.width == 16 ? 32 : 8;
    Parts results;
    for (u32 first = 0; first < builder_.parts; first += among / builder_.width) {
      Value* values = builder_.widen(row[first]);
      results.push_back(builder_.width == 16
                            ? builder_.CreateIntrinsic(llvm::Intrinsic::x86_avx512_vpermi2var_d_512,
                                                       {values, source, builder_.widen(row[first + 1])})
                            : builder_.CreateIntrinsic(llvm::Intrinsic::x86_avx2_permd, {values, source}));
    }
    for (; results.size() > 1; among *= 2) {
      Value* is_upper = builder_.CreateIsNotNull(builder_.CreateAnd(source, among));
      for (std::size_t index = 0; index < results.size(); index += 2)
        results[index / 2] = builder_.choose(is_upper, results[index + 1], results[index]);
      results.resize(results.size() / 2);
    }
    return results.front();
  });
}

void SegmentBuilder::move_lanes(const isa::Step& step) {
  const auto& move = step.detail<isa::LaneMove>();
  const Parts exec = registers.exec();
  const Parts row = registers.row(step.a);
  Parts moved;
  Parts enabled;
  for (u32 part = 0; part < builder_.parts; ++part) {
    const u32 first = part * builder_.width;
    const auto among = [&](Value* lanes, u64 mask) {
      llvm::SmallVector<llvm::Constant*, 16> bits;
      for (u32 lane = first; lane < first + builder_.width; ++lane)
        bits.push_back(builder_.getInt1(bit(mask, lane)));
      return builder_.combine(llvm::Instruction::And, lanes, llvm::ConstantVector::get(bits));
    };
    const llvm::SmallVector<int, 16> picks(&move.sources[first], &move.sources[first] + builder_.width);
    Value* valid =
        among(move.fetch_inactive ? builder_.getTrue() : builder_.pick(exec, picks), move.has_source);
    moved.push_back(builder_.choose(valid, builder_.pick(row, picks), builder_.getInt32(0)));
    enabled.push_back(builder_.combine(llvm::Instruction::And, among(exec[part], move.writable),
                                       move.zero_if_invalid ? builder_.getTrue() : valid));
  }
  registers.set_row(step.d, moved);
  registers.set_mask(step.b, enabled);
}

void SegmentBuilder::translate(const isa::TypedStep& step, const StepGuess& guess, const Choice& choice) {
  if (choice.operation != nullptr)
    return choice.operation->facts.form == Form::lanes ? apply_to_lanes(step, choice)
                                                       : apply_once(step, *choice.operation);
  const auto set_row = [&](const auto& make) { registers.set_row(step.d, builder_.by_part(make)); };
  switch (step.opcode) {
    case Opcode::load:
      return accesses.load(step, *guess.pattern);
    case Opcode::store:
      return accesses.store(step, *guess.pattern);
    case Opcode::load_scalars:
      return accesses.load_scalars(step);
    case Opcode::fill:
      return registers.set_row(step.d, builder_.uniform(builder_.getInt32(low_word(step.imm))));
    case Opcode::broadcast:
      return registers.set_row(step.d, builder_.uniform(registers.slot(step.a)));
    case Opcode::copy:
      for (u32 row = 0; row < step.b * builder_.lanes; row += builder_.lanes)
        registers.set_row(step.d + row, registers.row(step.a + row));
      return;
    case Opcode::change_signs:
      return set_row([&, row = registers.row(step.a)](u32 part) {
        return builder_.CreateXor(builder_.CreateAnd(row[part], ~step.b), step.c);
      });
    case Opcode::set_pair:
      registers.set_slot(step.d, builder_.getInt32(low_word(step.imm)));
      return registers.set_slot(step.d + 1, builder_.getInt32(high_word(step.imm)));
    case Opcode::and_masks:
      return registers.set_mask(step.d, builder_.by_part([&, one = registers.mask(step.a),
                                                          other = registers.mask(step.b)](u32 part) {
        return builder_.combine(llvm::Instruction::And, one[part], other[part]);
      }));
    case Opcode::write_mode: {
      Value* kept = builder_.CreateAnd(registers.slot(Registers::kMode), ~step.c);
      return registers.set_slot(
          Registers::kMode,
          builder_.CreateOr(kept,
                            builder_.CreateAnd(builder_.CreateShl(registers.slot(step.a), step.b), step.c)));
    }
    case Opcode::read_lane: {
      const Parts row = registers.row(step.a);
      return registers.set_slot(step.d, read_lane(row, registers.slot(step.b)));
    }
    case Opcode::read_first_lane: {
      Value* first = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, registers.bits(isa::slot::kExec),
                                                    builder_.getFalse());
      const Parts row = registers.row(step.a);
      return registers.set_slot(step.d, read_lane(row, builder_.CreateTrunc(first, builder_.getInt32Ty())));
    }
    case Opcode::write_lane: {
      Value* lane = builder_.CreateAnd(registers.slot(step.b), builder_.lanes - 1);
      return set_row([&, row = registers.row(step.d), value = registers.slot(step.a)](u32 part) {
        return builder_.choose(builder_.equal(builder_.lane_numbers(part), lane), value, row[part]);
      });
    }
    case Opcode::permute: {
      const Parts sources = registers.row(step.c);
      const Parts moved = permute(registers.row(step.a), sources);
      if (step.imm == 0) return registers.set_row(step.d, moved);
      const Parts active = builder_.by_part([&, exec = registers.exec()](u32 part) {
        return builder_.CreateSExt(exec[part], exec[part]->getType()->getWithNewBitWidth(32));
      });
      return set_row([&, found = permute(active, sources), others = registers.row(step.b)](u32 part) {
        return builder_.choose(builder_.CreateIsNeg(found[part]), moved[part], others[part]);
      });
    }
    case Opcode::move_lanes:
      return move_lanes(step);
    case Opcode::branch:
      jumps = builder_.CreateIsNull(registers.bits(step.a));
      if (step.b != 0) jumps = builder_.CreateNot(jumps);
      target = step.imm;
      return;
    default:
      ends_wave = true;
  }
}

}  // namespace gfxsim::jit
