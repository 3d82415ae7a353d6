#include "isa_models/matrix/plans.h"

#include <algorithm>

namespace gfxsim::isa {
namespace {

u32 outer_size(const MatrixShape& shape, Side side) { return side == Side::a ? shape.m : shape.n; }

u32 panel_rows(const MatrixShape& shape, Side side) { return side == Side::a ? shape.stored_k() : shape.k; }

Widening unused_rows(u32 items, u32 lanes) {
  return {items, std::vector<u16>(std::size_t{items} * lanes / kPanelWidth, Widening::kUnused)};
}

void set_row(Widening& widening, Place place, u32 lanes, u32 row) {
  widening.rows[(place.item * lanes + place.lane) / kPanelWidth] = static_cast<u16>(row);
}

/// Blocks, or copies, lie side by side, and every 16 of their rows or columns make a panel.
Widening plan_input(const MatrixShape& shape, const MatrixLayout& layout, Side side, u32 lanes) {
  const u32 outer = outer_size(shape, side);
  const u32 depth = panel_rows(shape, side);
  Widening widening = unused_rows(layout.input_items(side), lanes);
  widening.stored_k = depth;
  for (u32 copy = 0; copy < layout.copies(); ++copy) {
    for (u32 first = 0; first < outer * shape.blocks; first += kPanelWidth) {
      for (u32 k = 0; k < depth; ++k) {
        Place place = layout.input(side, first / outer, first % outer, k);
        place.lane += copy * kPanelWidth;
        set_row(widening, place, lanes, (copy + first / kPanelWidth) * depth + k);
      }
    }
  }
  return widening;
}

std::vector<OutputRun> plan_runs(const MatrixShape& shape, const MatrixLayout& layout, u32 lanes) {
  const u32 item_words = shape.d == Format::f64 ? 2 : 1;
  std::vector<OutputRun> runs;
  for (u32 block = 0; block < shape.blocks; ++block) {
    for (u32 row = 0; row < shape.m; ++row) {
      for (u32 column = 0; column < shape.n; column += kPanelWidth) {
        const Place place = layout.output(block, row, column);
        const u32 copy = layout.copies() > 1 ? place.lane / kPanelWidth : 0;
        const auto offset = [&](Side side, u32 outer) {
          const u32 across = block * outer_size(shape, side) + outer;
          return (copy + across / kPanelWidth) * panel_rows(shape, side) * kPanelWidth + across % kPanelWidth;
        };
        runs.push_back(
            {place.item * item_words * lanes + place.lane, offset(Side::a, row), offset(Side::b, column)});
      }
    }
  }
  return runs;
}

}  // namespace

MatrixPlans::MatrixPlans(const MatrixShape& shape, const MatrixLayout& layout, u32 lanes)
    : inputs{plan_input(shape, layout, Side::a, lanes), plan_input(shape, layout, Side::b, lanes)},
      runs(plan_runs(shape, layout, lanes)) {}

Widening plan_scales(const MatrixShape& shape, Side side, u32 lanes, u32 select) {
  const u32 outer = outer_size(shape, side);
  const u32 blocks = shape.k / shape.scale_block;
  // An MFMA has a block in each group of lanes; a WMMA has all of a row's in one lane's bytes.
  Widening widening = unused_rows(shape.wmma ? blocks : 1, lanes);
  widening.first_bit = shape.wmma ? 0 : select * 8;
  for (u32 first = 0; first < outer; first += kPanelWidth) {
    for (u32 block = 0; block < blocks; ++block) {
      const Place place = shape.wmma ? Place{outer == kPanelWidth ? select * kPanelWidth : first, block}
                                     : Place{first + block * outer, 0};
      set_row(widening, place, lanes, first / kPanelWidth * blocks + block);
    }
  }
  return widening;
}

}  // namespace gfxsim::isa
