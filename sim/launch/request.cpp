#include "sim/launch/request.h"

#include <fmt/format.h>

#include <algorithm>

namespace gfxsim {
namespace {

struct ScaledType {
  const char* name;
  const char* element;
  const char* scale;
  i64 block;
};

constexpr auto kScaledTypes = std::to_array<ScaledType>({{"mxfp8", "fp8", "e8m0", 32},
                                                         {"mxbf8", "bf8", "e8m0", 32},
                                                         {"mxfp6", "fp6", "e8m0", 32},
                                                         {"mxbf6", "bf6", "e8m0", 32},
                                                         {"mxfp4", "fp4", "e8m0", 32},
                                                         {"nvfp4", "fp4", "fp8", 16}});

}  // namespace

DataType DataType::parse(std::string_view name) {
  std::string word = lower_case(name);
  for (const std::string_view module : {"torch.", "np.", "numpy.", "tl."}) {
    if (word.starts_with(module)) word.erase(0, module.size());
  }
  if (const ref::Element* plain = ref::find_element(word)) return {std::string(plain->name), plain};
  std::vector<std::string> names;
  for (const ref::Element& each : ref::all_elements()) names.emplace_back(each.name);
  for (const ScaledType& scaled : kScaledTypes) {
    if (word == scaled.name)
      return {word, &ref::element(scaled.element), &ref::element(scaled.scale), scaled.block};
    names.emplace_back(scaled.name);
  }
  throw std::invalid_argument(
      fmt::format("the type '{}' is unknown; there are: {}", name, fmt::join(names, ", ")));
}

i64 checked_size(i64 size) {
  if (size < 0 || size > i64{1} << 40) throw std::invalid_argument("it must be from 0 to 2^40");
  return size;
}

i64 checked_batch(i64 batch) {
  if (checked_size(batch) > i64{1} << 24) throw std::invalid_argument("it must be at most 2^24");
  return batch;
}

std::string parse_trans(std::string_view text) {
  std::string letters(text);
  std::ranges::transform(letters, letters.begin(),
                         [](u8 letter) { return static_cast<char>(std::toupper(letter)); });
  if (letters.size() != 2 || letters.find_first_not_of("NTC") != std::string::npos) {
    throw std::invalid_argument(
        fmt::format("the transposes '{}' are not two of the letters N, T and C", text));
  }
  return letters;
}

bool parse_row_major(std::string_view text) {
  std::string word = lower_case(text);
  if (word.ends_with("major")) word.resize(word.find_last_not_of(" -_", word.size() - 6) + 1);
  if (word != "row" && word != "col" && word != "column")
    throw std::invalid_argument(fmt::format("the order '{}' is neither row nor col", text));
  return word == "row";
}

}  // namespace gfxsim
