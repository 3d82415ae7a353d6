#include "sim/launch/name_pattern.h"

#include <charconv>

namespace gfxsim {
namespace {

using Captures = std::map<std::string, i64>;

/// Matches a piece without `*` at the start of `name`, and removes what it matched.
bool match_piece(std::string_view piece, std::string_view& name, Captures& captures) {
  while (!piece.empty()) {
    const std::size_t close = piece.front() == '{' ? piece.find('}') : std::string_view::npos;
    if (close == std::string_view::npos) {
      if (!name.starts_with(piece.front())) return false;
      name.remove_prefix(1);
      piece.remove_prefix(1);
      continue;
    }
    const bool negative = name.starts_with('n');
    i64 number = 0;
    const auto [end, error] =
        std::from_chars(name.data() + (negative ? 1 : 0), name.data() + name.size(), number);
    if (error != std::errc() || (negative && number < 0)) return false;
    captures[std::string(piece.substr(1, close - 1))] = negative ? -number : number;
    name.remove_prefix(static_cast<std::size_t>(end - name.data()));
    piece.remove_prefix(close + 1);
  }
  return true;
}

}  // namespace

std::optional<Captures> match_name(std::string_view pattern, std::string_view name) {
  Captures captures;
  // Each piece takes the first place where it fits, which is enough when any text may follow it.
  for (bool floats = false;; floats = true) {
    const std::size_t star = pattern.find('*');
    const bool is_last = star == std::string_view::npos;
    for (std::string_view start = name;; start.remove_prefix(1)) {
      name = start;
      if (match_piece(pattern.substr(0, star), name, captures) && (!is_last || name.empty())) break;
      if (!floats || start.empty()) return std::nullopt;
    }
    if (is_last) return captures;
    pattern.remove_prefix(star + 1);
  }
}

}  // namespace gfxsim
