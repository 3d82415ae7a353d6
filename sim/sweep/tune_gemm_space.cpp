#include "sim/sweep/tune_gemm_space.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include "sim/code/kernel.h"
#include "sim/support/lists.h"
#include "sim/support/text.h"

namespace gfxsim::sweep::tune_gemm {
namespace {

struct AxisFacts {
  std::string_view name;
  std::vector<i64> usual;
  i64 least;
  i64 most;
  bool power_of_two;
};

const std::array<AxisFacts, kAxes> kFacts = {{
    {"BLOCK_SIZE_M", {16, 32, 64, 128, 256}, 1, 1024, true},
    {"BLOCK_SIZE_N", {16, 32, 64, 128, 256}, 1, 1024, true},
    {"BLOCK_SIZE_K", {16, 32, 64, 128, 256}, 1, 1024, true},
    {"GROUP_SIZE_M", {1, 2, 4, 8, 16, 32}, 1, 1024, false},
    {"SPLIT_K", {1, 2, 4, 5, 6, 8, 10, 12, 16, 18, 24}, 1, 1024, false},
    {"num_warps", {1, 2, 4, 8}, 1, 32, true},
    {"num_stages", {2}, 0, 16, false},
    {"waves_per_eu", {0}, 0, 16, false},
    {"matrix_instr_nonkdim", {16, 32}, 0, 32, true},
    {"kpack", {1, 2}, 1, 2, false},
}};

/// The rules by which tune_gemm leaves a value out, given those of the earlier axes.
bool suits(Axis axis, const Config& config, const Request& problem) {
  const i64 value = config[axis];
  const bool is_large = problem.m >= 2048 && problem.n >= 2048;
  const auto block_suits = [&](i64 length) {
    // Where no block divides a large size, tune_gemm is left with none, but our kernel masks its edges.
    if (is_large) return value >= 64 && (length % value == 0 || length % 64 != 0);
    return value == 16 || value <= 2 * length;
  };
  const auto instruction_suits = [&](i64 length, i64 block) {
    return (value == 16 || length >= 32) && block >= value && (length > value || block == value);
  };
  switch (axis) {
    case kBlockM:
      return block_suits(problem.m);
    case kBlockN:
      return block_suits(problem.n);
    case kBlockK:
      return !is_large || value >= 64;
    case kGroupSize:
      return value == 1 || value * config[kBlockM] <= problem.m;
    case kSplitK:
      return value == 1 || (std::min(problem.m, problem.n) < 64 && problem.k > 1024 &&
                            problem.k % (value * config[kBlockK]) == 0);
    case kWarps:
      return !is_large || value >= 4;
    case kInstructionSize:
      return instruction_suits(problem.m, config[kBlockM]) && instruction_suits(problem.n, config[kBlockN]);
    default:
      return true;
  }
}

i64 registers_for_each_lane(const Config& config, const isa::Target& target) {
  if (!target.has(isa::Feature::mfma)) return target.most_vgprs();
  // With the accumulation registers, and shared among the waves on one of four SIMDs.
  return target.most_vgprs() / std::max<i64>({config[kWarps] / 4, config[kWavesPerEu], 1});
}

}  // namespace

std::string_view name_of(Axis axis) { return kFacts[axis].name; }

std::optional<Axis> find_axis(std::string_view name) {
  for (u8 axis = 0; axis < kAxes; ++axis) {
    if (lower_case(kFacts[axis].name) == lower_case(name)) return Axis{axis};
  }
  return std::nullopt;
}

void Space::choose(Axis axis, const std::vector<std::string>& values) {
  const AxisFacts& facts = kFacts[axis];
  if (values.empty()) throw std::invalid_argument(fmt::format("{} has no value", facts.name));
  chosen_[axis].clear();
  for (const std::string& text : values) {
    const i64 value = to_number<i64>(text).value_or(facts.least - 1);
    if (value < facts.least || value > facts.most ||
        (facts.power_of_two && std::popcount(static_cast<u64>(value)) > 1)) {
      throw std::invalid_argument(fmt::format("{} is '{}', and must be {} from {} to {}", facts.name, text,
                                              facts.power_of_two ? "a power of two" : "an integer",
                                              facts.least, facts.most));
    }
    add_once(chosen_[axis], value);
  }
}

bool Space::is_one_config() const {
  return std::ranges::all_of(chosen_, [](const std::vector<i64>& values) { return values.size() == 1; });
}

void Space::visit(const Request& problem, Axis axis, Config& config,
                  const std::function<void()>& found) const {
  if (axis == kAxes) return found();
  const bool is_chosen = !chosen_[axis].empty();
  for (const i64 value : is_chosen ? chosen_[axis] : kFacts[axis].usual) {
    config[axis] = value;
    if (is_chosen || suits(axis, config, problem)) visit(problem, static_cast<Axis>(axis + 1), config, found);
  }
}

f64 Space::count(const Request& problem) const {
  // No rule reads these axes, so a long list of the user's multiplies the count without being walked.
  Space walked = *this;
  f64 weight = 1;
  for (const Axis axis : {kGroupSize, kSplitK, kWarps, kStages, kWavesPerEu, kInstructionSize, kKpack}) {
    if (chosen_[axis].empty()) continue;
    weight *= static_cast<f64>(chosen_[axis].size());
    walked.chosen_[axis].resize(1);
  }
  f64 total = 0;
  Config config{};
  walked.visit(problem, kBlockM, config, [&] { total += weight; });
  return total;
}

std::vector<Config> Space::configs(const Request& problem) const {
  // All of one kpack may be rejected, and taking turns with them would leave every other shard idle.
  std::multimap<std::pair<i64, i64>, Config> by_group;
  Config config{};
  visit(problem, kBlockM, config,
        [&] { by_group.emplace(std::pair(config[kKpack], config[kGroupSize]), config); });
  return values_of(by_group);
}

std::optional<std::string> why_not(const Config& config, const Request& problem) {
  const isa::Target& target = *problem.target->model();
  const i64 depth_bytes = config[kBlockK] * problem.type->element->bits / 8;
  // Without a pipeline, the blocks of A and B take turns in one buffer.
  const i64 lds = config[kStages] > 1
                      ? (config[kBlockM] + config[kBlockN]) * (config[kStages] - 1) * depth_bytes
                      : std::max(config[kBlockM], config[kBlockN]) * depth_bytes;
  if (lds > i64{target.lds_bytes})
    return fmt::format("LDS: its blocks need {} bytes, and {} has {}", lds, target.name, target.lds_bytes);

  const bool has_mfma = target.has(isa::Feature::mfma);
  if (config[kKpack] != 1 && has_mfma && target.has(isa::Feature::mx))
    return fmt::format("kpack: 2 is not used on {}, where Triton compiles it as kpack: 1", target.name);
  if (config[kKpack] != 1 && !has_mfma)
    return fmt::format("kpack: 2 is for MFMA, which {} lacks", target.name);
  if (config[kInstructionSize] == 32 && !has_mfma)
    return fmt::format("matrix_instr_nonkdim: 32 is for MFMA, which {} lacks", target.name);

  const i64 work_items = config[kWarps] * target.default_lanes();
  if (work_items > kMostWorkItems)
    return fmt::format("num_warps: {} makes {} work-items, and the limit is {}", config[kWarps], work_items,
                       kMostWorkItems);
  const i64 sums = config[kBlockM] * config[kBlockN] / work_items;
  if (const i64 registers = registers_for_each_lane(config, target); sums >= registers)
    return fmt::format("registers: the sums alone take {} VGPRs, and a wave can have {}", sums, registers);
  return std::nullopt;
}

}  // namespace gfxsim::sweep::tune_gemm
