#include "sim/debug/tool.h"

#include <fmt/format.h>

#include "sim/code/source_lines.h"
#include "sim/support/errors.h"
#include "sim/support/text.h"

namespace gfxsim::debug {

std::vector<u64> parse_numbers(std::string_view text) {
  std::vector<u64> numbers;
  while (true) {
    const std::size_t comma = text.find(',');
    std::string_view digits = text.substr(0, comma);
    while (digits.starts_with(' ')) digits.remove_prefix(1);
    const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
    const auto number = to_number<u64>(digits.substr(hex ? 2 : 0), hex ? 16 : 10);
    if (!number) return {};
    numbers.push_back(*number);
    if (comma == std::string_view::npos) return numbers;
    text.remove_prefix(comma + 1);
  }
}

WorkgroupChoice::WorkgroupChoice(std::string_view option, std::string_view text)
    : numbers_(parse_numbers(text)) {
  if (numbers_.empty() || numbers_.size() > 3)
    throw InputError(
        fmt::format("{}: a workgroup is its number or X,Y,Z, and '{}' is neither", option, text));
  if (numbers_.size() == 2) numbers_.push_back(0);
}

bool WorkgroupChoice::is(const Dispatch& dispatch, const Dim3& workgroup) const {
  return numbers_.size() == 1 ? dispatch.number_of(workgroup) == numbers_[0]
                              : std::ranges::equal(numbers_, workgroup);
}

const std::vector<std::string>& SourceLines::chain_of(const isa::Instruction& instruction) {
  const auto [entry, is_new] = chains_.try_emplace(instruction.pc);
  if (is_new) entry->second = sources_.chain_at(pc_of(instruction));
  return entry->second;
}

std::string SourceLines::of(const isa::Instruction& instruction) {
  const std::vector<std::string>& chain = chain_of(instruction);
  return chain.empty() ? "" : chain.front();
}

std::span<u32> words_of(isa::Wave& wave, const isa::RegisterRange& range) {
  if (!range.vector) return std::span(wave.sgpr).subspan(range.first, range.count);
  return {wave.reg(range.first).data(), std::size_t{range.count} * wave.lanes};
}

}  // namespace gfxsim::debug
