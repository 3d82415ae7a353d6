#include "sim/jit/translator.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Local.h>

#include "isa_models/quick/product_tiles.h"
#include "sim/jit/segment.h"

namespace gfxsim::jit {
namespace {

/// LLVM's time grows faster than the length of a segment.
constexpr u32 kLongestSegment = 128;

class Translator {
 public:
  Translator(std::span<const Source> blocks, const Shape& shape, Operations& operations, llvm::Module& module)
      : blocks_(blocks), operations_(operations), builder_(module, shape.lanes, shape.host_words) {
    llvm::Type* pointer = builder_.getPtrTy();
    function_ = llvm::Function::Create(
        llvm::FunctionType::get(builder_.getInt32Ty(), {pointer, pointer, builder_.getInt32Ty()}, false),
        llvm::Function::ExternalLinkage, kFunctionName, module);
    function_->setDoesNotThrow();
    for (const char* name : {"prefer-vector-width", "min-legal-vector-width"})
      function_->addFnAttr(name, std::to_string(shape.host_words * 32));
    wave_ = function_->getArg(0);
    frame_ = function_->getArg(1);
    builder_.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", function_));
    file_ = builder_.load(pointer, wave_, offsetof(isa::Wave, vgpr));
    pointers_ = {builder_.load(pointer, frame_, offsetof(Frame, windows)),
                 builder_.load(pointer, frame_, offsetof(Frame, nothing))};
    llvm::BasicBlock* no_segment = builder_.new_block();
    entries_ = builder_.CreateSwitch(function_->getArg(2), no_segment);
    builder_.SetInsertPoint(no_segment);
    builder_.CreateUnreachable();
    builder_.SetInsertPoint(builder_.new_block());
    exit_ = builder_.CreatePHI(builder_.getInt32Ty(), 0);
    builder_.CreateRet(exit_);
    for (std::size_t count = 0; count < blocks.size(); ++count) starts_.push_back(builder_.new_block());
  }

  Layout run() && {
    for (block_ = 0; block_ < blocks_.size(); ++block_) translate_block();
    for (llvm::BasicBlock& block : llvm::reverse(*function_)) {
      for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::reverse(block))) {
        if (llvm::isInstructionTriviallyDead(&instruction)) instruction.eraseFromParent();
      }
    }
    return std::move(layout_);
  }

 private:
  const Source& source() const { return blocks_[block_]; }
  Value* exit_code(Exit exit, std::size_t index) {
    return builder_.getInt32(index << kExitBits | static_cast<u32>(exit));
  }

  /// PCs count from the first block's, so that the code is the same wherever a kernel is loaded.
  Value* relative(u64 pc) { return builder_.getInt64(pc - blocks_.front().pc); }
  Value* first_pc() { return builder_.load(builder_.getInt64Ty(), frame_, offsetof(Frame, first_pc)); }
  void store_pc(Value* pc) {
    builder_.store(builder_.CreateAdd(first_pc(), pc), wave_, offsetof(isa::Wave, pc));
  }

  void leave(Value* code) {
    exit_->addIncoming(code, builder_.GetInsertBlock());
    builder_.CreateBr(exit_->getParent());
  }

  /// Goes on in a new block of LLVM's if the condition holds.
  template <class MakeCode>
  void leave_unless(Value* condition, MakeCode make_code) {
    if (condition == builder_.getTrue()) return;
    llvm::BasicBlock* leaving = builder_.new_block();
    llvm::BasicBlock* staying = builder_.new_block();
    builder_.CreateCondBr(condition, staying, leaving,
                          llvm::MDBuilder(builder_.getContext()).createLikelyBranchWeights());
    builder_.SetInsertPoint(leaving);
    leave(make_code());
    builder_.SetInsertPoint(staying);
  }

  void open_registers() {
    pointers_.dropped = builder_.offset(wave_, offsetof(isa::Wave, dropped_stores));
    segment_.emplace(builder_, wave_, file_, pointers_, layout_.sites);
  }

