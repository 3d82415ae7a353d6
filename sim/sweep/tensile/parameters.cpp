#include "sim/sweep/tensile/parameters.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "sim/support/lists.h"
#include "sim/support/spelling.h"

namespace gfxsim::sweep::tensile {
namespace {

using enum Parameter::Kind;
using enum Parameter::Use;

constexpr auto kParameters = std::to_array<Parameter>({
    {"ThreadTile", tuple, both, "4x4", 2, 2},
    {"WorkGroup", tuple, both, "16x16x1", 3, 3},
    {"MatrixInstruction", tuple, both, "none", 4, 9},
    {"DepthU", number, both, "-1", -16, 4096},
    {"VectorWidth", number, both, "-1", -1, 16},
    {"GlobalReadVectorWidth", number, our_template, "-1", -2, 32},
    {"BufferLoad", flag, both, "True"},
    {"BufferStore", flag, both, "True"},
    {"EdgeType", word, our_template, "Branch", 0, 0, " None Branch ShiftPtr "},
    {"LoopTail", flag, our_template, "True"},
    {"PrefetchGlobalRead", number, both, "1", 0, 2},
    {"TransposeLDS", number, our_template, "0", 0, 2},
    {"LdsPadA", number, our_template, "-1", -1, 256},
    {"LdsPadB", number, our_template, "-1", -1, 256},
    {"WavefrontSize", word, both, "64", 0, 0, " 32 64 "},
    {"WorkGroupMapping", number, both, "8", -1024, 1024},
    {"GlobalSplitU", number, both, "1", 1, 4096},
    {"GlobalSplitUAlgorithm", word, both, "SingleBuffer", 0, 0, " SingleBuffer MultipleBuffer "},
    {"MinKForGSU", number, both, "256", 0, kLargestSize},
    {"StaggerU", number, code_objects, "32", 0, 1024},
    {"StaggerUStride", number, code_objects, "256", -1, 1 << 20},
    {"MacroTileShapeMin", number, both, "1", 1, 1 << 20},
    {"MacroTileShapeMax", number, both, "64", 1, 1 << 20},
    {"AssertFree0ElementMultiple", number, both, "1", 1, 1 << 20},
    {"AssertFree1ElementMultiple", number, both, "1", 1, 1 << 20},
    {"AssertSummationElementMultiple", number, both, "1", 1, 1 << 20},
    {"AssertSizeEqual", by_index, both, "none"},
    {"AssertSizeGreaterThan", by_index, both, "none"},
    {"AssertSizeLessThan", by_index, both, "none"},
    {"AssertSizeMultiple", by_index, both, "none"},
    {"AssertStrideAEqual", by_index, both, "none"},
    {"AssertStrideBEqual", by_index, both, "none"},
    {"AssertStrideCEqual", by_index, both, "none"},
    {"AssertStrideDEqual", by_index, both, "none"},
    {"AssertAlphaValue", scalar, both, "False"},
    {"AssertBetaValue", scalar, both, "False"},
});

std::vector<i64> parse_numbers(std::string_view text, i64 least, i64 most) {
  std::vector<i64> numbers;
  for (std::size_t start = 0; text != "none" && start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of("x:;", start), text.size());
    numbers.push_back(parse_integer(text.substr(start, end - start), least, most));
    start = end + 1;
  }
  return numbers;
}

}  // namespace

std::string Parameter::spell(const std::string& text) const {
  std::string lower = lower_case(text);
  const auto refuse = [&](const std::string& wanted) {
    throw std::invalid_argument(fmt::format("{} is {}, and not '{}'", name, wanted, text));
  };
  switch (kind) {
    case flag:
      if (const auto truth = parse_truth(text)) return *truth ? "True" : "False";
      throw std::invalid_argument(fmt::format("'{}' is neither True nor False", text));
    case number:
      if (lower == "true" || lower == "false") return spell(lower == "true" ? "1" : "0");
      if (text == "0" && name == "DepthU") refuse("positive, or negative to have it chosen");
      return std::to_string(parse_integer(text, least, most));
    case tuple: {
      const auto size = std::ssize(parse_numbers(lower, 1, 1024));
      if (size != least && size != most && lower != usual)
        refuse(least == most ? fmt::format("a list of {} numbers", least)
                             : fmt::format("a list of {} or {} numbers", least, most));
      return lower;
    }
    case word: {
      const std::size_t place = lower_case(words).find(" " + lower + " ");
      if (place == std::string::npos || text.find(' ') != std::string::npos)
        refuse(fmt::format("one of{}", words.substr(0, words.size() - 1)));
      return std::string(words.substr(place + 1, text.size()));
    }
    case by_index:
      if (parse_numbers(text, -1, kLargestSize).size() % 2 != 0) refuse("a map from indices to numbers");
      return text;
    default:
      return lower == "false" ? "False" : fmt::to_string(parse_real(text));
  }
}

const Parameter* find_parameter(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string, const Parameter*> all;
    for (const Parameter& each : kParameters) all[lower_case(each.name)] = &each;
    return all;
  }();
  const auto found = by_name.find(lower_case(name));
  return found == by_name.end() ? nullptr : found->second;
}

std::string flatten(const Node& value) {
  if (!value.is_list() && !value.is_map()) return value.text();
  std::vector<std::string> parts;
  if (value.is_map()) {
    for (const auto& [key, each] : settings_in(value)) parts.push_back(key + ":" + each.text());
  } else {
    for (const Node& each : value.items()) parts.push_back(each.text());
  }
  return parts.empty() ? "none" : fmt::to_string(fmt::join(parts, value.is_map() ? ";" : "x"));
}

Parameters Choice::given() const {
  return transformed(
      values_, [](const auto& entry) { return std::pair(std::string(entry.first->name), entry.second); });
}

std::string Choice::text(std::string_view name) const {
  const Parameter* parameter = find_parameter(name);
  const auto found = values_.find(parameter);
  return found != values_.end() ? found->second : std::string(parameter->usual);
}

std::vector<i64> Choice::numbers(std::string_view name) const {
  return parse_numbers(text(name), -kLargestSize, kLargestSize);
}

i64 Choice::number(std::string_view name) const {
  const std::string value = text(name);
  return value == "True" ? 1 : value == "False" ? 0 : std::stoll(value);
}

Node::Entries settings_in(const Node& map) {
  Node::Entries settings;
  if (map.is_null()) return settings;
  for (const auto& entry : map.entries_with_repeats()) {
    std::erase_if(settings,
                  [&](const auto& old) { return lower_case(old.first) == lower_case(entry.first); });
    if (!entry.second.is_null()) settings.push_back(entry);
  }
  return settings;
}

std::optional<Node> setting(const Node& map, std::string_view key) {
  for (const auto& [name, value] : settings_in(map)) {
    if (lower_case(name) == lower_case(key)) return value;
  }
  return std::nullopt;
}

std::vector<Node> items_in(const std::optional<Node>& list) {
  std::vector<Node> items = list ? list->items() : std::vector<Node>{};
  std::erase_if(items, [](const Node& item) { return item.is_null(); });
  return items;
}

}  // namespace gfxsim::sweep::tensile
