#include "sim/launch/partial_grid.h"

#include <algorithm>
#include <sstream>

#include "sim/launch/tile_map.h"
#include "sim/support/errors.h"
#include "sim/support/text.h"
#include "sim/support/thousands.h"

namespace gfxsim {
namespace {

constexpr u64 kMostChosen = 1 << 16;
/// Along each axis, this many workgroups on either side are looked at for the same tile.
constexpr u64 kNeighbours = 1 << 12;

std::set<u64> parse_choice(const std::string& choice, u64 total) {
  const auto number = [&](const std::string& word) {
    if (const auto value = to_number<u64>(word)) return *value;
    throw InputError("--workgroups {}: give a count, or a list of numbers, first and last", choice);
  };
  std::set<u64> chosen;
  if (total == 0) return chosen;
  if (choice.find_first_not_of("0123456789") == std::string::npos) {
    const u64 count = std::min(number(choice), total);
    if (count == 0 || count > kMostChosen)
      throw InputError("--workgroups {}: the count must be from 1 to {}", choice, kMostChosen);
    for (u64 index = 0; index < count; ++index)
      chosen.insert(count == 1 ? 0 : index * (total - 1) / (count - 1));
    return chosen;
  }
  at_input("--workgroups " + choice, [&] { refuse_thousands(choice); });
  std::istringstream list(lower_case(choice));
  for (std::string word; std::getline(list, word, ',');) {
    const u64 workgroup = word == "first" ? 0 : word == "last" ? total - 1 : number(word);
    if (workgroup >= total)
      throw InputError("--workgroups {}: the grid has only {} workgroups", choice, total);
    chosen.insert(workgroup);
  }
  return chosen;
}

}  // namespace

PartialGrid choose_workgroups(const std::string& choice, const Dispatch& dispatch, const Node& tile,
                              const Scope& scope, const ref::Gemm& gemm) {
  const TileMap map(tile, scope, gemm);
  const Dim3& grid = dispatch.grid();
  const std::set<u64> chosen = parse_choice(choice, volume(grid));
  std::set<u64> workgroups = chosen;
  std::set<ref::Region> owed;
  for (const u64 number : chosen) {
    const ref::Region region = map.owed_by(dispatch.position_of(number));
    if (region.rows != 0 && region.columns != 0) owed.insert(region);
  }
  const auto take_if_sharing = [&](const Dim3& id) {
    if (owed.contains(map.owed_by(id))) workgroups.insert(dispatch.number_of(id));
  };
  // A small grid is searched whole, and a huge one along the axes through each chosen workgroup.
  if (volume(grid) <= kMostChosen * 4) {
    for (u64 number = 0; number < volume(grid); ++number) take_if_sharing(dispatch.position_of(number));
    return {{workgroups.begin(), workgroups.end()}, {owed.begin(), owed.end()}};
  }
  for (const u64 number : chosen) {
    for (u32 axis = 0; axis < 3; ++axis) {
      Dim3 id = dispatch.position_of(number);
      const u64 end = std::min<u64>(id[axis] + kNeighbours, grid[axis]);
      for (id[axis] -= low_word(std::min<u64>(id[axis], kNeighbours)); id[axis] < end; ++id[axis])
        take_if_sharing(id);
    }
  }
  return {{workgroups.begin(), workgroups.end()}, {owed.begin(), owed.end()}};
}

}  // namespace gfxsim
