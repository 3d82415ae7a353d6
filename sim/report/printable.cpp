#include "sim/report/printable.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>

namespace gfxsim {
namespace {

/// The bytes of the first character, or 0 if it is not printable.
std::size_t printable_length(std::string_view text) {
  const auto* start = reinterpret_cast<const llvm::UTF8*>(text.data());
  const llvm::UTF8* next = start;
  llvm::UTF32 code = 0;
  if (llvm::convertUTF8Sequence(&next, start + text.size(), &code, llvm::strictConversion) !=
      llvm::conversionOK)
    return 0;
  const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool is_barred_from_xml = code == 0xfffe || code == 0xffff;
  return is_control || is_barred_from_xml ? 0 : next - start;
}

}  // namespace

std::string printable(std::string_view text, std::string_view kept) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = kept.find(text.front()) != std::string_view::npos ? 1 : printable_length(text);
    if (length == 0) shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    shown += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

std::string shell_word(std::string_view word) {
  const auto is_plain = [](char letter) {
    return llvm::isAlnum(letter) || llvm::StringRef("_-+=.,/:").contains(letter);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  const bool needs_escapes = printable(word, "") != word;
  std::string inside;
  for (const char letter : word) {
    if (letter == '\'') {
      inside += needs_escapes ? "\\'" : "'\\''";
    } else {
      inside.append(letter == '\\' && needs_escapes ? 2 : 1, letter);
    }
  }
  return fmt::format("{}'{}'", needs_escapes ? "$" : "", printable(inside, ""));
}

}  // namespace gfxsim
