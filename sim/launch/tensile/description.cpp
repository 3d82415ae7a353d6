#include "sim/launch/tensile/description.h"

#include <fmt/format.h>

#include "sim/launch/tensile/arguments.h"
#include "sim/launch/tensile/fusion.h"

namespace gfxsim::tensile {
namespace {

Json gemm_of(const Call& call) {
  const Solution& solution = call.solution;
  Json gemm = {{"a", solution.a}, {"b", solution.b},        {"d", solution.d}, {"compute", solution.compute},
               {"order", "col"},  {"trans", solution.trans}};
  if (ref::element(solution.d).bits == 8) gemm["saturate"] = true;
  if (solution.rounds_stochastically) gemm["rounding"] = "any";
  if (call.is_tiled('a')) gemm["layout_a"] = {"col / 4", "row", "col % 4"};
  if (call.is_tiled('b')) gemm["layout_b"] = {"row / 4", "col", "row % 4"};
  return gemm;
}

i64 parts_of(const Call& call) {
  return call.accumulation() == Accumulation::single_buffer ? 1 : call.splits;
}

void add_buffers(const Call& call, Json& buffers) {
  const Solution& solution = call.solution;
  const auto add = [&](const std::string& name, const std::string& type, const std::string& count,
                       const std::string& fill) {
    buffers[name] = {{"type", type}, {"shape", count}, {"fill", fill}};
  };
  if (solution.takes_pointer_arrays) {
    for (const char matrix : std::string_view(solution.is_in_place ? "abd" : "abcd"))
      add(fmt::format("each_{}", matrix), "u64", "batch",
          fmt::format("{0} + i * stride_{0} * bits_{1} / 8", matrix, matrix == 'c' ? 'd' : matrix));
  }
  const i64 tile = solution.tile[0] * solution.tile[1];
  if (call.takes("Synchronizer"))
    add("counters", "i32",
        fmt::format("{} * {}", call.all_tiles,
                    std::max(solution.threads, solution.counters_per_tile.value_or(0))),
        "zero");
  if (call.takes("AddressWS")) {
    add("partial_tiles", solution.compute, fmt::format("{} * {}", call.grid[0], tile), "nan");
    add("flags", "i32", std::to_string(call.grid[0]), "zero");
  }
  if (!call.uses_workspace()) return;
  // Only atomics need zeros. Elsewhere they would hide a part that is never written.
  const std::string part =
      call.takes("Synchronizer") ? fmt::format("{} * {}", call.all_tiles, tile) : "batch * m * n";
  add("workspace", solution.compute, fmt::format("{} * {}", parts_of(call), part),
      call.accumulation() == Accumulation::single_buffer ? "zero" : "nan");
}

/// Workgroups go through the tiles in bands, each |WorkGroupMapping| tiles wide.
Json tile_map_of(const Call& call, Json& names) {
  const Solution& solution = call.solution;
  const auto [tiles0, tiles1] = call.tiles;
  // Tensile asks for the arguments of a negative mapping, but generates no code for it.
  const i64 mapping =
      solution.is_lite ? solution["WorkGroupMapping"] : std::max<i64>(solution["WorkGroupMapping"], 1);
  const bool by_rows = mapping < 0;
  const i64 band = std::max<i64>(std::abs(mapping), 1);
  const i64 across = by_rows ? tiles0 : tiles1;
  const char* id_across = by_rows ? "id0" : "id1";
  names.update(
      {{"id0", call.has_flat_grid ? fmt::format("x % {}", tiles0) : "x"},
       {"id1",
        fmt::format("{} / {}",
                    call.has_flat_grid ? fmt::format("x / {} % {}", tiles0, tiles1 * call.splits) : "y",
                    call.splits)},
       {"serial", fmt::format("{} + {} % {} * {}", by_rows ? "id1" : "id0", id_across, band,
                              by_rows ? tiles1 : tiles0)},
       {"width", fmt::format("{0} / {1} < {2} ? {1} : {3}", id_across, band, across / band, across % band)},
       {"across", fmt::format("{0} / {1} * {1} + serial % width", id_across, band)},
       {"along", "serial / width"}});
  return {{"batch", call.has_flat_grid ? fmt::format("x / {}", tiles0 * tiles1 * call.splits) : "z"},
          {"row", fmt::format("{} * {}", by_rows ? "across" : "along", solution.tile[0])},
          {"col", fmt::format("{} * {}", by_rows ? "along" : "across", solution.tile[1])},
          {"rows", solution.tile[0]},
          {"cols", solution.tile[1]}};
}

/// The libraries have further kernels for this, in other files. With no parts, it puts beta * C in D.
Json combining_launch(const Call& call, const Json& fusion, i64 parts) {
  const char* c = call.solution.is_in_place ? "d" : "c";
  // The kernel applies alpha where it adds to one buffer.
  const bool lacks_alpha = call.accumulation() != Accumulation::single_buffer;
  Json arguments = {"d",
                    "ldd",
                    "stride_d",
                    c,
                    fmt::format("ld{}", c),
                    fmt::format("stride_{}", c),
                    parts == 0 ? "0" : "workspace",
                    parts,
                    i64{lacks_alpha},
                    "m",
                    "n",
                    "batch",
                    "alpha",
                    "beta"};
  arguments.push_back(fusion_for_combining(call, fusion));
  return {{"code", fs::absolute(bundled_folder() / "conventions/tensile_combine.hip").string()},
          {"grid", {"cdiv(m, 64)", "n", "batch"}},
          {"block", 64},
          {"args", arguments}};
}

}  // namespace

LaunchFile describe_launch(const Call& call) {
  Json launch = {{"gemm", gemm_of(call)}, {"buffers", Json::object()}, {"let", Json::object()}};
  add_buffers(call, launch["buffers"]);
  const Json fusion = describe_fusion(call, launch);
  Json own = {{"grid", call.grid}, {"block", call.solution.threads}, {"args", arguments_of(call, fusion)}};
  if (!is_persistent(*call.loaded.kernel)) own["tile"] = tile_map_of(call, launch["let"]);
  if (call.adds_to_d()) {
    launch["launches"] = Json::array({combining_launch(call, fusion, 0), own});
  } else if (call.uses_workspace() && !call.takes("Synchronizer")) {
    launch["launches"] = Json::array({own, combining_launch(call, fusion, parts_of(call))});
  } else {
    launch.update(own);
  }
  return LaunchFile().with(Node::described(call.request.launch, launch));
}

}  // namespace gfxsim::tensile
