// JSON to and from text.
#pragma once

#include <nlohmann/json.hpp>

namespace gfxsim {

using Json = nlohmann::ordered_json;

/// Throws `std::invalid_argument` if it passes a limit, and the library's errors if it is not JSON.
Json parse_json(std::string_view text);
/// Bytes that are not UTF-8 are replaced. With no indent, it is one line.
std::string json_text(const Json& json, int indent = -1);
/// Without the name that the library puts before its messages.
std::string json_complaint(const std::exception& error);

}  // namespace gfxsim
