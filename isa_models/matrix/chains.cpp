#include "isa_models/matrix/chains.h"

#include <algorithm>
#include <functional>
#include <map>

#include "isa_models/matrix/multiply.h"

namespace gfxsim::isa {
namespace {

class Chainer {
 public:
  explicit Chainer(std::span<const Instruction> instructions) : instructions_(instructions) {}

  StepList run() && {
    for (u32 index = 0; index < instructions_.size(); ++index) take(index);
    flush(static_cast<u32>(instructions_.size()) - 1);
    return std::move(list_);
  }

 private:
  struct Chain {
    RegisterRange sum;
    std::string_view mnemonic;
    std::vector<Step> links;
  };

  void take(u32 index) {
    const Instruction& instruction = instructions_[index];
    const bool may_wait = instruction.pipe == Pipe::matrix && !instruction.steps.empty() &&
                          chained(instruction.steps.back().run) != nullptr &&
                          instruction.steps.back().c == instruction.steps.back().d &&
                          !instruction.writes.empty();
    const auto own_chain = [&] {
      return std::ranges::find_if(chains_, [&](const Chain& chain) {
        return may_wait && chain.sum == instruction.writes.front() && chain.mnemonic == instruction.mnemonic;
      });
    };
    std::vector<RegisterRange> touched = instruction.reads;
    if (own_chain() != chains_.end()) {
      // C is the last that it reads.
      touched.pop_back();
    } else {
      touched.insert(touched.end(), instruction.writes.begin(), instruction.writes.end());
    }
    if (instruction.ends_block || std::ranges::any_of(touched, std::bind_front(&Chainer::has_sum, this)) ||
        std::ranges::any_of(instruction.fills, std::bind_front(&Chainer::has_operand, this)))
      flush(index);
    for (const auto [offset, bytes] : instruction.fills) operand_bytes_[offset] = bytes;
    list_.append(instructions_, index);
    if (!may_wait) return;
    if (own_chain() == chains_.end()) chains_.push_back({instruction.writes.front(), instruction.mnemonic});
    own_chain()->links.push_back(list_.steps.back());
    for (const u32 offset : {list_.steps.back().a, list_.steps.back().b})
      waiting_operands_[offset] = operand_bytes_[offset];
    list_.steps.pop_back();
    list_.owners.pop_back();
  }

  bool has_sum(const RegisterRange& range) const {
    return std::ranges::any_of(chains_, [&](const Chain& chain) { return chain.sum.overlaps(range); });
  }

  bool has_operand(const std::array<u32, 2>& fill) const {
    return std::ranges::any_of(waiting_operands_, [&](const auto& operand) {
      return operand.first < fill[0] + fill[1] && fill[0] < operand.first + operand.second;
    });
  }

  void flush(u32 owner) {
    for (Chain& chain : chains_) {
      Step step = chain.links.front();
      if (chain.links.size() > 1) {
        const auto links = std::make_shared<const std::vector<Step>>(std::move(chain.links));
        step = {.run = chained(step.run), .imm = std::bit_cast<u64>(links.get())};
        list_.details.push_back(links);
      }
      list_.steps.push_back(step);
      list_.owners.push_back(owner);
    }
    chains_.clear();
    waiting_operands_.clear();
  }

  std::span<const Instruction> instructions_;
  StepList list_;
  std::vector<Chain> chains_;
  // By offset in the workspace.
  std::map<u32, u32> operand_bytes_;
  std::map<u32, u32> waiting_operands_;
};

}  // namespace

StepList chain_matrix_products(std::span<const Instruction> instructions) {
  return Chainer(instructions).run();
}

}  // namespace gfxsim::isa
