#include "sim/sweep/tensile/group.h"

#include <fmt/format.h>

#include <algorithm>

namespace gfxsim::sweep::tensile {

Group::Group(const std::optional<Node>& map, const ProblemType& type, const Overrides& overrides,
             std::set<std::string>& not_honoured)
    : type_(type), from_template_(overrides.code_objects.empty()), not_honoured_(&not_honoured) {
  const auto part = [&](const char* key) { return map ? setting(*map, key) : std::nullopt; };
  for (const auto& [key, section] : map ? settings_in(*map) : Node::Entries{}) {
    const std::string name = lower_case(key);
    if (name == "benchmarkcommonparameters" || name == "forkparameters" || name == "benchmarkfinalparameters")
      continue;
    if (!items_in(section).empty()) not_honoured.insert(key);
  }
  read_parameters(part("BenchmarkCommonParameters"));
  read_parameters(part("ForkParameters"));
  for (const auto& [name, values] : overrides.params) {
    const Parameter* parameter = honoured(name);
    if (parameter == nullptr) continue;
    Fork fork{std::string(parameter->name)};
    at_input("--set " + name, [&] {
      for (const std::string& value : values)
        fork.alternatives.push_back({{parameter, spell(*parameter, value)}});
    });
    add_fork(std::move(fork));
  }

  std::vector<Node> sizes;
  for (const Node& item : items_in(part("BenchmarkFinalParameters"))) {
    for (const auto& [key, value] : settings_in(item)) {
      if (lower_case(key) == "problemsizes") {
        std::ranges::copy(items_in(value), std::back_inserter(sizes));
      } else {
        not_honoured.insert(key);
      }
    }
  }
  sizes_.emplace(sizes, type, not_honoured);
  if (from_template_ && !type.strided) not_honoured.insert("StridedBatched");
}

const Parameter* Group::honoured(const std::string& name) {
  const Parameter* parameter = find_parameter(name);
  const auto other = from_template_ ? Parameter::Use::code_objects : Parameter::Use::our_template;
  if (parameter != nullptr && parameter->use != other) return parameter;
  not_honoured_->insert(name);
  return nullptr;
}

std::string Group::spell(const Parameter& parameter, const std::string& text) {
  std::string value = parameter.spell(text);
  if (!from_template_ || value != "2" ||
      (parameter.name != "PrefetchGlobalRead" && parameter.name != "TransposeLDS"))
    return value;
  not_honoured_->insert(fmt::format("{} 2 (taken as 1)", parameter.name));
  return "1";
}

std::string Group::spell(const Parameter& parameter, const Node& value) {
  return at_node(value, [&] { return spell(parameter, flatten(value)); });
}

void Group::read_parameters(const std::optional<Node>& section) {
  for (const Node& item : items_in(section)) {
    for (const auto& [name, values] : settings_in(item)) {
      if (lower_case(name) == "groups") {
        read_groups(values);
      } else if (const Parameter* parameter = honoured(name)) {
        Fork fork{std::string(parameter->name)};
        for (const Node& value : items_in(values))
          fork.alternatives.push_back({{parameter, spell(*parameter, value)}});
        add_fork(std::move(fork));
      }
    }
  }
}

void Group::read_groups(const Node& groups) {
  for (const Node& group : items_in(groups)) {
    Fork fork;
    for (const Node& entry : items_in(group)) {
      Choice::Values& together = fork.alternatives.emplace_back();
      for (const auto& [name, value] : settings_in(entry)) {
        if (const Parameter* parameter = honoured(name)) together[parameter] = spell(*parameter, value);
      }
    }
    add_fork(std::move(fork));
  }
}

/// A parameter's later values replace its earlier ones.
void Group::add_fork(Fork fork) {
  std::set<Choice::Values> seen;
  std::erase_if(fork.alternatives, [&](const Choice::Values& each) { return !seen.insert(each).second; });
  if (fork.alternatives.empty()) return;
  std::erase_if(forks_, [&](const Fork& old) { return !old.name.empty() && old.name == fork.name; });
  forks_.push_back(std::move(fork));
}

f64 Group::choice_count() const {
  f64 count = 1;
  for (const Fork& fork : forks_) count *= static_cast<f64>(fork.alternatives.size());
  return count;
}

Choice Group::choice(u64 index) const {
  Choice::Values given;
  for (auto fork = forks_.rbegin(); fork != forks_.rend(); index /= fork->alternatives.size(), ++fork) {
    const Choice::Values& values = fork->alternatives[index % fork->alternatives.size()];
    given.insert(values.begin(), values.end());
  }
  return Choice(std::move(given));
}

}  // namespace gfxsim::sweep::tensile
