#include "sim/sweep/coverage.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/launch/setup.h"
#include "sim/launch/tile_map.h"

namespace gfxsim::sweep {

Coverage coverage_of(const Request& request) {
  Setup setup(request);
  const std::optional<ref::Gemm>& gemm = setup.problem().gemm();
  if (!gemm || setup.launches().empty()) return {};
  for (const Launch& launch : setup.launches()) {
    const auto tile = tile_of(setup.selection(), *launch.selected);
    if (!tile) return {};
    const auto gap = TileMap(*tile, setup.selection().scope, *gemm).find_gap(launch.request.grid);
    if (!gap) continue;
    // The launches of a sequence may share D out among them.
    if (setup.launches().size() > 1) return {};
    const auto [batch, row, column] = *gap;
    return {Coverage::Answer::gap,
            fmt::format(
                "the grid of {} workgroups does not cover D: by the `tile` map, none of them owes row {}, "
                "column {}{}",
                fmt::join(launch.request.grid, " x "), row, column,
                gemm->batch > 1 ? fmt::format(" of matrix {}", batch) : "")};
  }
  return {Coverage::Answer::covered};
}

}  // namespace gfxsim::sweep
