#include "sim/hip/runtime/action.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

namespace gfxsim::hip {
namespace {

/// Metadata has no types, so the value is shown as what it most likely is.
std::string word_text(std::span<const std::byte> bytes, const Memory& memory) {
  u64 word = 0;
  std::memcpy(&word, bytes.data(), bytes.size());
  const bool is_wide = bytes.size() == sizeof word;
  if (const auto place = is_wide ? memory.place_of(word) : std::nullopt)
    return place->offset == 0 ? place->buffer : fmt::format("{} + {}", place->buffer, place->offset);
  const f64 real = is_wide ? std::bit_cast<f64>(word) : std::bit_cast<f32>(low_word(word));
  if (std::abs(real) > 1e-9 && std::abs(real) < 1e9) return fmt::format("{:g}", real);
  const i64 number = is_wide ? static_cast<i64>(word) : static_cast<i32>(word);
  return number == static_cast<i32>(number) ? std::to_string(number) : fmt::format("{:#x}", word);
}

std::string argument_text(std::span<const std::byte> bytes, const Memory& memory) {
  constexpr std::size_t kMostWords = 12;
  if (bytes.size() <= sizeof(u64)) return word_text(bytes, memory);
  std::vector<std::string> words;
  for (std::size_t at = 0; at < bytes.size() && words.size() < kMostWords;) {
    u64 word = 0;
    if (at % 8 == 0 && at + 8 <= bytes.size()) std::memcpy(&word, &bytes[at], sizeof word);
    const std::size_t size = memory.place_of(word) ? 8 : std::min<std::size_t>(4, bytes.size() - at);
    words.push_back(word_text(bytes.subspan(at, size), memory));
    at += size;
    if (words.size() == kMostWords && at < bytes.size()) words.back() = "...";
  }
  return fmt::format("{{{}}}", fmt::join(words, ", "));
}

}  // namespace

bool VectorClock::has(const Tick& tick) const {
  const auto* found = std::ranges::lower_bound(ticks_, tick.strand, {}, &Tick::strand);
  return found != ticks_.end() && found->strand == tick.strand && found->count >= tick.count;
}

void VectorClock::add(const Tick& tick) {
  auto* found = std::ranges::lower_bound(ticks_, tick.strand, {}, &Tick::strand);
  if (found == ticks_.end() || found->strand != tick.strand) found = ticks_.insert(found, tick);
  found->count = std::max(found->count, tick.count);
}

std::string Action::name() const { return launch == 0 ? call.name : fmt::format("launch {}", launch); }

ProgramCall Action::describe(std::string role, const Memory& memory) const {
  ProgramCall described{std::move(role), call.name, stream};
  if (call.stack) described.stack = call.stack->in_files();
  if (!program) return described;
  const Kernel& kernel = *program->kernel().kernel;
  described.launch = launch;
  described.kernel = kernel.name;
  described.grid = request.grid;
  described.block = request.block;
  for (const KernelArgument& argument : kernel.metadata.arguments) {
    if (!argument.is_hidden())
      described.arguments.push_back(
          argument_text(std::span(request.arguments).subspan(argument.offset, argument.size), memory));
  }
  return described;
}

}  // namespace gfxsim::hip