  void begin_segment(u32 instruction) {
    llvm::BasicBlock* start = instruction == 0 && !has_called_ ? starts_[block_] : builder_.new_block();
    if (start != starts_[block_]) builder_.CreateBr(start);
    builder_.start_afresh(start);
    workspace_ = builder_.load(builder_.getPtrTy(), wave_, offsetof(isa::Wave, matrix_workspace));
    entries_->addCase(builder_.getInt32(layout_.segments.size()), start);
    layout_.segments.push_back({block_, instruction, low_word(layout_.sites.size())});
    open_registers();
    if (instruction == 0) segment_->registers.assume(Registers::kMode, source().context.mode);
    // An instruction that writes EXEC is the last of its block.
    for (u32 word = 0; word < builder_.lanes / 32 && source().context.all_lanes != 0; ++word)
      segment_->registers.assume(isa::slot::kExec + word, ~0U);
  }

  void end_segment() {
    const std::size_t index = layout_.segments.size() - 1;
    layout_.segments.back().end_site = low_word(layout_.sites.size());
    const std::optional<isa::OwningStep> multiply = save_factors();
    leave_unless(segment_->is_valid(), [&] {
      return builder_.CreateSelect(segment_->accesses.conditions().hold(),
                                   exit_code(Exit::met_unusual, index),
                                   exit_code(Exit::missed_access, index));
    });
    segment_->accesses.write_back();
    if (!segment_->ends_wave) segment_->registers.write_back();
    if (multiply) call({{{multiply->step}}, {nullptr}, multiply->detail});
  }

  /// Gives the step that adds the waiting products to their registers.
  std::optional<isa::OwningStep> save_factors() {
    Products& products = segment_->registers.products;
    if (products.rows().empty() || segment_->ends_wave) return std::nullopt;
    if (std::optional<isa::OwningStep> multiply = products.save(workspace_)) return multiply;
    for (const u32 row : products.rows()) segment_->registers.row(row);
    return std::nullopt;
  }

  /// Gives whether no step threw.
  Value* call(Call steps) {
    llvm::Type* pointer = builder_.getPtrTy();
    auto* type =
        llvm::FunctionType::get(builder_.getInt8Ty(), {pointer, pointer, builder_.getInt32Ty()}, false);
    Value* ran = builder_.CreateCall(type, builder_.load(pointer, frame_, offsetof(Frame, call)),
                                     {wave_, frame_, builder_.getInt32(layout_.calls.size())});
    layout_.calls.push_back(std::move(steps));
    return builder_.CreateTrunc(ran, builder_.getInt1Ty());
  }

  void call_instructions(u32 first, u32 end) {
    Call steps;
    for (const isa::Instruction& instruction : source().instructions.subspan(first, end - first)) {
      llvm::append_range(steps.steps, instruction.steps);
      steps.owners.resize(steps.steps.size(), &instruction);
    }
    layout_.called_instructions += end - first;
    store_pc(relative(source().end_pc));
    leave_unless(call(std::move(steps)), [&] { return exit_code(Exit::threw, 0); });
    has_called_ = true;
  }

  /// For each of its steps, unless one cannot be compiled.
  std::optional<std::vector<Choice>> choices_for(u32 instruction) {
    std::vector<Choice> choices;
    for (const auto& [step, guess] :
         llvm::zip(source().plain[instruction].steps, source().guesses.steps[instruction])) {
      const auto choice = choose_translation(operations_, step, guess, source().guesses.is_unusual);
      if (!choice) return std::nullopt;
      choices.push_back(*choice);
    }
    return choices;
  }

