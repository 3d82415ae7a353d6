// One benchmark group of a config: its parameters' values, and its sizes.
#pragma once

#include "sim/sweep/tensile/parameters.h"
#include "sim/sweep/tensile/problems.h"

namespace gfxsim::sweep::tensile {

class Group {
 public:
  /// Without a map it has Tensile's defaults. Only the parameters that have an effect are forked on. The
  /// others are added to `not_honoured`.
  Group(const std::optional<Node>& map, const ProblemType& type, const Overrides& overrides,
        std::set<std::string>& not_honoured);

  const ProblemType& type() const { return type_; }
  const ProblemSizes& sizes() const { return *sizes_; }
  f64 choice_count() const;
  Choice choice(u64 index) const;

 private:
  /// The values of one parameter, or the entries of one of `Groups`.
  struct Fork {
    std::string name;  // empty for a group
    std::vector<Choice::Values> alternatives;
  };

  /// Null if it has no effect.
  const Parameter* honoured(const std::string& name);
  std::string spell(const Parameter& parameter, const std::string& text);
  std::string spell(const Parameter& parameter, const Node& value);
  void read_parameters(const std::optional<Node>& section);
  void read_groups(const Node& groups);
  void add_fork(Fork fork);

  ProblemType type_;
  bool from_template_;
  std::set<std::string>* not_honoured_;
  std::vector<Fork> forks_;
  std::optional<ProblemSizes> sizes_;
};

}  // namespace gfxsim::sweep::tensile
