#include "sim/launch/gates.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <set>

#include "sim/code/disassembly.h"
#include "sim/code/source_lines.h"
#include "sim/support/errors.h"

namespace gfxsim {
namespace {

constexpr std::size_t kMostSuggestions = 6;

struct Operation {
  u64 address;
  std::string text;
  std::string spelling;  // the first word
  std::string mnemonic;  // without the suffix that names its encoding
};

/// Each half of a dual instruction is one.
std::vector<Operation> operations_of(const LoadedKernel& kernel) {
  std::vector<Operation> operations;
  for (const KernelText::Line& line : disassemble(kernel).lines) {
    for (const llvm::StringRef half : llvm::split(line.text, " :: ")) {
      const llvm::StringRef spelling = half.split(' ').first;
      llvm::StringRef mnemonic = spelling;
      for (const char* suffix : {"_dpp", "_sdwa", "_e32", "_e64"}) mnemonic.consume_back(suffix);
      operations.push_back({line.address, half.str(), spelling.str(), mnemonic.str()});
    }
  }
  return operations;
}

std::vector<std::string> alternatives_of(const std::string& option, const std::string& pattern) {
  std::vector<std::string> alternatives;
  for (const llvm::StringRef each : llvm::split(pattern, '|')) {
    const std::string mnemonic = each.trim().split(' ').first.lower();
    if (mnemonic.empty() ||
        mnemonic.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_*?[]!-") != std::string::npos) {
      throw InputError(
          "{} '{}': a pattern is a mnemonic with *, ? and [...], and | stands between alternatives", option,
          pattern);
    }
    alternatives.push_back(each.trim().lower());
  }
  return alternatives;
}

std::vector<const Operation*> matches(const std::vector<Operation>& operations,
                                      const std::vector<std::string>& alternatives) {
  std::vector<const Operation*> found;
  for (const Operation& operation : operations) {
    const auto fits = [&](const std::string& pattern) {
      const auto is = [&](const std::string& text) {
        return fnmatch(pattern.c_str(), text.c_str(), FNM_CASEFOLD) == 0;
      };
      if (pattern.find(' ') == std::string::npos) return is(operation.spelling) || is(operation.mnemonic);
      return is(operation.text) || is(operation.mnemonic + operation.text.substr(operation.spelling.size()));
    };
    if (std::ranges::any_of(alternatives, fits)) found.push_back(&operation);
  }
  return found;
}

/// The mnemonics that start most like the pattern.
std::string nearest(const std::vector<Operation>& operations, const std::string& pattern) {
  std::set<std::string> best;
  std::ptrdiff_t longest = 4;
  for (const Operation& operation : operations) {
    const std::ptrdiff_t shared = std::ranges::mismatch(pattern, operation.mnemonic).in1 - pattern.begin();
    if (shared > longest) best.clear();
    if (shared >= longest && best.size() < kMostSuggestions) best.insert(operation.mnemonic);
    longest = std::max(longest, shared);
  }
  return best.empty() ? "" : fmt::format("; it has {}", fmt::join(best, ", "));
}

std::string describe(const std::vector<const Operation*>& found, const LoadedKernel& kernel) {
  if (found.empty()) return "no instruction matches";
  const std::string line = source_line(*kernel.object, found.front()->address);
  return fmt::format("{} at {}{:#x}: {}",
                     found.size() == 1 ? "1 instruction matches,"
                                       : fmt::format("{} instructions match, the first", found.size()),
                     line.empty() ? "" : line + ", ", found.front()->address, found.front()->text);
}

}  // namespace

std::vector<GateOutcome> InstructionGates::apply(const LoadedKernel& kernel) const {
  std::vector<GateOutcome> outcomes;
  if (expected.empty() && forbidden.empty()) return outcomes;
  const std::vector<Operation> operations = operations_of(kernel);
  for (const std::string& pattern : expected) {
    const std::vector<std::string> alternatives = alternatives_of("--expect", pattern);
    const auto found = matches(operations, alternatives);
    outcomes.push_back(
        {fmt::format("--expect '{}'", pattern), !found.empty(),
         describe(found, kernel) + (found.empty() ? nearest(operations, alternatives[0]) : "")});
  }
  for (const std::string& pattern : forbidden) {
    const auto found = matches(operations, alternatives_of("--forbid", pattern));
    outcomes.push_back({fmt::format("--forbid '{}'", pattern), found.empty(), describe(found, kernel)});
  }
  return outcomes;
}

}  // namespace gfxsim
