#include "sim/jit/products.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/VectorUtils.h>

#include <set>

#include "isa_models/quick/product_tiles.h"
#include "isa_models/workspace.h"

namespace gfxsim::jit {
namespace {

constexpr std::size_t kFewestSums = 16;

bool is_product(const isa::TypedStep& step) {
  return step.opcode == isa::Opcode::fma_f32 || step.opcode == isa::Opcode::dot2_f16;
}

}  // namespace

bool Products::can_wait(const isa::Instruction& instruction, u32 lanes) {
  using isa::Opcode;
  const u32 first_register = isa::kStagingRows * lanes;
  return !instruction.steps.empty() && llvm::all_of(instruction.steps, [&](const isa::TypedStep& step) {
    if (is_product(step)) return std::min(step.d, step.c) >= first_register;
    return step.d < first_register &&
           llvm::is_contained({Opcode::widen_low_f16, Opcode::widen_high_f16, Opcode::broadcast},
                              step.opcode);
  });
}

Products::Census Products::census_of(std::span<const isa::Instruction> block, u32 lanes) {
  u32 products = 0;
  u32 moving = 0;  // to another register, which leaves a sum behind that is multiplied for nothing
  u32 factors = 0;
  u32 loaded = 0;
  std::set<u32> sums;
  std::set<std::pair<bool, u32>> known;  // the registers that have been factors since they were written
  for (const isa::Instruction& instruction : block) {
    const bool waits = can_wait(instruction, lanes);
    for (const isa::Use& use : instruction.writes) {
      for (const u32 number : llvm::seq(use.first, use.first + use.count)) {
        known.erase({use.vector, number});
        if (waits) sums.insert(number);
        if (!waits && use.vector) sums.erase(number);
      }
      if (use.vector && instruction.direction == isa::Direction::load) loaded += use.count;
    }
    if (!waits) continue;
    for (const isa::TypedStep& step : llvm::make_filter_range(instruction.steps, is_product)) {
      ++products;
      moving += step.d != step.c ? 1 : 0;
    }
    for (const isa::Use& use : instruction.reads) {
      for (const u32 number : llvm::seq(use.first, use.first + use.count))
        factors += !(use.vector && sums.contains(number)) && known.emplace(use.vector, number).second ? 1 : 0;
    }
  }
  return {sums.size() >= kFewestSums && 2 * products >= 3 * factors && 3 * moving < products,
          2 * loaded >= factors};
}

Parts Products::as_floats(const Parts& words, std::optional<u32> half) {
  return builder_.by_part([&](u32 part) {
    Value*& value = floats_[{words[part], half}];
    if (value != nullptr) return value;
    const auto like = [&](llvm::Type* element) { return words[part]->getType()->getWithNewType(element); };
    if (half && words[part]->getType()->isVectorTy()) {
      // One shuffle sorts the halves, for both.
      const u32 width = builder_.width;
      llvm::SmallVector<int, 32> order = llvm::createStrideMask(0, 2, width);
      order.append(llvm::createStrideMask(1, 2, width));
      Value* halves =
          builder_.CreateBitCast(words[part], llvm::FixedVectorType::get(builder_.getInt16Ty(), 2 * width));
      Value* sorted = builder_.CreateBitCast(builder_.CreateShuffleVector(halves, order),
                                             llvm::FixedVectorType::get(builder_.getFloatTy(), width));
      sorted = builder_.CreateArithmeticFence(sorted, sorted->getType());
      Value* bits =
          builder_.CreateShuffleVector(sorted, llvm::createSequentialMask(*half * width / 2, width / 2, 0));
      value = builder_.CreateFPExt(builder_.CreateBitCast(bits, like(builder_.getHalfTy())),
                                   like(builder_.getFloatTy()));
    } else if (half) {
      Value* bits = builder_.CreateTrunc(builder_.CreateLShr(words[part], 16 * *half), builder_.getInt16Ty());
      value = builder_.CreateFPExt(builder_.CreateBitCast(bits, builder_.getHalfTy()), builder_.getFloatTy());
    } else {
      value = builder_.CreateBitCast(words[part], like(builder_.getFloatTy()));
    }
    return value = builder_.widen(value);
  });
}

void Products::add(const isa::TypedStep& step, const Parts& left, const Parts& right) {
  if (step.d != step.c) chains_[step.d] = wait_for(step.c) ? chains_[step.c] : Chain();
  const auto add_product = [&](std::optional<u32> half) {
    chains_[step.d].push_back({as_floats(left, half), as_floats(right, half)});
  };
  if (step.opcode == isa::Opcode::fma_f32) return add_product(std::nullopt);
  add_product(0);
  add_product(1);
}

std::vector<u32> Products::rows() const {
  const auto rows = llvm::make_first_range(chains_);
  return {rows.begin(), rows.end()};
}

Parts Products::finish(u32 row, Parts sum) {
  const auto chain = chains_.extract(row);
  sum = as_floats(sum, std::nullopt);
  return builder_.by_part([&](u32 part) {
    for (const auto& [left, right] : chain.mapped())
      sum[part] = builder_.CreateFMA(left[part], right[part], sum[part]);
    return builder_.CreateBitCast(sum[part], builder_.vector_of(builder_.getInt32Ty()));
  });
}

std::optional<isa::OwningStep> Products::save(Value* workspace) {
  llvm::MapVector<Value*, u32> numbers;
  const auto number_of = [&](Value* factor) {
    return numbers.try_emplace(factor, numbers.size()).first->second;
  };
  std::vector<isa::ProductChain> chains;
  for (u32 part = 0; part < builder_.parts; ++part) {
    for (const auto& [row, chain] : chains_) {
      isa::ProductChain& numbered = chains.emplace_back(row + part * builder_.width);
      for (const auto& [left, right] : chain)
        numbered.products.push_back({number_of(left[part]), number_of(right[part])});
    }
  }
  // Each vector of a register counts as a register, in a wave of one vector.
  const isa::ProductTiles tiles(std::move(chains), numbers.size(), builder_.width);
  if (tiles.slots() > isa::most_factor_slots(builder_.width)) return std::nullopt;
  for (const auto& [factor, number] : numbers) {
    const llvm::IRBuilderBase::InsertPointGuard at_end(builder_);
    builder_.follow(factor);
    for (const u32 slot : tiles.slots_of(number))
      builder_.store(factor, workspace, isa::workspace::kFactors + slot * builder_.width * sizeof(f32));
  }
  chains_.clear();
  return tiles.multiply();
}

}  // namespace gfxsim::jit
