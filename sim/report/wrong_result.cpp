#include "sim/report/wrong_result.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

namespace gfxsim {
namespace {

using ref::Index;

std::string list_ranges(const ref::RangeSet& set, Index size, const std::string& noun) {
  constexpr std::size_t kShown = 8;
  if (set.count() == size && size > 1) return fmt::format("all {}s", noun);
  std::vector<std::string> parts;
  for (const auto& [first, end] : set.ranges()) {
    if (parts.size() == kShown) break;
    parts.push_back(end == first + 1 ? std::to_string(first) : fmt::format("{}-{}", first, end - 1));
  }
  return fmt::format("{}{} {}{}", noun, set.count() == 1 ? "" : "s", fmt::join(parts, ", "),
                     set.ranges().size() > kShown ? fmt::format(", ... ({} in all)", set.count()) : "");
}

/// The largest power of two that every range starts and ends on, the matrix's edge aside.
Index alignment(const ref::RangeSet& set, Index size) {
  std::uint64_t edges = std::bit_ceil(static_cast<std::uint64_t>(size));
  for (const auto& [first, end] : set.ranges()) edges |= first | (end == size ? 0 : end);
  return Index{1} << std::countr_zero(edges);
}

std::string place(const ref::Verdict& verdict, const ref::Coordinates& at) {
  return fmt::format("{}[{}{}, {}]", verdict.name,
                     verdict.shape[ref::kBatch] > 1 ? fmt::format("{}, ", at[ref::kBatch]) : "",
                     at[ref::kRow], at[ref::kColumn]);
}

std::string describe_pattern(const ref::Verdict& verdict) {
  const auto& [batches, rows, columns] = verdict.wrong_along;
  std::string text = fmt::format("{}; {}", list_ranges(rows, verdict.shape[ref::kRow], "row"),
                                 list_ranges(columns, verdict.shape[ref::kColumn], "column"));
  if (verdict.shape[ref::kBatch] > 1)
    text += "; " + list_ranges(batches, verdict.shape[ref::kBatch], "batch item");
  const Index height = alignment(rows, verdict.shape[ref::kRow]);
  const Index width = alignment(columns, verdict.shape[ref::kColumn]);
  if (height >= 8 && width >= 8 &&
      (height < verdict.shape[ref::kRow] || width < verdict.shape[ref::kColumn])) {
    text += fmt::format(" (the edges are those of {} x {} tiles)", std::min(height, verdict.shape[ref::kRow]),
                        std::min(width, verdict.shape[ref::kColumn]));
  }
  return text;
}

std::string describe_statistics(const ref::Verdict& verdict) {
  const ref::ErrorStatistics& statistics = verdict.statistics;
  const std::string opening = fmt::format(
      "the {} elements of {} are wrong as a whole, although none is far off", verdict.checked, verdict.name);
  if (statistics.size() > 1)
    return fmt::format("{}: their errors are {:.2g} times a correct kernel's on average", opening,
                       statistics.mean());
  return fmt::format("{}: {} are misrounded toward zero, and {} away from it", opening, statistics.shrunk,
                     statistics.grown);
}

}  // namespace

std::string describe_failure(const ref::Verdict& verdict) {
  std::vector<std::string> lines;
  if (const auto& worst = verdict.worst) {
    lines.push_back(
        fmt::format("{} of {} elements of {} are wrong", verdict.wrong, verdict.checked, verdict.name));
    const auto spell = [](double value, const std::string& exact) {
      return exact.empty() ? fmt::format("{:.9g}", value) : exact;
    };
    const std::string allowed = worst->bound == 0 ? "exactly" : fmt::format("to within {:.3g}", worst->bound);
    lines.push_back(fmt::format("worst: {}{} is {}, and should be {} {}",
                                worst->part == 1 ? "the imaginary part of " : "",
                                place(verdict, worst->position), spell(worst->actual, worst->exact_actual),
                                spell(worst->expected, worst->exact_expected), allowed));
    lines.push_back("where: " + describe_pattern(verdict));
  } else if (verdict.fails_statistics()) {
    lines.push_back(describe_statistics(verdict));
  }
  if (verdict.unwritten != 0 && !verdict.knows_unwritten) {
    lines.push_back(fmt::format(
        "{} of them still {} what {} started with: the kernel wrote nothing there, or the same again",
        verdict.unwritten, verdict.unwritten == 1 ? "holds" : "hold", verdict.name));
  } else if (verdict.unwritten != 0) {
    lines.push_back(verdict.unwritten == verdict.checked
                        ? "all were never written: did the kernel's body compile away, or is its grid empty?"
                        : fmt::format("{} of them {} never written", verdict.unwritten,
                                      verdict.unwritten == 1 ? "was" : "were"));
  }
  if (verdict.not_numbers != 0) {
    lines.push_back(fmt::format(
        "{} of them {} NaN, which gfxsim puts in padding, in unwritten registers and LDS, and in C "
        "when beta is 0",
        verdict.not_numbers, verdict.not_numbers == 1 ? "is" : "are"));
  }
  if (!verdict.cause.empty()) lines.push_back("likely cause: " + verdict.cause);
  if (verdict.stray_writes != 0) {
    lines.push_back(fmt::format("{} {} written outside the matrix, in the padding of {}; the first at {}",
                                verdict.stray_writes,
                                verdict.stray_writes == 1 ? "element was" : "elements were", verdict.name,
                                place(verdict, verdict.first_stray)));
  }
  return fmt::to_string(fmt::join(lines, "\n  "));
}

std::string draw_map(const ref::Verdict& verdict) {
  if (verdict.wrong == 0 || verdict.wrong == verdict.checked) return "";
  const Index size = verdict.cell_size;
  std::string text =
      fmt::format("{} in cells of {} x {}: # all wrong, + some wrong, . right\n", verdict.name, size, size);
  for (Index row = 0; row * size < verdict.shape[ref::kRow]; ++row) {
    text += fmt::format("{:>9} ", row * size);
    for (Index column = 0; column * size < verdict.shape[ref::kColumn]; ++column) {
      const auto cell = verdict.cells.find({row, column});
      text += cell == verdict.cells.end()                  ? ' '
              : cell->second.wrong == 0                    ? '.'
              : cell->second.wrong == cell->second.checked ? '#'
                                                           : '+';
    }
    text += '\n';
  }
  return text;
}

}  // namespace gfxsim
