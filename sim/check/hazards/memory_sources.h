// From gfx12 on, a memory instruction may need its source registers after it has issued. In expert scheduling
// mode it reads its VGPRs late, and on CDNA 5 a page fault makes it read all of them again.
#pragma once

#include "isa_models/counters.h"
#include "sim/check/hazards/hazard.h"
#include "sim/check/hazards/rules.h"

namespace gfxsim::hazards {

struct SourceReader {
  const Instruction* instruction = nullptr;
  std::optional<isa::Counter> counter;  // if it lowers one in order
  // The instructions since, of its unit and of its counter.
  u8 later_in_unit = 0;
  u8 later_in_counter = 0;
  bool is_unread = false;
  bool is_untranslated = false;
  /// LLVM takes a wait for another counter to cover it.
  bool is_loosely_covered = false;

  auto operator<=>(const SourceReader&) const = default;
};

struct MemorySources {
  std::vector<SourceReader> readers;  // the oldest first
  bool expert_mode = false;

  auto operator<=>(const MemorySources&) const = default;
};

/// The hazard that `next` meets, if any. `sources` then takes it into account.
std::optional<Hazard> step_memory_sources(MemorySources& sources, const Instruction& next,
                                          const isa::KernelShape& shape);

}  // namespace gfxsim::hazards
