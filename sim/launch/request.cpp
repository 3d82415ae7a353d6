#include "sim/launch/request.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringRef.h>

#include "sim/support/text.h"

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

constexpr auto kProblemKeys =
    std::to_array<std::string_view>({"type", "out-type", "trans", "order", "m", "n", "k", "batch", "alpha",
                                     "beta", "lda", "ldb", "ldc", "ldd", "data", "seed"});

/// "2", "2,-1" or "2-1j".
std::complex<f64> parse_scalar(std::string_view word) {
  const auto real = [](std::string_view part) {
    return parse_number<f64>(part.starts_with('+') ? part.substr(1) : part);
  };
  if (const auto comma = word.find(','); comma != std::string_view::npos)
    return {real(word.substr(0, comma)), real(word.substr(comma + 1))};
  if (!word.ends_with('j') && !word.ends_with('i')) return real(word);
  word.remove_suffix(1);
  std::size_t sign = word.find_last_of("+-");
  if (sign != std::string_view::npos && sign > 1 && word[sign - 1] == 'e')
    sign = word.find_last_of("+-", sign - 1);
  if (sign == std::string_view::npos || sign == 0) return {0, real(word)};
  return {real(word.substr(0, sign)), real(word.substr(sign))};
}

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
  if (size < 0 || size > kLargestSize) throw std::invalid_argument("it must be from 0 to 2^40");
  return size;
}

i64 checked_batch(i64 batch) {
  if (checked_size(batch) > i64{1} << 24) throw std::invalid_argument("it must be at most 2^24");
  return batch;
}

std::string parse_trans(std::string_view text) {
  std::string letters = llvm::StringRef(text).upper();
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

bool parse_exact_numerics(std::string_view text) {
  const std::string word = lower_case(text);
  if (word != "exact" && word != "fast") throw std::invalid_argument("it is fast or exact");
  return word == "exact";
}

i64 parse_integer(std::string_view text, i64 least, i64 most) {
  const auto value = to_number<i64>(text);
  if (value && *value >= least && *value <= most) return *value;
  throw std::invalid_argument(fmt::format("'{}' is not a whole number from {} to {}{}", text, least, most,
                                          mentions(text, ",") ? "; write one number, without commas" : ""));
}

std::span<const std::string_view> problem_keys() { return kProblemKeys; }

void set_problem_key(Request& request, std::string_view key, const std::string& value) {
  if (key == "m" || key == "n" || key == "k" || key.starts_with("ld")) request.default_size = false;
  if (key == "m" || key == "n" || key == "k") {
    (key == "m" ? request.m : key == "n" ? request.n : request.k) = parse_integer(value, 0, kLargestSize);
  } else if (key == "batch") {
    request.batch = parse_integer(value, 0, i64{1} << 24);
  } else if (key.starts_with("ld")) {
    request.leading[key.back()] = parse_integer(value, 0, kLargestSize);
  } else if (key == "alpha" || key == "beta") {
    (key == "alpha" ? request.alpha : request.beta) = parse_scalar(lower_case(value));
    (key == "alpha" ? request.given_alpha : request.given_beta) = true;
  } else if (key == "type" || key == "out-type") {
    (key == "type" ? request.type : request.out_type) = DataType::parse(value);
  } else if (key == "trans") {
    request.trans = parse_trans(value);
  } else if (key == "order") {
    request.row_major = parse_row_major(value);
  } else if (key == "seed") {
    request.seed = parse_number<u64>(value);
  } else {
    const std::string word = lower_case(value);
    if (word != "random" && word != "integer") throw std::invalid_argument("the data is random or integer");
    request.data = word == "random" ? ref::DataKind::random : ref::DataKind::integer;
  }
}

}  // namespace gfxsim
