#include "sim/support/node.h"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <set>

#include "sim/support/errors.h"
#include "sim/support/yaml_tree.h"

namespace gfxsim {

Node::Node(std::shared_ptr<const YamlTree> tree, const YamlValue& value, u32 line)
    : tree_(std::move(tree)), value_(&value), line_(line) {}

Node Node::load(const fs::path& file, u64 most_bytes) {
  const auto tree = std::make_shared<const YamlTree>(file, most_bytes);
  return {tree, tree->root(), tree->root().line};
}

Node Node::described(const fs::path& file, const nlohmann::ordered_json& description) {
  const auto tree = std::make_shared<const YamlTree>(file, description);
  return {tree, tree->root(), 0};
}

bool Node::is_null() const { return value_->kind == YamlValue::Kind::null; }
bool Node::is_scalar() const { return value_->kind == YamlValue::Kind::scalar; }
bool Node::is_list() const { return value_->kind == YamlValue::Kind::list; }
bool Node::is_map() const { return value_->kind == YamlValue::Kind::map; }

const fs::path& Node::file() const { return tree_->file(); }

void Node::fail(const std::string& why) const {
  const std::string line = tree_->has_lines() ? fmt::format(":{}", line_ + 1) : "";
  throw InputError(fmt::format("{}{}: {}", file().string(), line, why));
}

std::string Node::text() const {
  if (!is_scalar())
    fail(is_null() ? "a value is missing" : "a single value should stand here, not a list or a map");
  return std::string(tree_->text(*value_));
}

std::vector<Node> Node::items() const {
  if (!is_list()) return {*this};
  std::vector<Node> items;
  for (const u32 index : tree_->children(*value_)) {
    const YamlValue& item = (*tree_)[index];
    items.push_back({tree_, item, item.kind == YamlValue::Kind::null ? line_ : item.line});
  }
  return items;
}

Node::Entries Node::entries_with_repeats() const {
  if (!is_map()) fail("a map of the form `key: value` should stand here");
  Entries entries;
  const std::span<const u32> children = tree_->children(*value_);
  for (std::size_t place = 0; place < children.size(); place += 2) {
    const YamlValue& key = (*tree_)[children[place]];
    entries.emplace_back(Node(tree_, key, key.line).text(),
                         Node(tree_, (*tree_)[children[place + 1]], key.line));
  }
  return entries;
}

Node::Entries Node::entries() const {
  Entries entries = entries_with_repeats();
  std::set<std::string> seen;
  for (const auto& [key, value] : entries) {
    if (!seen.insert(key).second) value.fail(fmt::format("the key '{}' is repeated", key));
  }
  return entries;
}

std::optional<Node> Node::find(std::string_view key) const {
  if (!is_map() || value_->has_bad_key) entries();  // which says what is wrong
  std::optional<Node> found;
  const std::span<const u32> children = tree_->children(*value_);
  for (std::size_t place = 0; place < children.size(); place += 2) {
    const YamlValue& name = (*tree_)[children[place]];
    if (!llvm::StringRef(tree_->text(name)).equals_insensitive(key)) continue;
    const Node value(tree_, (*tree_)[children[place + 1]], name.line);
    if (found) value.fail(fmt::format("the key '{}' is repeated", key));
    found = value;
  }
  return found;
}

Node Node::at(std::string_view key) const {
  const std::optional<Node> found = find(key);
  if (!found) fail(fmt::format("the key '{}' is missing", key));
  return *found;
}

void Node::allow_keys(std::span<const std::string_view> keys) const {
  for (const auto& [name, value] : entries()) {
    if (std::ranges::find(keys, lower_case(name)) == keys.end())
      value.fail(fmt::format("unknown key '{}'{}", name, suggest(name, {keys.begin(), keys.end()})));
  }
}

std::string suggest(std::string_view wrong, const std::vector<std::string>& names) {
  if (names.empty()) return "; there are none";
  const auto distance = [&](const std::string& name) {
    // The distance takes quadratic time, and only a small one matters.
    return llvm::StringRef(wrong).take_front(256).edit_distance_insensitive(name.substr(0, 256), true, 3);
  };
  const std::string& nearest = *std::ranges::min_element(names, {}, distance);
  if (distance(nearest) <= std::min<std::size_t>(2, wrong.size() - 1))
    return fmt::format("; did you mean '{}'?", nearest);
  return fmt::format("; there are: {}", fmt::join(names, ", "));
}

}  // namespace gfxsim
