#include "sim/sweep/tensile/solution.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include "sim/code/kernel.h"

namespace gfxsim::sweep::tensile {
namespace {

using enum isa::Feature;

constexpr i64 kMostSumRegisters = 256;
constexpr i64 kLoadBytes = 16;
constexpr i64 kDeepestChosen = 256;

/// Square matrix instructions that come and go together.
struct Family {
  std::string_view type;
  std::vector<std::array<i64, 3>> shapes;  // side, depth and blocks
  isa::Feature needs;
  std::optional<isa::Feature> dropped_with;
  std::string_view builtin;  // of the side and the depth; the template knows the WMMAs
};

const std::vector<Family>& families() {
  static const std::vector<std::array<i64, 3>> halves = {
      {32, 4, 2}, {32, 8, 1}, {16, 4, 4}, {16, 16, 1}, {4, 4, 16}};
  static const std::vector<std::array<i64, 3>> deep = {{32, 16, 1}, {16, 32, 1}};
  static const std::vector<Family> all = {
      {"f32", {{32, 1, 2}, {32, 2, 1}, {16, 1, 4}, {16, 4, 1}, {4, 1, 16}}, mfma, {}, "f32_{0}x{0}x{1}f32"},
      {"f64", {{16, 4, 1}, {4, 4, 4}}, mfma_f64, {}, "f64_{0}x{0}x{1}f64"},
      {"xf32", {{32, 4, 1}, {16, 8, 1}}, xf32, {}, "f32_{0}x{0}x{1}_xf32"},
      {"f16", halves, mfma, {}, "f32_{0}x{0}x{1}f16"},
      {"f16", deep, mx, wmma, "f32_{0}x{0}x{1}_f16"},
      {"bf16",
       {{32, 2, 2}, {32, 4, 1}, {16, 2, 4}, {16, 8, 1}, {4, 2, 16}},
       mfma,
       fp8,
       "f32_{0}x{0}x{1}bf16"},
      {"bf16", halves, mfma_f64, {}, "f32_{0}x{0}x{1}bf16_1k"},
      {"bf16", deep, mx, wmma, "f32_{0}x{0}x{1}_bf16"},
      {"i8", {{32, 4, 2}, {16, 4, 4}, {4, 4, 16}}, mfma, {}, "i32_{0}x{0}x{1}i8"},
      {"i8", {{32, 8, 1}, {16, 16, 1}}, mfma, fp8, "i32_{0}x{0}x{1}i8"},
      {"i8", deep, fp8, wmma, "i32_{0}x{0}x{1}_i8"},
      {"i8", {{32, 32, 1}, {16, 64, 1}}, mx, wmma, "i32_{0}x{0}x{1}_i8"},
      {"fp8", deep, fp8, wmma, "f32_{0}x{0}x{1}_fp8_fp8"},
      {"bf8", deep, fp8, wmma, "f32_{0}x{0}x{1}_bf8_bf8"},
      {"f16", {{16, 16, 1}}, wmma, wmma_f32},
      {"bf16", {{16, 16, 1}}, wmma, wmma_f32},
      {"i8", {{16, 16, 1}}, wmma, wmma_f32},
      {"fp8", {{16, 16, 1}}, wmma, wmma_f32},
      {"bf8", {{16, 16, 1}}, wmma, wmma_f32},
      {"f32", {{16, 4, 1}}, wmma_f32},
      {"f16", {{16, 32, 1}}, wmma_f32},
      {"bf16", {{16, 32, 1}}, wmma_f32},
      {"i8", {{16, 64, 1}}, wmma_f32},
      {"fp8", {{16, 64, 1}}, wmma_f32},
      {"bf8", {{16, 64, 1}}, wmma_f32}};
  return all;
}

template <class... Values>
void require(bool holds, fmt::format_string<Values...> why, Values&&... values) {
  if (!holds) throw Rejection(fmt::format(why, std::forward<Values>(values)...));
}

std::string builtin_for(const std::vector<i64>& shape, const std::string& input, const isa::Target& target) {
  const std::string real = input == "c32" ? "f32" : input == "c64" ? "f64" : input.substr(0, input.find('_'));
  const std::string name = fmt::format("the MatrixInstruction {} for {}", fmt::join(shape, "x"), input);
  bool exists = false;
  for (const Family& family : families()) {
    if (family.type != real || shape[0] != shape[1] ||
        std::ranges::count(family.shapes, std::array{shape[0], shape[2], shape[3]}) == 0)
      continue;
    exists = true;
    if (!target.has(family.needs) || (family.dropped_with && target.has(*family.dropped_with))) continue;
    return family.builtin.empty() ? "none"
                                  : "mfma_" + fmt::format(fmt::runtime(family.builtin), shape[0], shape[2]);
  }
  require(exists, "no target has {}", name);
  throw NotApplicable("{} lacks {}", target.name, name);
}

}  // namespace

i64 bytes_of(const std::string& type) {
  const ref::Element& element = *DataType::parse(type).element;
  return element.bits * element.parts / 8;
}

Solution::Solution(Choice chosen, ProblemType problem_type, const isa::Target& target)
    : choice(std::move(chosen)),
      type(std::move(problem_type)),
      instruction(choice.numbers("MatrixInstruction")) {
  lanes = choice.gives("WavefrontSize") || target.has(wave64) ? choice.number("WavefrontSize") : 32;
  if (!target.has(lanes == 32 ? wave32 : wave64))
    throw NotApplicable("{} has no WavefrontSize of {}", target.name, lanes);
  const bool is_8_bit_float = type.input == "fp8" || type.input == "bf8";
  if (is_8_bit_float && !target.has(fp8)) throw NotApplicable(target.name + " has no 8-bit floats");
  if (is_8_bit_float && target.has(fp8_fnuz)) type.input += "_fnuz";
  require(!is_8_bit_float || !instruction.empty(), "8-bit floats need a MatrixInstruction");

  local_split = choice.numbers("WorkGroup")[2];
  instruction.empty() ? lay_out_threads() : lay_out_waves(target);
  require(threads % lanes == 0,
          "the WorkGroup has {} threads, which is not a multiple of the WavefrontSize {}", threads, lanes);
  require(threads <= kMostWorkItems, "the WorkGroup has {} threads, and the limit is {}", threads,
          kMostWorkItems);
  const i64 slenderness = std::ranges::max(macro_tile) / std::ranges::min(macro_tile);
  require(
      slenderness >= choice.number("MacroTileShapeMin") && slenderness <= choice.number("MacroTileShapeMax"),
      "the sides of the macro tile {}x{} are as {} to 1, outside MacroTileShapeMin {} and MacroTileShapeMax "
      "{}",
      macro_tile[0], macro_tile[1], slenderness, choice.number("MacroTileShapeMin"),
      choice.number("MacroTileShapeMax"));
  choose_widths();
}

void Solution::lay_out_threads() {
  for (const std::size_t side : {0, 1}) {
    subgroup[side] = choice.numbers("WorkGroup")[side];
    thread_tile[side] = choice.numbers("ThreadTile")[side];
    macro_tile[side] = subgroup[side] * thread_tile[side];
  }
  threads = subgroup[0] * subgroup[1] * local_split;
}

/// Nine numbers also give the blocks down, a wave's tile and the waves. With four, ThreadTile and WorkGroup
/// do.
void Solution::lay_out_waves(const isa::Target& target) {
  const std::vector<i64> given = instruction;
  instruction.resize(4);
  if (type.xf32) type.input = "xf32";
  builtin = builtin_for(instruction, type.input, target);
  require(type.compute != "f16", "a MatrixInstruction for f16 needs HighPrecisionAccumulate");
  const i64 side = instruction[0];
  const i64 blocks = instruction[3];
  std::vector<i64> tile = choice.numbers("ThreadTile");
  std::vector<i64> group = choice.numbers("WorkGroup");
  if (given.size() == 9) {
    tile = {given[5], given[6] * side};
    group[0] = given[4] * side * given[7];
    group[1] = given[7] * given[8] * lanes / group[0];
  }
  require(tile[1] % side == 0, "ThreadTile1 is {}, which is not a multiple of the instruction's {} columns",
          tile[1], side);
  const i64 rows = std::max(group[0], side);
  const i64 waves = std::max<i64>(group[0] * group[1] / lanes, 1);
  blocks_down = std::min(rows / side, blocks);
  subgroup[0] = std::min(rows / side / blocks_down, waves);
  subgroup[1] = waves / subgroup[0];
  require(blocks % blocks_down == 0, "the instruction's {} blocks do not divide into {} rows", blocks,
          blocks_down);
  thread_tile = {tile[0], tile[1] / side};
  macro_tile = {side * blocks_down * thread_tile[0] * subgroup[0],
                side * (blocks / blocks_down) * thread_tile[1] * subgroup[1]};
  threads = subgroup[0] * subgroup[1] * lanes * local_split;
}

void Solution::choose_widths() {
  const i64 bytes = bytes_of(type.input);
  const auto fills_tile = [&] {
    return thread_tile[0] % vector_width == 0 && (!instruction.empty() || thread_tile[1] % vector_width == 0);
  };
  vector_width = choice.number("VectorWidth");
  if (vector_width < 1) {
    vector_width = std::max<i64>((instruction.empty() ? kLoadBytes : 4) / bytes, 1);
    while (!fills_tile()) vector_width /= 2;
  }
  // As in Tensile, a matrix instruction does without vectors where they do not fit.
  if (!instruction.empty() && !fills_tile()) vector_width = 1;
  require(fills_tile(), "the ThreadTile {}x{} is not a multiple of the VectorWidth {}", thread_tile[0],
          thread_tile[1], vector_width);

  const i64 asked = choice.number("GlobalReadVectorWidth");
  const auto widest =
      static_cast<i64>(std::bit_floor<u64>(std::min(asked < 1 ? vector_width : asked, kLoadBytes / bytes)));
  const i64 step = local_split * (instruction.empty() ? 1 : instruction[2]);
  depth = choice.number("DepthU");
  require(depth != -1 || macro_tile[0] == macro_tile[1],
          "a DepthU of -1 needs a square macro tile, and this is {}x{}", macro_tile[0], macro_tile[1]);
  if (depth < 0) {
    // The least at which every thread loads something: an element for -1, and else a vector.
    const i64 wanted = threads * (depth == -1 ? 1 : widest);
    depth = step * (step == 1 ? 2 : 1);
    while (depth * std::ranges::min(macro_tile) < wanted && depth < kDeepestChosen) depth *= 2;
  }
  require(depth % step == 0,
          "the DepthU {} is not a multiple of {}, the k that the workgroup takes in one step", depth, step);
  for (const std::size_t operand : {0, 1}) {
    i64& width = load_width[operand] = widest;
    const i64 length = is_along_k(operand) ? depth : macro_tile[operand];
    while (width > 1 && (length % width != 0 || depth * macro_tile[operand] < threads * width)) width /= 2;
  }
}

std::string Solution::shape_name() const {
  return fmt::format("MT{}x{}x{}{}{}", macro_tile[0], macro_tile[1], depth, instruction.empty() ? "" : "_MI",
                     fmt::join(instruction, "x"));
}

std::map<std::string, std::string> Solution::template_settings(const isa::Target& target) const {
  const i64 bytes = bytes_of(type.input);
  const std::string edge = choice.text("EdgeType");
  std::map<std::string, i64> numbers = {
      {"LocalSplitU", local_split},
      {"DepthU", depth},
      {"VectorWidth", vector_width},
      {"WavefrontSize", lanes},
      {"EdgeType", edge == "None"     ? 0
                   : edge == "Branch" ? 1
                                      : 2},
      {"GlobalSplitUAlgorithm", choice.text("GlobalSplitUAlgorithm") == "MultipleBuffer"},
      {"PrefetchGlobalRead", std::min<i64>(choice.number("PrefetchGlobalRead"), 1)},
      {"HighPrecisionAccumulate", type.compute != "f16"}};
  for (const char* name :
       {"BufferLoad", "BufferStore", "LoopTail", "TransposeLDS", "WorkGroupMapping", "GlobalSplitU",
        "AssertFree0ElementMultiple", "AssertFree1ElementMultiple", "AssertSummationElementMultiple"})
    numbers[name] = choice.number(name);
  if (!instruction.empty()) {
    numbers.insert({{"MatrixInstM", instruction[0]},
                    {"MatrixInstK", instruction[2]},
                    {"MatrixInstB", instruction[3]},
                    {"MatrixInstBM", blocks_down}});
  }
  i64 lds = 0;
  for (const std::size_t operand : {0, 1}) {
    const std::string letter(1, "AB"[operand]);
    const bool lds_along_k =
        is_along_k(operand) && !instruction.empty() && choice.number("TransposeLDS") != 0;
    i64 pad = choice.number("LdsPad" + letter);
    if (pad < 0) pad = lds_along_k ? kLoadBytes / bytes : is_along_k(operand) ? vector_width : 0;
    const i64 elements =
        lds_along_k ? macro_tile[operand] * (depth + pad) : depth * (macro_tile[operand] + pad);
    lds += (elements * bytes + kLoadBytes - 1) / kLoadBytes * kLoadBytes;
    numbers.insert({{"LdsPad" + letter, pad},
                    {"GlobalLoadVectorWidth" + letter, load_width[operand]},
                    {fmt::format("SubGroup{}", operand), subgroup[operand]},
                    {fmt::format("ThreadTile{}", operand), thread_tile[operand]}});
  }
  const i64 sum_bytes = macro_tile[0] * macro_tile[1] * bytes_of(type.compute);
  if (local_split > 1) lds = std::max(lds, sum_bytes);
  require(lds <= target.lds_bytes, "it needs {} bytes of LDS, and {} has {}", lds, target.name,
          target.lds_bytes);
  const i64 registers = sum_bytes * local_split / threads / 4;
  require(registers <= kMostSumRegisters, "a thread's sums take {} registers, and the limit is {}", registers,
          kMostSumRegisters);

  std::map<std::string, std::string> settings = {{"MatrixBuiltin", builtin}};
  for (const auto& [name, value] : numbers) settings[name] = std::to_string(value);
  return settings;
}

}  // namespace gfxsim::sweep::tensile