  void translate_block() {
    const auto count = static_cast<u32>(source().plain.size());
    layout_.first_segments.push_back(low_word(layout_.segments.size()));
    has_called_ = false;
    begin_segment(0);
    const bool defers =
        builder_.width == isa::slice_lanes() && Products::census_of(source().plain, builder_.lanes).wait;
    for (u32 next = 0, length = 0; next < count;) {
      const std::vector<isa::TypedStep>& steps = source().plain[next].steps;
      const std::optional<std::vector<Choice>> choices = choices_for(next);
      if (!choices) {
        const u32 first = next++;
        while (next < count && (source().plain[next].steps.empty() || !choices_for(next))) ++next;
        end_segment();
        call_instructions(first, next);
        if (next == count) {
          open_registers();
          return leave_block(builder_.CreateSub(
              builder_.load(builder_.getInt64Ty(), wave_, offsetof(isa::Wave, pc)), first_pc()));
        }
        begin_segment(next);
        length = 0;
        continue;
      }
      const auto must_wait = [&](const isa::TypedStep& step) { return segment_->accesses.must_wait(step); };
      const bool waits = defers && Products::can_wait(source().plain[next], builder_.lanes);
      length += waits || steps.empty() ? 0 : 1;
      if (length > (defers ? 4 : 1) * kLongestSegment || llvm::any_of(steps, must_wait)) {
        end_segment();
        begin_segment(next);
        length = 0;
      }
      for (const auto& [step, guess, choice] : llvm::zip(steps, source().guesses.steps[next], *choices)) {
        if (waits && step.d >= isa::kStagingRows * builder_.lanes) {
          segment_->registers.defer(step);
        } else {
          segment_->translate(step, guess, choice);
        }
      }
      ++next;
    }
    end_segment();
    Value* pc = relative(source().end_pc);
    leave_block(segment_->jumps == nullptr
                    ? pc
                    : builder_.CreateSelect(segment_->jumps, relative(segment_->target), pc));
  }

  /// Goes straight to the next block if that is in the region, and the wave may go on.
  void leave_block(Value* pc) {
    Value* instructions =
        builder_.CreateAdd(builder_.load(builder_.getInt64Ty(), wave_, offsetof(isa::Wave, instructions)),
                           builder_.getInt64(source().plain.size()));
    builder_.store(instructions, wave_, offsetof(isa::Wave, instructions));
    const auto status = [&](isa::WaveStatus value) { return builder_.getInt8(static_cast<u8>(value)); };
    llvm::BasicBlock* leaving = builder_.new_block();
    const auto go = [&](Value* condition, llvm::BasicBlock* to) {
      llvm::BasicBlock* otherwise = builder_.new_block();
      builder_.CreateCondBr(condition, to, otherwise);
      builder_.SetInsertPoint(otherwise);
    };
    if (segment_->ends_wave) {
      builder_.store(status(isa::WaveStatus::ended), wave_, offsetof(isa::Wave, status));
    } else if (!source().successors.empty()) {
      go(builder_.CreateICmpUGE(instructions,
                                builder_.load(builder_.getInt64Ty(), frame_, offsetof(Frame, end))),
         leaving);
      if (has_called_) {
        go(builder_.CreateICmpNE(builder_.load(builder_.getInt8Ty(), wave_, offsetof(isa::Wave, status)),
                                 status(isa::WaveStatus::running)),
           leaving);
      }
      Value* mode = segment_->registers.slot(Registers::kMode);
      Value* all_lanes =
          builder_.CreateIsNull(builder_.CreateNot(segment_->registers.bits(isa::slot::kExec)));
      for (const u32 index : source().successors) {
        const Source& next = blocks_[index];
        Conditions is_next(builder_);
        is_next.require(builder_.equal(pc, relative(next.pc)));
        is_next.require(builder_.equal(mode, builder_.getInt32(next.context.mode)));
        is_next.require(next.context.all_lanes != 0 ? all_lanes : builder_.CreateNot(all_lanes));
        go(is_next.hold(), starts_[index]);
      }
    }
    builder_.CreateBr(leaving);
    builder_.SetInsertPoint(leaving);
    store_pc(pc);
    leave(exit_code(Exit::left, block_));
  }

  std::span<const Source> blocks_;
  Operations& operations_;
  Builder builder_;
  llvm::Function* function_;
  Value* wave_;
  Value* frame_;
  Value* file_;
  Value* workspace_ = nullptr;
  Accesses::Pointers pointers_{};
  llvm::SwitchInst* entries_;
  llvm::PHINode* exit_;
  std::vector<llvm::BasicBlock*> starts_;  // by block
  Layout layout_;

  u32 block_ = 0;
  bool has_called_ = false;  // in this block
  std::optional<SegmentBuilder> segment_;
};

}  // namespace

Layout translate(std::span<const Source> blocks, const Shape& shape, Operations& operations,
                 llvm::Module& module) {
  return Translator(blocks, shape, operations, module).run();
}

}  // namespace gfxsim::jit
