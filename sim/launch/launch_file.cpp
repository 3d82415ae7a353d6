#include "sim/launch/launch_file.h"

#include <algorithm>

#include "sim/support/file_use.h"
#include "sim/support/lists.h"

namespace gfxsim {
namespace {

constexpr std::size_t kMostLayers = 256;

enum class Level : u8 { file, overlay, launch };

/// They are the user's inputs even where a dry run, or the choice of a variant, leaves them unread.
void note_named_files(const Node& layer) {
  if (const auto code = layer.find("code"); code && code->is_scalar()) note_input(code->path());
  const auto buffers = layer.find("buffers");
  if (!buffers || !buffers->is_map()) return;
  for (const auto& [name, buffer] : buffers->entries()) {
    for (const char* key : {"fill", "expect"}) {
      const auto values = buffer.is_map() ? buffer.find(key) : std::nullopt;
      if (values && values->is_scalar() &&
          (values->word().ends_with(".npy") || values->word().ends_with(".bin")))
        note_input(values->path());
    }
  }
}

void check_keys(const Node& layer, Level level) {
  std::vector<std::string_view> keys = {"code",     "kernel", "grid", "block", "cluster",
                                        "lockstep", "lds",    "args", "tile",  "cooperative"};
  if (level != Level::launch)
    keys.insert(keys.end(), {"needs", "params", "let", "gemm", "require", "zero", "buffers", "epilogue",
                             "launches", "match", "from_name", "assumed"});
  if (level != Level::file) keys.emplace_back("when");
  if (level == Level::file)
    keys.insert(keys.end(), {"schema", "description", "priority", "variants", "cases"});
  layer.allow_keys(keys);
  note_named_files(layer);
  if (const auto gemm = layer.find("gemm")) {
    gemm->allow_keys({"a",        "b",       "c",       "d",       "compute",  "order",    "trans",
                      "partials", "splits",  "sparse",  "groups",  "layout_a", "layout_b", "layout_c",
                      "layout_d", "scale_a", "scale_b", "scale_d", "rounding", "saturate"});
  }
  for (const std::string_view key : {"variants", "cases", "launches"}) {
    const auto list = layer.find(key);
    if (!list) continue;
    const std::vector<Node> items = list->items();
    if (items.empty() || items.size() > kMostLayers) list->fail("this list must have 1 to 256 entries");
    for (const Node& item : items) check_keys(item, key == "launches" ? Level::launch : Level::overlay);
  }
}

}  // namespace

LaunchFile LaunchFile::load(const fs::path& path) {
  const Node root = Node::load(path);
  if (!root.is_map())
    root.fail("this is not a launch file, which is a YAML map with keys such as code, grid, block and args");
  check_format_version(root);
  for (const char* key : {"kernels", "problems", "targets", "BenchmarkProblems"}) {
    if (root.find(key) && !root.find("code"))
      root.fail("this is not a launch file, but one for gfxsim sweep");
  }
  check_keys(root, Level::file);
  return LaunchFile().with(root);
}

LaunchFile LaunchFile::with(const Node& layer) const {
  LaunchFile stacked = *this;
  stacked.layers_.push_back(layer);
  return stacked;
}

std::vector<LaunchFile> LaunchFile::variants() const {
  const std::vector<Node> layers = all("variants");
  return layers.empty() ? std::vector{*this} : transformed(layers, std::bind_front(&LaunchFile::with, this));
}

std::vector<LaunchFile> LaunchFile::launches() const {
  const auto list = find("launches");
  return list ? transformed(list->items(), std::bind_front(&LaunchFile::with, this)) : std::vector{*this};
}

std::set<std::string> LaunchFile::keys_anywhere(std::string_view map) const {
  std::vector<Node> layers = {root()};
  for (const char* key : {"variants", "cases"}) {
    if (const auto list = root().find(key)) std::ranges::move(list->items(), std::back_inserter(layers));
  }
  std::set<std::string> keys;
  for (const Node& layer : layers) {
    const auto found = layer.find(map);
    for (const auto& entry : found ? found->entries() : Node::Entries{}) keys.insert(entry.first);
  }
  return keys;
}

std::optional<Node> LaunchFile::find(std::string_view key) const {
  for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
    if (auto found = layer->find(key)) return found;
  }
  return std::nullopt;
}

Node LaunchFile::at(std::string_view key) const {
  const auto found = find(key);
  return found ? *found : layers_.back().at(key);
}

std::vector<Node> LaunchFile::all(std::string_view key) const {
  std::vector<Node> items;
  for (const Node& layer : layers_) {
    if (const auto list = layer.find(key)) std::ranges::move(list->items(), std::back_inserter(items));
  }
  return items;
}

Node::Entries LaunchFile::merged(std::string_view key) const {
  Node::Entries merged;
  for (const Node& layer : layers_) {
    const auto map = layer.find(key);
    for (auto& entry : map ? map->entries() : Node::Entries{}) {
      const auto earlier = std::ranges::find(merged, entry.first, &Node::Entries::value_type::first);
      if (earlier == merged.end()) {
        merged.push_back(std::move(entry));
      } else {
        *earlier = std::move(entry);
      }
    }
  }
  return merged;
}

std::optional<Node> LaunchFile::gemm(std::string_view key) const {
  for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
    const auto map = layer->find("gemm");
    if (auto found = map ? map->find(key) : std::nullopt) return found;
  }
  return std::nullopt;
}

Node LaunchFile::gemm_at(std::string_view key) const {
  const auto found = gemm(key);
  return found ? *found : at("gemm").at(key);
}

}  // namespace gfxsim
