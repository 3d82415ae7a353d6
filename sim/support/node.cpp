#include "sim/support/node.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <set>

#include "sim/support/errors.h"
#include "sim/support/json.h"
#include "sim/support/spelling.h"
#include "sim/support/yaml_document.h"

namespace gfxsim {
namespace {

YamlValue as_yaml(YamlDocument& document, const Json& json) {
  if (!json.is_structured())
    return document.filled({YamlValue::Kind::scalar},
                           json.is_string() ? json.get<std::string>() : json.dump());
  std::vector<YamlValue> children;
  for (auto child = json.begin(); child != json.end(); ++child) {
    if (json.is_object()) children.push_back(as_yaml(document, child.key()));
    children.push_back(as_yaml(document, *child));
  }
  return document.filled({json.is_object() ? YamlValue::Kind::map : YamlValue::Kind::list}, children);
}

}  // namespace

Node Node::load(const fs::path& file, u64 most_bytes) {
  const auto document = std::make_shared<YamlDocument>(file);
  document->read(most_bytes);
  return {document, document->root, document->root.line};
}

Node Node::described(const fs::path& file, const Json& description) {
  const auto document = std::make_shared<YamlDocument>(file);
  document->root = as_yaml(*document, description);
  return {document, document->root, 0};
}

bool Node::is_null() const { return value_->kind == YamlValue::Kind::null; }
bool Node::is_scalar() const { return value_->kind == YamlValue::Kind::scalar; }
bool Node::is_list() const { return value_->kind == YamlValue::Kind::list; }
bool Node::is_map() const { return value_->kind == YamlValue::Kind::map; }

const fs::path& Node::file() const { return document_->file; }

std::string Node::place() const {
  return document_->has_lines ? fmt::format("{}:{}", file().string(), line_ + 1) : file().string();
}

void Node::fail(const std::string& why) const { throw InputError(place() + ": " + why); }

std::string Node::text() const {
  if (!is_scalar())
    fail(is_null() ? "a value is missing" : "a single value should stand here, not a list or a map");
  return std::string(value_->text());
}

bool Node::truth() const {
  if (const std::optional<bool> truth = parse_truth(text())) return *truth;
  fail("it is '{}', and must be true or false", text());
}

std::vector<Node> Node::items() const {
  if (!is_list()) return {*this};
  std::vector<Node> items;
  for (const YamlValue& item : value_->children())
    items.push_back({document_, item, item.kind == YamlValue::Kind::null ? line_ : item.line});
  return items;
}

Node::Entries Node::entries_with_repeats() const {
  if (!is_map()) fail("a map of the form `key: value` should stand here");
  Entries entries;
  for (auto rest = value_->children(); !rest.empty(); rest = rest.subspan(2))
    entries.emplace_back(Node(document_, rest[0], rest[0].line).text(),
                         Node(document_, rest[1], rest[0].line));
  return entries;
}

Node::Entries Node::entries() const {
  Entries entries = entries_with_repeats();
  std::set<std::string> seen;
  for (const auto& [key, value] : entries) {
    if (!seen.insert(key).second) value.fail("the key '{}' is repeated", key);
  }
  return entries;
}

std::optional<Node> Node::find(std::string_view key) const {
  if (!is_map() || value_->has_bad_key) entries();  // which says what is wrong
  std::optional<Node> found;
  for (auto rest = value_->children(); !rest.empty(); rest = rest.subspan(2)) {
    if (!llvm::StringRef(rest[0].text()).equals_insensitive(key)) continue;
    const Node value(document_, rest[1], rest[0].line);
    if (found) value.fail("the key '{}' is repeated", key);
    found = value;
  }
  return found;
}

Node Node::at(std::string_view key) const {
  const std::optional<Node> found = find(key);
  if (!found) fail("the key '{}' is missing", key);
  return *found;
}

void Node::allow_keys(std::span<const std::string_view> keys) const {
  for (const auto& [name, value] : entries()) {
    if (std::ranges::find(keys, lower_case(name)) == keys.end())
      value.fail("unknown key '{}'{}", name, suggest(name, {keys.begin(), keys.end()}));
  }
}

void check_format_version(const Node& root, std::string_view key) {
  if (const auto version = root.find(key))
    at_node(*version, [&] { require_format_version(key, version->text()); });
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
