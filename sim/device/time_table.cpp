#include "sim/device/time_table.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "sim/support/errors.h"
#include "sim/support/lists.h"
#include "sim/support/spelling.h"
#include "sim/support/text.h"

namespace gfxsim::timing {
namespace {

constexpr u64 kMostFileBytes = u64{64} << 20;
constexpr std::array kNeededColumns = {"code_object", "m", "n", "k", "measured_us"};

struct Record {
  u32 line = 0;
  std::vector<std::string> fields;
};

/// RFC 4180, without blank lines and the spaces around fields.
std::vector<Record> split_records(std::string_view text, char separator, const fs::path& file) {
  u32 line = 1;
  std::vector<Record> records = {{line, {""}}};
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char each = text[at];
    line += each == '\n' ? 1 : 0;
    if (each == '"' && !(quoted && text.substr(at, 2) == "\"\"")) {
      quoted = !quoted;
    } else if (quoted || (each != separator && each != '\n')) {
      records.back().fields.back() += each;
      at += each == '"' ? 1 : 0;
    } else if (each == separator) {
      records.back().fields.emplace_back();
    } else {
      records.push_back({line, {""}});
    }
  }
  if (quoted) throw InputError("{}:{}: a quotation mark is not closed", file.string(), records.back().line);
  for (Record& record : records) {
    for (std::string& field : record.fields) field = llvm::StringRef(field).trim().str();
  }
  std::erase_if(records,
                [](const Record& record) { return std::ranges::all_of(record.fields, &std::string::empty); });
  return records;
}

struct Table {
  std::vector<std::string> columns;  // in lower case
  std::vector<Record> rows;
  // Whether some number shows that mark to be the decimal one.
  bool has_decimal_comma = false;
  bool has_decimal_point = false;
};

/// Whether the word is digits on both sides of the mark.
bool has_one_mark(llvm::StringRef word, char mark) {
  const auto [whole, fraction] = word.split(mark);
  return !fraction.empty() && llvm::all_of(whole, llvm::isDigit) && llvm::all_of(fraction, llvm::isDigit);
}

/// Whether the mark may stand between thousands, as in 1,024.
bool may_be_grouped(llvm::StringRef word, char mark) {
  const auto [whole, fraction] = word.split(mark);
  return has_one_mark(word, mark) && fraction.size() == 3 && !whole.empty() && whole.size() <= 3 &&
         whole.front() != '0';
}

/// The header is the first line that names the needed columns, and shows the separator. A title may stand
/// above it.
Table read_table(const fs::path& file) {
  std::string contents = read_file(file, kMostFileBytes);
  // So Excel ends lines in its CSV for the Macintosh.
  if (!mentions(contents, "\n")) std::ranges::replace(contents, '\r', '\n');
  if (contents.starts_with("\xff\xfe") || contents.starts_with("\xfe\xff"))
    throw InputError(file.string() + ": it is in UTF-16; save it as UTF-8");
  const std::string_view text = without_byte_order_mark(contents);
  const std::size_t found = llvm::StringRef(text).find_insensitive(kNeededColumns[0]);
  if (found == std::string_view::npos)
    throw InputError("{}:1: the header has no column '{}'", file.string(), kNeededColumns[0]);
  const llvm::StringRef header = llvm::StringRef(text).substr(text.rfind('\n', found) + 1).split('\n').first;
  const char separator =
      std::ranges::max({',', ';', '\t'}, {}, [&](char each) { return header.count(each); });
  Table table{.rows = split_records(text, separator, file)};
  const auto names = std::ranges::find_if(table.rows, [](const Record& record) {
    return std::ranges::count(record.fields, kNeededColumns[0], lower_case) != 0;
  });
  if (table.rows.size() < 2 || names == table.rows.end() - 1)
    throw InputError(file.string() + ": it has no rows below a header");
  const auto first = names == table.rows.end() ? table.rows.begin() : names;
  for (const std::string& name : first->fields) table.columns.push_back(lower_case(name));
  for (const char* needed : kNeededColumns) {
    if (std::ranges::count(table.columns, needed) == 0) {
      throw InputError(
          "{}:{}: the header has no column '{}'; it must name the columns, with commas, "
          "semicolons or tabs between",
          file.string(), first->line, needed);
    }
  }
  table.rows.erase(table.rows.begin(), first + 1);
  const std::size_t times = std::ranges::find(table.columns, "measured_us") - table.columns.begin();
  for (const Record& row : table.rows) {
    if (times >= row.fields.size()) continue;
    const std::string& time = row.fields[times];
    table.has_decimal_comma |= has_one_mark(time, ',') && !may_be_grouped(time, ',');
    table.has_decimal_point |= has_one_mark(time, '.') && !may_be_grouped(time, '.');
  }
  return table;
}

class RowReader {
 public:
  RowReader(const fs::path& file, const Table& table, const Record& record)
      : file_(file), table_(table), columns_(table.columns), record_(record) {
    if (record.fields.size() != columns_.size())
      fail(fmt::format("it has {} fields, and the header has {}", record.fields.size(), columns_.size()));
  }

