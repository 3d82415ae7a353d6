#include "sim/support/thousands.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <bit>

#include "sim/support/errors.h"
#include "sim/support/text.h"

namespace gfxsim {
namespace {

constexpr llvm::StringLiteral kDigits = "0123456789";

/// Those that would lead a number, and those that would follow one of its commas.
std::optional<u64> leading_digits(llvm::StringRef item) {
  item.consume_front("-");
  return item.size() <= 3 && !item.starts_with("0") ? to_number<u64>(item) : std::nullopt;
}
std::optional<u64> group_of_digits(llvm::StringRef item) {
  item = item.split('.').first;
  return item.size() == 3 ? to_number<u64>(item) : std::nullopt;
}

/// The first two items that look like parts of one number. In a tuple, such as the sizes of a problem, any
/// number may follow any other, so neighbours alone prove less.
std::optional<std::pair<llvm::StringRef, llvm::StringRef>> find_parts(llvm::StringRef list,
                                                                      bool may_be_tuple) {
  llvm::SmallVector<llvm::StringRef> items;
  list.split(items, ',');
  const bool may_be_one_number = std::ranges::all_of(
      llvm::drop_begin(items), [](llvm::StringRef item) { return group_of_digits(item).has_value(); });
  for (std::size_t index = 1; index < items.size(); ++index) {
    const auto high = leading_digits(items[index - 1]);
    const auto low = group_of_digits(items[index]);
    if (!high || !low) continue;
    const bool leads = may_be_one_number && index == 1;
    const bool is_round = (*high * 1000 + *low) % 512 == 0;
    if (*low < 100 ||
        (!std::has_single_bit(*low) && (is_round ? leads || !may_be_tuple : leads && *high < 10)))
      return std::pair(items[index - 1], items[index]);
  }
  return std::nullopt;
}

std::string complaint(llvm::StringRef high, llvm::StringRef low, const std::string& as_two) {
  const llvm::StringRef second = low.drop_front(std::min<std::size_t>(low.find_first_not_of('0'), 2));
  return fmt::format(
      "the comma in {0},{1} looks like a thousands separator, but it separates values; write {0}{1} "
      "for one number, or {2} for two",
      high.str(), low.str(), fmt::format(fmt::runtime(as_two), high.str(), second.str()));
}

}  // namespace

void refuse_thousands(std::string_view list) {
  if (const auto parts = find_parts(list, false))
    throw std::invalid_argument(complaint(parts->first, parts->second, "{1},{0}"));
}

void refuse_thousands_in(const fs::path& file) {
  const std::string text = read_file(file);
  u64 number = 0;
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    ++number;
    line = line.starts_with("#") ? "" : line.split(" #").first;
    for (std::size_t start = 0; (start = line.find_first_of(kDigits, start)) != llvm::StringRef::npos;) {
      const llvm::StringRef before = line.take_front(start).rtrim();
      const llvm::StringRef run = line.slice(start, line.find_first_not_of("0123456789,.", start));
      start += run.size();
      // Digits within a name or a quoted text are no value of their own.
      if (!before.empty() && !mentions("[{,:-", before.take_back())) continue;
      if (const auto parts = find_parts(run.rtrim(','), true))
        throw InputError("{}:{}: {}", file.string(), number,
                         complaint(parts->first, parts->second, "{}, {}"));
    }
  }
}

}  // namespace gfxsim
