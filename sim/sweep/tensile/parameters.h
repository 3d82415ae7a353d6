// The solution parameters of Tensile that mean something here, and their values.
#pragma once

#include "sim/sweep/plan.h"

namespace gfxsim::sweep::tensile {

struct Parameter {
  enum class Kind : u8 { flag, number, tuple, word, by_index, scalar };
  /// Where the solutions must come from for it to have an effect.
  enum class Use : u8 { both, our_template, code_objects };

  std::string_view name;
  Kind kind;
  Use use;
  std::string_view usual;
  i64 least = 0;
  i64 most = 0;
  std::string_view words = "";  // between spaces

  /// The value in its one spelling: True, 16, 4x8, ShiftPtr, 0:1;3:32 or none. Throws
  /// `std::invalid_argument`.
  std::string spell(const std::string& text) const;
};

/// In any letter case; null if it means nothing here.
const Parameter* find_parameter(std::string_view name);

/// A scalar as it is, a list as 4x8, and a map as 0:1;3:32.
std::string flatten(const Node& value);

/// One choice of values, with Tensile's defaults for the rest.
class Choice {
 public:
  using Values = std::map<const Parameter*, std::string>;

  explicit Choice(Values values) : values_(std::move(values)) {}

  bool gives(std::string_view name) const { return values_.contains(find_parameter(name)); }
  std::string text(std::string_view name) const;
  std::vector<i64> numbers(std::string_view name) const;
  /// A flag counts as 0 or 1.
  i64 number(std::string_view name) const;
  Parameters given() const;

 private:
  Values values_;
};

/// Where a key is repeated, the last one counts, as in Tensile. An empty value counts as none.
Node::Entries settings_in(const Node& map);
std::optional<Node> setting(const Node& map, std::string_view key);
/// None for an empty section.
std::vector<Node> items_in(const std::optional<Node>& list);

}  // namespace gfxsim::sweep::tensile
