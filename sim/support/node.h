// A YAML value that knows its file and line, so that every complaint about it can name them.
#pragma once

#include <fmt/format.h>

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "sim/support/files.h"

namespace gfxsim {

struct YamlDocument;
struct YamlValue;

class Node {
 public:
  using Entries = std::vector<std::pair<std::string, Node>>;

  /// Throws `InputError` if it is not YAML, or passes a limit on size, nesting or aliases.
  static Node load(const fs::path& file, u64 most_bytes = 1 << 20);
  /// A value that a calling convention makes for the file.
  static Node described(const fs::path& file, const nlohmann::ordered_json& description);

  bool is_null() const;
  bool is_scalar() const;
  bool is_list() const;
  bool is_map() const;

  // These throw `InputError` if the value is of another kind.
  std::string text() const;
  /// The text in lower case.
  std::string word() const { return lower_case(text()); }
  bool truth() const;
  /// A value that is not a list counts as a list of one.
  std::vector<Node> items() const;
  /// In the file's order. A repeated key is an error.
  Entries entries() const;
  Entries entries_with_repeats() const;
  /// Keys match in any letter case.
  std::optional<Node> find(std::string_view key) const;
  Node at(std::string_view key) const;
  void allow_keys(std::span<const std::string_view> keys) const;
  void allow_keys(std::initializer_list<std::string_view> keys) const { allow_keys(std::span(keys)); }

  /// A path, which is relative to the file's folder.
  fs::path path() const { return file().parent_path() / text(); }
  const fs::path& file() const;
  /// The file, and the line if it has one.
  std::string place() const;
  [[noreturn]] void fail(const std::string& why) const;
  template <class... Values>
    requires(sizeof...(Values) != 0)
  [[noreturn]] void fail(fmt::format_string<Values...> why, Values&&... values) const {
    fail(fmt::format(why, std::forward<Values>(values)...));
  }

 private:
  Node(std::shared_ptr<const YamlDocument> document, const YamlValue& value, u32 line)
      : document_(std::move(document)), value_(&value), line_(line) {}

  std::shared_ptr<const YamlDocument> document_;
  const YamlValue* value_;
  u32 line_;
};

/// Turns `std::invalid_argument` into an error at the node.
template <class Action>
auto at_node(const Node& node, Action action) {
  try {
    return action();
  } catch (const std::invalid_argument& error) {
    node.fail(error.what());
  }
}

/// It goes before any other check, since a later version may have other keys. A file without `key` is of
/// version 1.
void check_format_version(const Node& root, std::string_view key = "schema");

/// "; did you mean 'x'?" if one of `names` is close, and else a list of them.
std::string suggest(std::string_view wrong, const std::vector<std::string>& names);

}  // namespace gfxsim
