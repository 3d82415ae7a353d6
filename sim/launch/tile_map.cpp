#include "sim/launch/tile_map.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace gfxsim {
namespace {

/// Of the workgroups whose tiles are worked out one by one.
constexpr u64 kMostTiles = 1 << 24;
constexpr u32 kEveryAxis = 7;

}  // namespace

std::optional<Node> tile_of(const Selection& selection, const SelectedLaunch& launch) {
  return selection.file.find("launches") ? launch.file.top().find("tile") : launch.file.find("tile");
}

TileMap::TileMap(const Node& tile, const Scope& scope, const ref::Gemm& gemm) : scope_(scope), gemm_(gemm) {
  tile.allow_keys({"batch", "row", "col", "rows", "cols"});
  const auto add = [&](const Node& node, std::size_t axis) {
    terms_.push_back({node, scope.specialise(node, {"x", "y", "z"}), axis});
  };
  for (const char* key : {"row", "rows"}) add(tile.at(key), ref::kRow);
  for (const char* key : {"col", "cols"}) add(tile.at(key), ref::kColumn);
  if (const auto batch = tile.find("batch")) add(*batch, ref::kBatch);
}

i64 TileMap::value(const Term& term, const Dim3& id) const {
  i64 found = 0;
  try {
    found = evaluate(term.expression, [&](const Expression& part) -> i64 {
      if (part.kind != Expression::Kind::name || part.text.size() != 1 || part.text[0] < 'x' ||
          part.text[0] > 'z')
        throw std::invalid_argument("it is unknown");
      return id[part.text[0] - 'x'];
    });
  } catch (const std::invalid_argument&) {
    // The slow way can say which definition is at fault.
    found = scope_.value(term.node, {{"x", id[0]}, {"y", id[1]}, {"z", id[2]}});
  }
  if (found < 0)
    term.node.fail("'{}' is negative for the workgroup ({})", term.node.text(), fmt::join(id, ", "));
  return found;
}

TileMap::Box TileMap::box_of(const Dim3& id, u32 axes_of_d) const {
  Box box{{}, {gemm_.batch, gemm_.m, gemm_.n}};
  const auto narrow = [&](std::size_t axis, i64 first, i64 length) {
    box.first[axis] = std::min(first, box.end[axis]);
    box.end[axis] = box.first[axis] + std::min(length, box.end[axis] - box.first[axis]);
  };
  if (bit(axes_of_d, ref::kRow)) narrow(ref::kRow, value(terms_[0], id), value(terms_[1], id));
  if (bit(axes_of_d, ref::kColumn)) narrow(ref::kColumn, value(terms_[2], id), value(terms_[3], id));
  if (bit(axes_of_d, ref::kBatch)) narrow(ref::kBatch, terms_.size() > 4 ? value(terms_[4], id) : 0, 1);
  return box;
}

ref::Region TileMap::owed_by(const Dim3& id) const {
  const auto [first, end] = box_of(id, kEveryAxis);
  const auto [batch, row, column] = first;
  if (batch == gemm_.batch) return {};
  const auto sizes = gemm_.sizes_of(batch);
  return {batch, row, column, std::max<i64>(std::min(sizes[0], end[ref::kRow]) - row, 0),
          std::max<i64>(std::min(sizes[1], end[ref::kColumn]) - column, 0)};
}

/// In most maps each axis of D has an axis of the grid to itself, so that the two can be compared alone.
std::vector<TileMap::Factor> TileMap::factors() const {
  if (!gemm_.groups.empty()) return {{kEveryAxis, kEveryAxis}};
  std::vector<Factor> factors = {{1U << ref::kBatch}};
  for (const Term& term : terms_) {
    Factor joined{1U << term.axis_of_d};
    std::set<std::string> names;
    term.expression.collect_names(names);
    for (const std::string& name : names)
      joined.axes_of_grid |= name == "x" ? 1 : name == "y" ? 2 : name == "z" ? 4 : kEveryAxis;
    std::erase_if(factors, [&](const Factor& other) {
      if ((other.axes_of_d & joined.axes_of_d) == 0 && (other.axes_of_grid & joined.axes_of_grid) == 0)
        return false;
      joined = {joined.axes_of_d | other.axes_of_d, joined.axes_of_grid | other.axes_of_grid};
      return true;
    });
    factors.push_back(joined);
  }
  return factors;
}

std::vector<TileMap::Box> TileMap::boxes_of(const Factor& factor, Dim3 grid) const {
  for (u32 axis = 0; axis < 3; ++axis)
    grid[axis] = std::min(grid[axis], bit(factor.axes_of_grid, axis) ? ~0U : 1);
  if (volume(grid) > kMostTiles) {
    terms_.front().node.fail(
        "the tiles of {} workgroups are too many to see that they cover D; the limit is {}", volume(grid),
        kMostTiles);
  }
  std::vector<Box> boxes;
  // Joining each box to the one before keeps the list short.
  const auto join_last = [&] {
    Box& one = boxes[boxes.size() - 2];
    const Box& other = boxes.back();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      Box continued = one;
      continued.first[axis] = one.end[axis];
      continued.end[axis] = other.end[axis];
      if (continued.first != other.first || continued.end != other.end) continue;
      one.end[axis] = other.end[axis];
      return true;
    }
    return false;
  };
  for (u64 number = 0; number < volume(grid); ++number) {
    const u64 rest = number / grid[0];
    boxes.push_back(box_of({low_word(number % grid[0]), low_word(rest % grid[1]), low_word(rest / grid[1])},
                           factor.axes_of_d));
    while (boxes.size() > 1 && join_last()) boxes.pop_back();
  }
  return boxes;
}

/// Cuts `whole` into slices along the axis, within each of which the same boxes lie.
std::optional<ref::Coordinates> TileMap::first_outside(std::vector<Box> boxes, const Box& whole,
                                                       std::size_t axis) {
  std::ranges::sort(boxes, {}, [&](const Box& box) { return box.first[axis]; });
  std::vector<Box> within;
  auto next = boxes.begin();
  for (Box slice = whole; slice.first[axis] < whole.end[axis];) {
    i64& at = slice.first[axis];
    for (; next != boxes.end() && next->first[axis] <= at; ++next) within.push_back(*next);
    std::erase_if(within, [&](const Box& box) { return box.end[axis] <= at; });
    if (within.empty()) return slice.first;
    if (const auto gap = axis == ref::kColumn ? std::nullopt : first_outside(within, slice, axis + 1))
      return gap;
    at = std::ranges::min(within, {}, [&](const Box& box) { return box.end[axis]; }).end[axis];
  }
  return std::nullopt;
}

std::optional<ref::Coordinates> TileMap::find_gap(const Dim3& grid) const {
  if (gemm_.batch == 0 || gemm_.m == 0 || gemm_.n == 0) return std::nullopt;
  for (const Factor& factor : factors()) {
    std::vector<Box> boxes = boxes_of(factor, grid);
    const Box whole{{}, {gemm_.batch, gemm_.m, gemm_.n}};
    // Nobody owes what lies outside a group's own sizes.
    for (i64 batch = 0; batch < std::ssize(gemm_.groups); ++batch) {
      const auto sizes = gemm_.sizes_of(batch);
      boxes.push_back({{batch, sizes[0], 0}, {batch + 1, gemm_.m, gemm_.n}});
      boxes.push_back({{batch, 0, sizes[1]}, {batch + 1, gemm_.m, gemm_.n}});
    }
    if (const auto gap = first_outside(std::move(boxes), whole, ref::kBatch)) return gap;
  }
  return std::nullopt;
}

}  // namespace gfxsim
