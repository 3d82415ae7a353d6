#include "sim/support/json.h"

#include <fmt/format.h>

#include <vector>

#include "sim/support/host_limits.h"

namespace gfxsim {
namespace {

constexpr std::size_t kMostJsonNesting = 64;
constexpr u32 kMostJsonKeys = 4096;
constexpr u64 kMostValues = 50'000'000;
constexpr u64 kBytesOfParsedValue = 128;

}  // namespace

// The library copies values recursively, and searches an object for each key that it adds. Its callback could
// stop that, but makes parsing quadratic.
Json parse_json(std::string_view text) {
  std::vector<u32> keys = {0};  // of each value that is open
  u64 values = 0;
  bool in_string = false;
  for (std::size_t place = 0; place < text.size(); ++place) {
    const char letter = text[place];
    if (in_string || letter == '"') {
      if (letter == '\\') ++place;
      if (letter == '"') in_string = !in_string;
      continue;
    }
    if (letter == '[' || letter == '{') keys.push_back(0);
    if ((letter == ']' || letter == '}') && keys.size() > 1) keys.pop_back();
    if (keys.size() - 1 > kMostJsonNesting)
      throw std::invalid_argument(
          fmt::format("it is nested deeper than the limit of {} levels", kMostJsonNesting));
    if (letter == ':' && ++keys.back() > kMostJsonKeys)
      throw std::invalid_argument(fmt::format("an object has more than the limit of {} keys", kMostJsonKeys));
    if ((letter == ',' || letter == '[' || letter == '{') && ++values > kMostValues)
      throw std::invalid_argument(fmt::format("it has more than the limit of {} values", kMostValues));
  }
  // The library allocates as it destroys a value, so it must not be the one to run out.
  if (values * kBytesOfParsedValue > address_space_limit().value_or(~u64{0}))
    throw std::invalid_argument(lack_of_memory(fmt::format("its {} values", values)));
  return Json::parse(text);
}

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string json_complaint(const std::exception& error) {
  const std::string why = error.what();
  return why.starts_with("[json") ? why.substr(why.find("] ") + 2, 200) : why;
}

}  // namespace gfxsim
