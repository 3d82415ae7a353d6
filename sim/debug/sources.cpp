#include "sim/debug/sources.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/support/lists.h"

namespace gfxsim::debug {
namespace {

/// As in Python, but `last` is the last index that it has.
struct Slice {
  i64 first = 0;
  i64 last = 0;
  i64 step = 1;

  auto operator<=>(const Slice&) const = default;
};
using Box = std::vector<Slice>;

/// Joins the boxes that differ only along the axis, and lie evenly along it.
std::vector<Box> joined_along(std::size_t axis, const std::vector<Box>& boxes) {
  std::map<Box, std::vector<i64>> rows;
  for (Box box : boxes) {
    const i64 index = std::exchange(box[axis], {}).first;
    rows[box].push_back(index);
  }
  std::vector<Box> joined;
  for (auto& [box, indexes] : rows) {
    std::ranges::sort(indexes);
    for (std::size_t first = 0, last = 0; first < indexes.size(); first = last + 1) {
      const i64 step = first + 1 < indexes.size() ? indexes[first + 1] - indexes[first] : 1;
      for (last = first; last + 1 < indexes.size() && indexes[last + 1] - indexes[last] == step;) ++last;
      if (step != 1 && last - first < 2) last = first;
      joined.emplace_back(box)[axis] = {indexes[first], indexes[last], first == last ? 1 : step};
    }
  }
  std::ranges::sort(joined);
  return joined;
}

std::string slice_text(const Slice& slice) {
  if (slice.first == slice.last) return std::to_string(slice.first);
  return fmt::format("{}:{}{}", slice.first, slice.last + 1,
                     slice.step == 1 ? "" : fmt::format(":{}", slice.step));
}

/// The distance in elements between runs of neighbours, if there are several and it is always the same.
std::optional<i64> even_spacing(const ReadElements& elements, u32 element_bytes) {
  std::set<i64> offsets;
  for (const auto& [index, offset] : elements) offsets.insert(offset);
  std::vector<i64> starts;
  for (const i64 offset : offsets) {
    if (!offsets.contains(offset - element_bytes)) starts.push_back(offset);
  }
  if (starts.size() < 3) return std::nullopt;
  for (std::size_t run = 2; run < starts.size(); ++run) {
    if (starts[run] - starts[run - 1] != starts[1] - starts[0]) return std::nullopt;
  }
  return (starts[1] - starts[0]) / element_bytes;
}

}  // namespace

std::string summarize(const PlacedTensor& tensor, const ReadElements& elements) {
  constexpr std::size_t kMostShown = 4;
  std::vector<Box> boxes;
  for (const auto& [index, offset] : elements)
    boxes.push_back(transformed(index, [](i64 number) { return Slice{number, number}; }));
  for (std::size_t axis = boxes.front().size(); axis-- != 0;) boxes = joined_along(axis, boxes);
  std::vector<std::string> parts;
  for (const Box& box : std::span(boxes).first(std::min(boxes.size(), kMostShown)))
    parts.push_back(fmt::format("{}[{}]", tensor.name, fmt::join(transformed(box, slice_text), ", ")));
  std::string text = fmt::to_string(fmt::join(parts, ", "));
  if (boxes.size() > kMostShown) text += fmt::format(" and more, {} elements in all", elements.size());
  if (!tensor.view) return text;
  text += ", of " + tensor.view->layout();
  const auto spacing = even_spacing(elements, tensor.view->element_bytes);
  if (spacing &&
      std::ranges::none_of(tensor.view->strides, [&](i64 stride) { return std::abs(stride) == *spacing; }))
    text += fmt::format("; they lie {} elements apart, which is not a stride of {}", *spacing, tensor.name);
  return text;
}

}  // namespace gfxsim::debug
