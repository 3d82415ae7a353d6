// Text as users save and type it.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "isa_models/target.h"

namespace gfxsim {

std::string_view without_byte_order_mark(std::string_view text);

/// `name` if it is among `names`, else the only one that differs from it in letter case alone, else `name`.
std::string spelled_as(const std::string& name, const std::set<std::string>& names);

/// true, yes, on and 1, or their opposites, in any letter case.
std::optional<bool> parse_truth(std::string_view text);

/// Whether `name` stands for the product, with or without its brand and its closing letters: "mi355" and
/// "AMD Instinct MI-355X" both name the MI355X.
bool names_product(std::string_view name, std::string_view product);
/// The target whose products include it, if there is one.
const isa::Target* find_target_by_product(std::string_view name);

/// Throws `std::invalid_argument` unless the value of a stored file's `key` is the version that we read.
void require_format_version(std::string_view key, std::string_view value);

}  // namespace gfxsim
