#include "sim/launch/solution.h"

#include <algorithm>

#include "sim/support/errors.h"
#include "sim/support/node.h"

namespace gfxsim {
namespace {

constexpr u64 kMostFileBytes = 256 << 20;

/// A solution file lists them at its top, and a library logic file one level down.
std::vector<Node> solutions_in(const Node& root) {
  std::vector<Node> solutions;
  for (const Node& part : root.items()) {
    for (const Node& item : part.items()) {
      if (item.is_map() && item.find("macrotile0")) solutions.push_back(item);
    }
  }
  return solutions;
}

std::optional<std::string> value_in(const Node& solution, const std::string& name) {
  const auto node = solution.find(lower_case(name));
  return node && node->is_scalar() ? std::optional(node->text()) : std::nullopt;
}

}  // namespace

std::map<std::string, std::string> read_solution(const fs::path& file, const std::string& kernel,
                                                 const std::map<std::string, i64>& known,
                                                 const std::set<std::string>& wanted) {
  std::vector<Node> solutions = solutions_in(Node::load(file, kMostFileBytes));
  const auto is_named = [&](const Node& solution) {
    return value_in(solution, "KernelNameMin") == kernel || value_in(solution, "SolutionNameMin") == kernel;
  };
  const auto agrees = [&](const Node& solution) {
    return std::ranges::all_of(known, [&](const auto& entry) {
      const auto value = value_in(solution, entry.first);
      return !value || *value == std::to_string(entry.second);
    });
  };
  const bool by_name = std::ranges::any_of(solutions, is_named);
  std::erase_if(solutions, [&](const Node& each) { return by_name ? !is_named(each) : !agrees(each); });
  if (solutions.empty())
    throw InputError("{}: it has no solution that fits the kernel {}", file.string(), kernel);

  std::map<std::string, std::string> values;
  for (const std::string& name : wanted) {
    const auto value = value_in(solutions.front(), name);
    for (const Node& other : solutions) {
      if (value_in(other, name) == value) continue;
      other.fail("{} solutions fit the kernel, and they differ in {}; give it with --set", solutions.size(),
                 name);
    }
    if (value) values[name] = *value;
  }
  return values;
}

}  // namespace gfxsim
