#include "isa_models/quick/deferred_products.h"

#include <algorithm>
#include <map>

#include "isa_models/quick/product_tiles.h"
#include "isa_models/vector/operands.h"

namespace gfxsim::isa {
namespace {

constexpr u32 kFewestProducts = 16;

/// A register as an f32, or one of its f16 halves.
struct Factor {
  Row row = 0;
  bool is_half = false;
  u32 half = 0;
};

/// One step: `sum` becomes `addend` plus the products.
struct Term {
  Row sum;
  Row addend;
  std::vector<std::array<Factor, 2>> products;
};

/// Nothing, unless multiply-adds of registers are all that the instruction does.
std::vector<Term> terms_of(const Instruction& instruction, u32 lanes) {
  const auto is_register = [&](Row row) { return row >= kStagingRows * lanes; };
  std::map<Row, Factor> staged;
  const auto factor = [&](Row row) { return staged.contains(row) ? staged[row] : Factor{row}; };
  std::vector<Term> terms;
  for (const TypedStep& step : instruction.steps) {
    const bool widens_high = step.opcode == Opcode::widen_high_f16;
    if ((widens_high || step.opcode == Opcode::widen_low_f16) && !is_register(step.d)) {
      staged[step.d] = {step.a, true, widens_high ? 1U : 0U};
      continue;
    }
    Term term{step.d, step.c};
    if (step.opcode == Opcode::fma_f32) term.products = {{factor(step.a), factor(step.b)}};
    for (u32 half = 0; half < 2 && step.opcode == Opcode::dot2_f16; ++half)
      term.products.push_back({{{step.a, true, half}, {step.b, true, half}}});
    if (term.products.empty() || !is_register(term.sum) || !is_register(term.addend)) return {};
    for (const Factor& each : term.products.front()) {
      if (!is_register(each.row) || std::ranges::find(terms, each.row, &Term::sum) != terms.end()) return {};
    }
    terms.push_back(term);
  }
  return terms;
}

/// A stretch of instructions, whose products are all done at its end.
class Batch {
 public:
  explicit Batch(u32 lanes) : lanes_(lanes) {}

  /// Returns false, having done nothing, if the batch must end before the instruction.
  bool take_products(const std::vector<Term>& terms, u32 index) {
    if (factors_ + 4 * terms.size() > most_factor_slots(lanes_)) return false;
    for (const Term& term : terms) {
      for (const Factor& factor : term.products.front()) {
        if (chains_.contains(factor.row)) return false;
      }
    }
    for (const Term& term : terms) {
      Chain chain = chains_.contains(term.addend) ? chains_[term.addend] : Chain{};
      for (const auto& [one, other] : term.products) chain.push_back({number_of(one), number_of(other)});
      products_ += static_cast<u32>(term.products.size());
      chains_[term.sum] = std::move(chain);
      if (term.sum == term.addend) continue;
      // A sum that moves to another register starts from the same value there, and takes the same products.
      save_before_writing(term.sum, term.sum + lanes_, index);
      events_.push_back({index, {}, {TypedStep{copy_rows(term.sum, term.addend, 1)}}});
    }
    return true;
  }

  bool take_other(const Instruction& instruction, u32 index) {
    const auto first_row = [&](const RegisterRange& range) { return (kStagingRows + range.first) * lanes_; };
    const auto end_row = [&](const RegisterRange& range) {
      return first_row(range) + (range.vector ? range.count * lanes_ : 0);
    };
    const auto has_sum = [&](const RegisterRange& range) {
      return chains_.lower_bound(first_row(range)) != chains_.lower_bound(end_row(range));
    };
    if (chains_.empty() || instruction.ends_block || std::ranges::any_of(instruction.reads, has_sum) ||
        std::ranges::any_of(instruction.writes, has_sum))
      return false;
    for (const RegisterRange& range : instruction.writes)
      save_before_writing(first_row(range), end_row(range), index);
    events_.push_back({index, {}, instruction.steps});
    return true;
  }

  /// Returns false, having done nothing, if deferring would not pay.
  bool emit(u32 last, StepList& list) const {
    // Saving a factor costs about what deferring a product gains.
    const auto pays = [&](u32 slots) { return products_ >= kFewestProducts && 2 * products_ >= 3 * slots; };
    if (!pays(factors_)) return false;
    std::vector<ProductChain> chains;
    chains.reserve(chains_.size());
    for (const auto& [row, products] : chains_) chains.push_back({row, products});
    const ProductTiles tiles(std::move(chains), factors_, lanes_);
    if (!pays(tiles.slots()) || tiles.slots() > most_factor_slots(lanes_)) return false;
    for (const Event& event : events_) {
      if (!event.saved.empty()) list.append(tiles.save(event.saved), event.owner);
      list.append(event.steps, event.owner);
    }
    if (!unsaved_.empty()) list.append(tiles.save(unsaved_), last);
    list.append(tiles.multiply(), last);
    return true;
  }

 private:
  using Chain = std::vector<std::array<u32, 2>>;

  /// What is done in its turn.
  struct Event {
    u32 owner;
    std::vector<SavedFactor> saved;
    std::vector<TypedStep> steps;
  };

  void save_before_writing(Row first, Row end, u32 index) {
    const auto is_written = [&](const SavedFactor& factor) {
      return factor.row >= first && factor.row < end;
    };
    if (std::ranges::any_of(unsaved_, is_written)) events_.push_back({index, std::exchange(unsaved_, {})});
    numbers_by_row_.erase(numbers_by_row_.lower_bound({first, false}),
                          numbers_by_row_.lower_bound({end, false}));
  }

  u32 number_of(const Factor& factor) {
    const auto [found, is_new] = numbers_by_row_.try_emplace({factor.row, factor.is_half}, factors_);
    if (is_new) {
      unsaved_.push_back({factor.row, factors_, factor.is_half});
      factors_ += factor.is_half ? 2 : 1;
    }
    return found->second + factor.half;
  }

  u32 lanes_;
  u32 factors_ = 0;
  u32 products_ = 0;
  std::map<Row, Chain> chains_;
  std::map<std::pair<Row, bool>, u32> numbers_by_row_;  // for what the registers hold now
  std::vector<SavedFactor> unsaved_;
  std::vector<Event> events_;
};

}  // namespace

StepList defer_products(std::span<const Instruction> instructions, u32 lanes) {
  StepList list;
  for (u32 first = 0; first < instructions.size();) {
    Batch batch(lanes);
    u32 end = first;
    for (; end < instructions.size(); ++end) {
      const std::vector<Term> terms = terms_of(instructions[end], lanes);
      if (terms.empty() ? !batch.take_other(instructions[end], end) : !batch.take_products(terms, end)) break;
    }
    if (batch.emit(end - 1, list)) {
      first = end;
      continue;
    }
    for (end = std::max(end, first + 1); first < end; ++first) list.append(instructions[first].steps, first);
  }
  return list;
}

}  // namespace gfxsim::isa
