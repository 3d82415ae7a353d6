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

  /// Whether the last step is a product that goes straight to registers, from registers or from zero.
  bool may_wait(const Instruction& instruction) const {
    if (instruction.pipe != Pipe::matrix || instruction.steps.empty() || instruction.ends_block) return false;
    const TypedStep& step = instruction.steps.back();
    return step.opcode == Opcode::matrix_product && std::min(step.c, step.d) >= kStagingRows * lanes_;
  }

  void take(const Instruction& instruction) {
    if (!may_wait(instruction)) {
      finish([&](const Waiting& chain) { return is_in_the_way(chain, instruction); });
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
             chain.steps.size() < longest_chain(step);
    };
    finish([&](const Waiting& chain) {
      return continues(chain) ? touches(factors, sum) || loses_operand(chain, instruction)
                              : is_in_the_way(chain, instruction);
    });
    note_fills(instruction);
    list_.append(std::span(instruction.steps).first(instruction.steps.size() - 1), index_);
    const auto own = std::ranges::find_if(waiting_, continues);
    (own != waiting_.end() ? *own : waiting_.emplace_back(Waiting{sum, addend})).steps.push_back(step);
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
    for (const auto [offset, bytes] : instruction.fills) operand_bytes_[offset] = bytes;
  }

  /// Multiplies the chains that `is_due` picks. No waiting chain reads what another writes, so any order
  /// serves.
  template <class IsDue>
  void finish(IsDue is_due) {
    std::vector<Chain> due;
    std::erase_if(waiting_, [&](const Waiting& chain) {
      if (!is_due(chain)) return false;
      if (!due.empty() && due.front().front().imm != chain.steps.front().imm)
        list_.append(multiply_chains(std::exchange(due, {})), index_);
      due.push_back(chain.steps);
      return true;
    });
    if (!due.empty()) list_.append(multiply_chains(due), index_);
  }

  std::span<const Instruction> instructions_;
  u32 lanes_;
  u32 index_ = 0;
  StepList list_;
  std::vector<Waiting> waiting_;
  std::map<u32, u32> operand_bytes_;  // by offset in the workspace
};

}  // namespace

StepList chain_matrix_products(std::span<const Instruction> instructions, u32 lanes) {
  return Chainer(instructions, lanes).run();
}

}  // namespace gfxsim::isa
