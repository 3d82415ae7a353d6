// A launch's `tile`: the part of D that each workgroup owes.
#pragma once

#include "host_ref/reference.h"
#include "sim/launch/selection.h"

namespace gfxsim {

/// In a sequence, a launch has only the map that it gives itself.
std::optional<Node> tile_of(const Selection& selection, const SelectedLaunch& launch);

/// Its methods throw `InputError` for an expression that is wrong.
class TileMap {
 public:
  TileMap(const Node& tile, const Scope& scope, const ref::Gemm& gemm);

  /// Cut to the matrix.
  ref::Region owed_by(const Dim3& id) const;
  /// The batch, row and column of an element of D that no workgroup of the grid owes.
  std::optional<ref::Coordinates> find_gap(const Dim3& grid) const;

 private:
  struct Term {
    Node node;
    Expression expression;
    std::size_t axis_of_d;
  };

  /// Ranges of the batch, the rows and the columns.
  struct Box {
    ref::Coordinates first{};
    ref::Coordinates end{};
  };

  /// Axes of D and of the grid, as bits, such that the former depend on the latter and no others do.
  struct Factor {
    u32 axes_of_d = 0;
    u32 axes_of_grid = 0;
  };

  i64 value(const Term& term, const Dim3& id) const;
  /// Along the other axes it has all of D.
  Box box_of(const Dim3& id, u32 axes_of_d) const;
  std::vector<Factor> factors() const;
  std::vector<Box> boxes_of(const Factor& factor, Dim3 grid) const;
  static std::optional<ref::Coordinates> first_outside(std::vector<Box> boxes, const Box& whole,
                                                       std::size_t axis);

  const Scope& scope_;
  const ref::Gemm& gemm_;
  std::vector<Term> terms_;  // row, rows, col, cols and perhaps batch
};

}  // namespace gfxsim
