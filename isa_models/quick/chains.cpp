#include "isa_models/quick/chains.h"

#include <algorithm>
#include <map>
#include <utility>

#include "isa_models/matrix/squares.h"

namespace gfxsim::isa {
namespace {

class Chainer {
 public:
  Chainer(std::span<const Instruction> instructions, u32 lanes)
      : instructions_(instructions), lanes_(lanes) {}

  StepList run() && {
    for (index_ = 0; index_ < instructions_.size(); ++index_) take(instructions_[index_]);
    --index_;
    finish([](const Waiting& /*any*/) { return true; });
    return std::move(list_);
  }

 private:
  struct Waiting {
    RegisterRange sum;
    RegisterRange addend;  // of the first step
    Chain steps;
  };

  /// A copy of an operand that is not made while its registers hold it.
  struct DeferredCopy {
    Step step;
    RegisterRange source;
  };

  /// Whether the last step is a product that goes straight to registers, from registers or from zero.
  bool may_wait(const Instruction& instruction) const {
    if (instruction.pipe != Pipe::matrix || instruction.steps.empty() || instruction.ends_block) return false;
    const TypedStep& step = instruction.steps.back();
    return step.opcode == Opcode::matrix_product && std::min(step.c, step.d) >= kStagingRows * lanes_;
  }

  void take(const Instruction& instruction) {
    if (!may_wait(instruction)) {
      finish([&](const Waiting& chain) { return is_in_the_way(chain, instruction); });
      // Only a waiting product can read its operands from their registers.
      make_copies([&](const DeferredCopy& /*any*/) { return instruction.pipe == Pipe::matrix; });
      save_operands(instruction);
      note_fills(instruction);
      list_.append(instruction.steps, index_);
      return;
    }
    const Step& step = instruction.steps.back();
    const RegisterRange sum = instruction.writes.front();
    const RegisterRange addend{step.c != kZeroAddend, step.c / lanes_ - kStagingRows, sum.count};
    // C is the last that it reads.
    const auto factors =
        std::span(instruction.reads).first(instruction.reads.size() - (addend.vector ? 1 : 0));
    const auto continues = [&](const Waiting& chain) {
      return chain.sum == sum && addend == sum && chain.steps.front().imm == step.imm &&
             chain.steps.size() < step.detail<SquareProduct>().routine.longest_chain;
    };
    finish([&](const Waiting& chain) {
      return continues(chain) ? touches(factors, sum) || loses_operand(chain, instruction)
                              : is_in_the_way(chain, instruction);
    });
    note_fills(instruction);
    for (const TypedStep& each : std::span(instruction.steps).first(instruction.steps.size() - 1)) {
      if (each.opcode == Opcode::copy_factor && each.a >= kStagingRows * lanes_) {
        copies_.insert({each.d, {each, {true, each.a / lanes_ - kStagingRows, each.rows}}});
      } else {
        list_.append({&each, 1}, index_);
      }
    }
    const auto own = std::ranges::find_if(waiting_, continues);
    (own != waiting_.end() ? *own : waiting_.emplace_back(Waiting{sum, addend})).steps.push_back(step);
    save_operands(instruction);
  }

  template <class IsDue>
  void make_copies(IsDue is_due) {
    std::erase_if(copies_, [&](const auto& entry) {
      if (!is_due(entry.second)) return false;
      const TypedStep step{entry.second.step};
      list_.append({&step, 1}, index_);
      return true;
    });
  }

  static bool multiplies(const Chain& chain, const DeferredCopy& copy) {
    return std::ranges::any_of(
        chain, [&](const Step& step) { return step.a == copy.step.d || step.b == copy.step.d; });
  }

  /// No later instruction uses an operand whose registers this one writes, but a waiting product may.
  void save_operands(const Instruction& instruction) {
    make_copies([&](const DeferredCopy& copy) {
      return touches(instruction.writes, copy.source) &&
             std::ranges::any_of(waiting_,
                                 [&](const Waiting& chain) { return multiplies(chain.steps, copy); });
    });
    std::erase_if(copies_,
                  [&](const auto& entry) { return touches(instruction.writes, entry.second.source); });
  }

  static bool touches(std::span<const Use> ranges, const RegisterRange& range) {
    return range.vector &&
           std::ranges::any_of(ranges, [&](const RegisterRange& each) { return each.overlaps(range); });
  }

  bool is_in_the_way(const Waiting& chain, const Instruction& instruction) const {
    return instruction.ends_block || touches(instruction.reads, chain.sum) ||
           touches(instruction.writes, chain.sum) || touches(instruction.writes, chain.addend) ||
           loses_operand(chain, instruction);
  }

  bool loses_operand(const Waiting& chain, const Instruction& instruction) const {
    for (const auto [first, bytes] : instruction.fills) {
      for (const Step& step : chain.steps) {
        for (const u32 operand : {step.a, step.b}) {
          if (operand < first + bytes && first < operand + operand_bytes_.at(operand)) return true;
        }
      }
    }
    return false;
  }

  void note_fills(const Instruction& instruction) {
    for (const auto [offset, bytes] : instruction.fills) {
      std::erase_if(copies_, [&, first = offset, end = offset + bytes](const auto& entry) {
        return entry.first < end && first < entry.first + operand_bytes_.at(entry.first);
      });
      operand_bytes_[offset] = bytes;
    }
  }

  /// From the operands' registers if all are still there, and otherwise from the workspace.
  void multiply(std::vector<Chain> chains) {
    const bool from_registers = std::ranges::all_of(chains, [&](const Chain& chain) {
      return std::ranges::all_of(
          chain, [&](const Step& step) { return copies_.contains(step.a) && copies_.contains(step.b); });
    });
    for (Chain& chain : chains) {
      if (!from_registers) make_copies([&](const DeferredCopy& copy) { return multiplies(chain, copy); });
      for (Step& step : std::span(chain).first(from_registers ? chain.size() : 0)) {
        step.a = copies_.at(step.a).step.a;
        step.b = copies_.at(step.b).step.a;
      }
    }
    list_.append(multiply_chains(chains, from_registers), index_);
  }

  /// Multiplies the chains that `is_due` picks. No waiting chain reads what another writes, so any order
  /// serves.
  template <class IsDue>
  void finish(IsDue is_due) {
    std::vector<Chain> due;
    std::erase_if(waiting_, [&](const Waiting& chain) {
      if (!is_due(chain)) return false;
      if (!due.empty() && due.front().front().imm != chain.steps.front().imm)
        multiply(std::exchange(due, {}));
      due.push_back(chain.steps);
      return true;
    });
    if (!due.empty()) multiply(std::move(due));
  }

  std::span<const Instruction> instructions_;
  u32 lanes_;
  u32 index_ = 0;
  StepList list_;
  std::vector<Waiting> waiting_;
  std::map<u32, u32> operand_bytes_;    // by offset in the workspace
  std::map<u32, DeferredCopy> copies_;  // likewise
};

}  // namespace

StepList chain_matrix_products(std::span<const Instruction> instructions, u32 lanes) {
  return Chainer(instructions, lanes).run();
}

}  // namespace gfxsim::isa
