// Finds accesses that leave the tensors among a kernel's arguments, and stay in their storage.
#include <fmt/format.h>

#include "sim/check/check.h"

namespace gfxsim::check {
namespace {

const Rule kStorePastView("store-past-view", FindingKind::bounds);
const Rule kLoadPastView("load-past-view", FindingKind::bounds, Severity::suspicion);

class Views final : public Check {
 public:
  static bool applies(const LaunchContext& launch) { return launch.has_partial_views(); }

  Views(const LaunchContext& launch, Log& log) : launch_(launch), log_(log) {}

  void on_access(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access) override {
    if (access.space != isa::Space::global) return;
    const bool loads = access.direction == isa::Direction::load;
    // Compilers widen scalar loads, and then ignore the rest.
    const u32 bytes = loads && op.instruction->pipe == isa::Pipe::scalar_memory ? 1 : access.bytes;
    for_each_bit(access.lanes, [&](u32 lane) {
      const isa::Region* region = launch_.region_at(access.addresses[lane]);
      if (region == nullptr || region->contents == nullptr) return;
      const isa::Contents& views = *region->contents;
      u64 offset = access.addresses[lane] - region->base;
      if (offset + bytes > region->size || views.holds(offset, bytes)) return;
      if (access.direction != isa::Direction::store && shares_word(views, offset, bytes)) return;
      log_.add(loads ? kLoadPastView : kStorePastView, op.instruction->pc, [&] {
        while (views.holds(offset, 1)) ++offset;
        return Sighting{op.instruction, wave.index, lane,
                        fmt::format("this {} {}, in the rest of the storage that it is a view of",
                                    verb_of(access.direction), region->describe(offset)),
                        "mask what lies past the edge and check the strides, or pass the whole tensor"};
      });
    });
  }

 private:
  /// Compilers update an element of 8 or 16 bits through the aligned word that holds it.
  static bool shares_word(const isa::Contents& views, u64 offset, u32 bytes) {
    if (bytes != 4) return false;
    return std::ranges::any_of(std::array{0, 1, 2, 3},
                               [&](u64 byte) { return views.holds(offset + byte, 1); });
  }

  const LaunchContext& launch_;
  Log& log_;
};

const Registration kViews({FindingKind::bounds, Sees::accesses, make_check<Views>, Views::applies});

}  // namespace
}  // namespace gfxsim::check
