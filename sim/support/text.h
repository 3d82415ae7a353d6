// Looking into text.
#pragma once

#include <charconv>
#include <optional>
#include <stdexcept>
#include <string_view>

namespace gfxsim {

constexpr bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Nothing unless all of the text is a number that fits. An integer may be given a base.
template <class Number>
std::optional<Number> to_number(std::string_view text, auto... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// Throws `std::invalid_argument`.
template <class Number>
Number parse_number(std::string_view text) {
  if (const auto value = to_number<Number>(text)) return *value;
  throw std::invalid_argument(std::is_integral_v<Number> ? "it is not a whole number in range"
                                                         : "it is not a number");
}

}  // namespace gfxsim
