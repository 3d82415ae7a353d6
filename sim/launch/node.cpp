#include "sim/launch/node.h"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "sim/errors.h"

namespace gfxsim {
namespace {

constexpr u64 kMostFileBytes = 1 << 20;

}  // namespace

Node::Node(const YAML::Node& yaml, std::shared_ptr<const fs::path> file, int line)
    : yaml_(std::make_shared<const YAML::Node>(yaml)), file_(std::move(file)), line_(line) {}

Node Node::load(const fs::path& file) {
  try {
    const YAML::Node root = YAML::Load(read_file(file, kMostFileBytes));
    return {root, std::make_shared<const fs::path>(file), std::max(root.Mark().line, 0)};
  } catch (const YAML::Exception& error) {
    throw InputError(
        fmt::format("{}:{}: this is not valid YAML: {}", file.string(), error.mark.line + 1, error.msg));
  }
}

bool Node::is_null() const { return yaml_->IsNull(); }
bool Node::is_scalar() const { return yaml_->IsScalar(); }
bool Node::is_list() const { return yaml_->IsSequence(); }
bool Node::is_map() const { return yaml_->IsMap(); }

void Node::fail(const std::string& why) const {
  throw InputError(fmt::format("{}:{}: {}", file_->string(), line_ + 1, why));
}

std::string Node::text() const {
  if (!is_scalar())
    fail(yaml_->IsNull() ? "a value is missing" : "a single value should stand here, not a list or a map");
  return yaml_->Scalar();
}

std::vector<Node> Node::items() const {
  if (!is_list()) return {*this};
  std::vector<Node> items;
  for (const YAML::Node& item : *yaml_)
    items.push_back({item, file_, item.IsNull() ? line_ : item.Mark().line});
  return items;
}

Node::Entries Node::entries_with_repeats() const {
  if (!is_map()) fail("a map of the form `key: value` should stand here");
  Entries entries;
  for (const auto& entry : *yaml_) {
    const int line = entry.first.Mark().line;
    entries.emplace_back(Node(entry.first, file_, line).text(), Node(entry.second, file_, line));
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
  std::optional<Node> found;
  for (const auto& [name, value] : entries()) {
    if (lower_case(name) != lower_case(key)) continue;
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
    return llvm::StringRef(wrong).edit_distance_insensitive(name);
  };
  const std::string& nearest = *std::ranges::min_element(names, {}, distance);
  if (distance(nearest) <= std::min<std::size_t>(2, wrong.size() - 1))
    return fmt::format("; did you mean '{}'?", nearest);
  return fmt::format("; there are: {}", fmt::join(names, ", "));
}

}  // namespace gfxsim
