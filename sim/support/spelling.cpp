#include "sim/support/spelling.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace gfxsim {
namespace {

/// "mi300x" for "AMD Instinct MI-300X".
std::string model_of(std::string_view product) {
  std::string letters = llvm::StringRef(product).lower();
  std::erase_if(letters, [](char letter) { return !llvm::isAlnum(letter); });
  llvm::StringRef model = letters;
  for (const char* brand : {"amd", "instinct", "radeon", "ai", "pro"}) model.consume_front(brand);
  model.consume_back("series");
  return model.str();
}

}  // namespace

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

std::string spelled_as(const std::string& name, const std::set<std::string>& names) {
  const auto matches = [&](llvm::StringRef each) { return each.equals_insensitive(name); };
  if (names.contains(name) || std::ranges::count_if(names, matches) != 1) return name;
  return *std::ranges::find_if(names, matches);
}

std::optional<bool> parse_truth(std::string_view text) {
  const std::string word = llvm::StringRef(text).lower();
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return std::nullopt;
}

bool names_product(std::string_view name, std::string_view product) {
  const std::string given = model_of(name);
  const std::string model = model_of(product);
  return !given.empty() && model.starts_with(given) &&
         (given == model || (llvm::isDigit(given.back()) && llvm::isAlpha(model[given.size()])));
}

const isa::Target* find_target_by_product(std::string_view name) {
  for (const isa::Target& target : isa::all_targets()) {
    for (const llvm::StringRef product : llvm::split(target.products, ',')) {
      if (names_product(name, product)) return &target;
    }
  }
  return nullptr;
}

void require_format_version(std::string_view key, std::string_view value) {
  if (value == "1" || value == "1.0") return;
  throw std::invalid_argument(fmt::format(
      "it has {0} {1}, and this gfxsim reads only {0} 1; use a later gfxsim, if one wrote it", key, value));
}

}  // namespace gfxsim
