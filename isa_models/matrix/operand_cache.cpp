#include "isa_models/matrix/operand_cache.h"

#include "isa_models/workspace.h"

namespace gfxsim::isa {

OperandCache::Place OperandCache::find_or_place(const std::string& recipe, std::vector<RegisterRange> sources,
                                                u32 bytes) {
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return entry.recipe == recipe && entry.sources == sources; });
  if (found != entries_.end()) {
    std::rotate(found, found + 1, entries_.end());
    return {entries_.back().offset, true};
  }
  // The lowest free place. A stale operand keeps its own for a while, since products may still wait for it.
  constexpr u32 kCachedBytes = 32 * 1024;
  u32 offset = 0;
  while (true) {
    const auto in_the_way = std::ranges::find_if(entries_, [&](const Entry& entry) {
      return entry.offset < offset + bytes && offset < entry.offset + entry.bytes;
    });
    if (in_the_way == entries_.end()) break;
    offset = in_the_way->offset + in_the_way->bytes;
    if (offset + bytes > kCachedBytes &&
        std::erase_if(entries_, [](const Entry& entry) { return entry.recipe.empty(); }) != 0) {
      offset = 0;
    } else if (offset + bytes > workspace::kOperandBytes) {
      entries_.erase(entries_.begin());
      offset = 0;
    }
  }
  entries_.push_back({recipe, std::move(sources), offset, bytes});
  return {offset, false};
}

void OperandCache::forget(const RegisterRange& written) {
  for (Entry& entry : entries_) {
    if (std::ranges::any_of(entry.sources,
                            [&](const RegisterRange& source) { return source.overlaps(written); }))
      entry.recipe.clear();
  }
}

}  // namespace gfxsim::isa