  TimedRow read(const fs::path& root) const {
    TimedRow row{.line = record_.line,
                 .code_object = text("code_object"),
                 .family = text("family"),
                 .device = text("device")};
    if (row.code_object.empty()) fail("code_object is empty");
    Request& request = row.request;
    request.launch = (root / row.code_object).string();
    request.kernel = text("kernel");
    request.m = number<i64>("m", 0, kLargestSize);
    request.n = number<i64>("n", 0, kLargestSize);
    request.k = number<i64>("k", 0, kLargestSize);
    if (has("batch")) request.batch = number<i64>("batch", 1, 1 << 24);
    if (has("cu_num")) row.compute_units = number<u32>("cu_num", 1, 1 << 16);
    row.measured_us = number<f64>("measured_us", 1e-3, 1e12);
    for (const char* leading : {"lda", "ldb", "ldc", "ldd"}) {
      if (has(leading)) request.leading[leading[2]] = number<i64>(leading, 0, kLargestSize);
    }
    row.conditions = conditions();
    for (const char* setting : {"split_k", "bias"}) {
      if (has(setting)) request.settings[setting] = text(setting);
    }
    try {
      if (has("target")) request.target = parse_modelled_target(text("target"));
      if (has("out_type")) request.out_type = DataType::parse(text("out_type"));
    } catch (const std::exception& error) {
      fail(error.what());
    }
    return row;
  }

 private:
  [[noreturn]] void fail(const std::string& why) const {
    throw InputError("{}:{}: {}", file_.string(), record_.line, why);
  }

  Conditions conditions() const {
    Conditions read;
    const std::string caches = lower_case(text("caches"));
    if (!caches.empty() && caches != "warm" && caches != "cold")
      fail(fmt::format("caches is '{}', and must be warm or cold", text("caches")));
    if (caches == "warm") read.copies = 1;
    if (has("copies")) read.copies = number<u32>("copies", 1, 1 << 30);
    if (has("copies") && has("caches")) fail("it gives both caches and copies, which say the same");
    for (const char* clock : {"assumed_clock_mhz", "clock_mhz"}) {
      if (has(clock)) read.pinned_mhz = number<f64>(clock, 10, 20000);
    }
    return read;
  }

  std::string text(std::string_view column) const {
    if (std::ranges::count(columns_, column) > 1)
      fail(fmt::format("the header has more than one column '{}'", column));
    const auto found = std::ranges::find(columns_, column);
    return found == columns_.end() ? "" : record_.fields[found - columns_.begin()];
  }

  bool has(std::string_view column) const { return !text(column).empty(); }

  /// With a point for a decimal comma.
  std::string plain_number(std::string_view column) const {
    std::string word = text(column);
    const bool is_time = column == "measured_us";
    const bool takes_comma = is_time && table_.has_decimal_comma && !table_.has_decimal_point;
    if ((may_be_grouped(word, ',') && !takes_comma) ||
        (may_be_grouped(word, '.') && (!is_time || table_.has_decimal_comma))) {
      fail(fmt::format("{} is '{}', whose mark may be a decimal one or stand between thousands; write {}",
                       column, word,
                       is_time ? "all times with a decimal point, and no other mark" : "only digits"));
    }
    if (std::ranges::count(word, ',') == 1) std::ranges::replace(word, ',', '.');
    return word;
  }

  template <class Number>
  Number number(std::string_view column, Number least, Number most) const {
    const std::string word = plain_number(column);
    // pandas writes whole numbers with a point, in a column that has a gap.
    const auto value = to_number<Number>(word.ends_with(".0") ? word.substr(0, word.size() - 2) : word);
    if (!value || !(*value >= least && *value <= most)) {
      fail(fmt::format("{} is '{}', and must be a {}number from {} to {}", column, text(column),
                       std::is_integral_v<Number> ? "whole " : "", least, most));
    }
    return *value;
  }

  const fs::path& file_;
  const Table& table_;
  const std::vector<std::string>& columns_;
  const Record& record_;
};

}  // namespace

std::vector<TimedRow> read_time_table(const fs::path& file, const fs::path& root) {
  const Table table = read_table(file);
  return transformed(table.rows, [&](const Record& row) { return RowReader(file, table, row).read(root); });
}

}  // namespace gfxsim::timing
