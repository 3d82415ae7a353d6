// The search for a gap in a grid, against marking every element that each workgroup owes.
#include "sim/launch/tile_map.h"

#include <fmt/format.h>

#include <random>

#include "tests/support/support.h"

namespace gfxsim::test {

TEST_CASE("a tile map has a gap exactly if some element is owed by no workgroup") {
  const Folder folder;
  const std::vector<std::string> maps = {
      "row: y * tall, col: x * wide, batch: z",
      "row: x * tall, col: y / 2 * wide, batch: z",
      "row: down * tall, col: x / rows * wide, batch: y",
      "row: y * tall, col: '(x + y) % cdiv(n, wide) * wide', batch: z % batch",
      "row: y * (tall + x % 2), col: x * (wide - 1), batch: z",
      "row: 'rows == 1 ? 0 : y / (rows - 1) * tall', col: x * wide"};
  std::mt19937 random(1);
  const auto from_one_to = [&](u32 most) { return static_cast<u32>(1 + random() % most); };
  std::array<int, 2> outcomes{};
  for (const std::string& text : maps) {
    const Node file = Node::load(
        folder.write("map.yaml", fmt::format("tile: {{rows: tall, cols: wide, {}}}\ndown: x % rows", text)));
    for (int trial = 0; trial < 400; ++trial) {
      ref::Gemm gemm;
      std::tie(gemm.batch, gemm.m, gemm.n) = std::tuple{from_one_to(2), from_one_to(12), from_one_to(12)};
      for (i64 group = 0; trial % 4 == 0 && group < gemm.batch; ++group)
        gemm.groups.push_back({gemm.m / from_one_to(3), gemm.n / from_one_to(3), 1});
      const i64 tall = from_one_to(6);
      Scope scope;
      for (const auto& [name, value] : Scope::Locals{{"tall", tall},
                                                     {"wide", from_one_to(6)},
                                                     {"n", gemm.n},
                                                     {"batch", gemm.batch},
                                                     {"rows", (gemm.m + tall - 1) / tall}})
        scope.set(name, value);
      scope.define("down", file.at("down"));
      const Dim3 grid = {from_one_to(12), from_one_to(8), from_one_to(3)};
      const Node tile = file.at("tile");

      std::set<ref::Coordinates> left;
      for (i64 batch = 0; batch < gemm.batch; ++batch) {
        const auto sizes = gemm.sizes_of(batch);
        for (i64 index = 0; index < sizes[0] * sizes[1]; ++index)
          left.insert({batch, index / sizes[1], index % sizes[1]});
      }
      for (i64 number = 0; std::cmp_less(number, volume(grid)); ++number) {
        const auto value = [&](const char* key) {
          const Scope::Locals id = {
              {"x", number % grid[0]}, {"y", number / grid[0] % grid[1]}, {"z", number / grid[0] / grid[1]}};
          return tile.find(key) ? scope.value(tile.at(key), id) : 0;
        };
        const ref::Coordinates first = {value("batch"), value("row"), value("col")};
        const i64 wide = value("cols");
        for (i64 index = 0; index < tall * wide; ++index)
          left.erase({first[0], first[1] + index / wide, first[2] + index % wide});
      }
      const auto gap = TileMap(tile, scope, gemm).find_gap(grid);
      INFO(text, ", trial ", trial);
      REQUIRE((gap ? left.contains(*gap) : left.empty()));
      ++outcomes[gap ? 1 : 0];
    }
  }
  CHECK(std::ranges::min(outcomes) > 200);
}

}  // namespace gfxsim::test
