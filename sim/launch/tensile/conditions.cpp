#include "sim/launch/tensile/conditions.h"

#include <fmt/format.h>

namespace gfxsim::tensile {
namespace {

using enum Condition::Relation;

bool holds(const Condition& condition, i64 size) {
  if (condition.relation == multiple_of) return size % condition.value == 0;
  return condition.relation == at_least ? size >= condition.value : size <= condition.value;
}

std::string describe_broken(const Condition& condition, i64 size) {
  constexpr std::array kSizes = {"m", "n", "batch", "k", "lda", "ldb", "ldc", "ldd"};
  constexpr std::array kRelations = {"a multiple of", "at least", "at most"};
  return fmt::format(
      "{0} to be {1} {2} ({3}), but {0} is {4}", kSizes[static_cast<std::size_t>(condition.size)],
      kRelations[static_cast<std::size_t>(condition.relation)], condition.value, condition.reason, size);
}

}  // namespace

std::vector<Condition> conditions_of(const Call& call) {
  const Solution& solution = call.solution;
  std::vector<Condition> conditions = solution.conditions;
  const auto add_parameter = [&](Size size, Condition::Relation relation, const std::string& name) {
    conditions.push_back({size, relation, solution[name], name});
  };
  add_parameter(Size::m, multiple_of, "AssertFree0ElementMultiple");
  add_parameter(Size::n, multiple_of, "AssertFree1ElementMultiple");
  add_parameter(Size::k, multiple_of, "AssertSummationElementMultiple");
  // At an edge, the kernel moves its loads back by one vector.
  for (const std::string width : {"GlobalLoadVectorWidth", "GlobalReadVectorWidth"}) {
    if (solution.trans[0] == 'N') add_parameter(Size::m, at_least, width + "A");
    if (solution.trans[1] != 'N') add_parameter(Size::n, at_least, width + "B");
  }
  if (call.splits > 1 && solution["GlobalSplitU"] > 1)
    conditions.push_back(
        {Size::k, at_least, solution.least_k_per_split * call.splits, "GlobalSplitUCheckMinK", true});
  if (call.adds_to_d() && ref::element(solution.d).bits == 16)
    conditions.push_back({Size::ldd, multiple_of, 2, "its atomics take aligned pairs of elements"});
  if (solution.fusion.bias_gradient == 'A' || solution.fusion.bias_gradient == 'B')
    conditions.push_back({Size::batch, at_most, 1, "it writes one gradient of the bias"});
  if (solution.packs_inputs) {
    for (Condition& each : conditions) each.value *= each.size == Size::k ? 4 : 1;
    const char* reason = "it takes four i8 as one element";
    conditions.push_back({Size::k, multiple_of, 4, reason});
    if (!call.is_tiled('a')) conditions.push_back({Size::lda, multiple_of, 4, reason});
    if (!call.is_tiled('b')) conditions.push_back({Size::ldb, multiple_of, 4, reason});
  }
  return conditions;
}

std::vector<std::string> check_conditions(const Call& call) {
  const Request& request = call.request;
  for (const auto& [name, fixed, value] : {std::tuple("alpha", call.solution.fixed_alpha, request.alpha),
                                           {"beta", call.solution.fixed_beta, request.beta}}) {
    if (fixed && value != *fixed) throw Refused("the kernel requires --{} {}", name, *fixed);
  }
  if (call.needs_packed_output() && (call.size(Size::ldc) != request.m || call.size(Size::ldd) != request.m))
    throw Refused(
        "the kernel requires ldc and ldd to be m, since it takes the workspace's strides for C and D too");
  std::vector<std::string> broken;
  for (const Condition& condition : conditions_of(call)) {
    const i64 size = call.size(condition.size);
    if (holds(condition, size)) continue;
    if (!condition.only_chooses) throw Refused("the kernel requires " + describe_broken(condition, size));
    broken.push_back("its library requires " + describe_broken(condition, size));
  }
  return broken;
}

}  // namespace gfxsim::tensile
