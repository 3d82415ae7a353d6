#include "sim/timing/time_table.h"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "sim/errors.h"
#include "sim/text.h"

namespace gfxsim::timing {
namespace {

constexpr u64 kMostFileBytes = u64{64} << 20;

struct Record {
  u32 line = 0;
  std::vector<std::string> fields;
};

/// RFC 4180, without blank lines and the spaces around fields.
std::vector<Record> split_records(std::string_view text, const fs::path& file) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  u32 line = 1;
  std::vector<Record> records = {{line, {""}}};
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char each = text[at];
    line += each == '\n' ? 1 : 0;
    if (each == '"' && !(quoted && text.substr(at, 2) == "\"\"")) {
      quoted = !quoted;
    } else if (quoted || (each != ',' && each != '\n')) {
      records.back().fields.back() += each;
      at += each == '"' ? 1 : 0;
    } else if (each == ',') {
      records.back().fields.emplace_back();
    } else {
      records.push_back({line, {""}});
    }
  }
  if (quoted)
    throw InputError(
        fmt::format("{}:{}: a quotation mark is not closed", file.string(), records.back().line));
  for (Record& record : records) {
    for (std::string& field : record.fields) field = llvm::StringRef(field).trim().str();
  }
  std::erase_if(records,
                [](const Record& record) { return std::ranges::all_of(record.fields, &std::string::empty); });
  return records;
}

class RowReader {
 public:
  RowReader(const fs::path& file, const std::vector<std::string>& columns, const Record& record)
      : file_(file), columns_(columns), record_(record) {
    if (record.fields.size() != columns.size())
      fail(fmt::format("it has {} fields, and the header has {}", record.fields.size(), columns.size()));
  }

  TimedRow read(const fs::path& root) const {
    constexpr i64 kLargestSize = i64{1} << 40;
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
    throw InputError(fmt::format("{}:{}: {}", file_.string(), record_.line, why));
  }

  std::string text(std::string_view column) const {
    const auto found = std::ranges::find(columns_, column);
    return found == columns_.end() ? "" : record_.fields[found - columns_.begin()];
  }

  bool has(std::string_view column) const { return !text(column).empty(); }

  template <class Number>
  Number number(std::string_view column, Number least, Number most) const {
    const std::string word = text(column);
    // pandas writes whole numbers with a point, in a column that has a gap.
    const auto value = to_number<Number>(word.ends_with(".0") ? word.substr(0, word.size() - 2) : word);
    if (!value || !(*value >= least && *value <= most)) {
      fail(fmt::format("{} is '{}', and must be a {}number from {} to {}", column, word,
                       std::is_integral_v<Number> ? "whole " : "", least, most));
    }
    return *value;
  }

  const fs::path& file_;
  const std::vector<std::string>& columns_;
  const Record& record_;
};

}  // namespace

std::vector<TimedRow> read_time_table(const fs::path& file, const fs::path& root) {
  const std::vector<Record> records = split_records(read_file(file, kMostFileBytes), file);
  if (records.size() < 2)
    throw InputError(file.string() +
                     ": it has no rows below a header, or its lines end in neither LF nor CRLF");
  std::vector<std::string> columns;
  for (const std::string& name : records.front().fields) columns.push_back(lower_case(name));
  for (const char* needed : {"code_object", "m", "n", "k", "measured_us"}) {
    if (std::ranges::find(columns, needed) == columns.end())
      throw InputError(fmt::format(
          "{}:{}: the header has no column '{}'; the first line must name the columns, with commas between",
          file.string(), records.front().line, needed));
  }
  std::vector<TimedRow> rows;
  for (const Record& record : std::span(records).subspan(1))
    rows.push_back(RowReader(file, columns, record).read(root));
  return rows;
}

}  // namespace gfxsim::timing
