#include "sim/code/instruction_census.h"

#include <llvm/ADT/StringMap.h>

#include "sim/code/disassembly.h"

namespace gfxsim {

struct InstructionCensus::Encodings {
  struct Known {
    u32 class_number;
    u8 size;
    bool is_filler;
  };

  /// Bounds the memory that a long sweep takes.
  static constexpr u32 kMost = 1 << 19;

  static llvm::StringRef key(std::span<const std::byte> code, std::size_t size) {
    return {reinterpret_cast<const char*>(code.data()), size};
  }

  /// An instruction's own bytes say how long it is, so at most one length matches.
  std::optional<Known> find(std::span<const std::byte> code) const {
    for (std::size_t size = 4; size <= std::min(longest, code.size()); size += 4) {
      if (const auto found = known.find(key(code, size)); found != known.end()) return found->second;
    }
    return std::nullopt;
  }

  void add(std::span<const std::byte> code, Known instruction) {
    if (known.size() == kMost) known.clear();
    known.try_emplace(key(code, instruction.size), instruction);
    longest = std::max<std::size_t>(longest, instruction.size);
  }

  llvm::StringMap<Known> known;
  std::size_t longest = 0;
};

InstructionCensus::InstructionCensus(Classify classify) : classify_(std::move(classify)) {}
InstructionCensus::~InstructionCensus() = default;

InstructionCensus::Counts InstructionCensus::count(const LoadedKernel& kernel) {
  const isa::KernelShape shape{&kernel.target(), kernel.shape().lanes, 512, 256};
  std::unique_ptr<Encodings>& encodings = by_target_and_lanes_[{shape.target, shape.lanes}];
  if (!encodings) encodings = std::make_unique<Encodings>();
  const isa::Disassembler disassembler(*shape.target, shape.lanes);
  Counts counts;
  std::vector<u32> last_fillers;
  for (u64 address = kernel.first_instruction(); address < kernel.kernel->end;) {
    const std::span<const std::byte> code = kernel.object->code_at(address);
    std::optional<Encodings::Known> known = encodings->find(code);
    if (!known) {
      const std::optional<isa::Disassembly> line = disassembler.disassemble(code);
      if (!line) {
        ++counts.undecodable_words;
        address += 4;
        continue;
      }
      known = {classify_(*line, shape), static_cast<u8>(line->size), isa::is_padding(*line)};
      if (!isa::may_be_prefix(*line)) encodings->add(code, *known);
    }
    address += known->size;
    if (known->class_number >= counts.by_class.size()) counts.by_class.resize(known->class_number + 1);
    ++counts.by_class[known->class_number];
    if (known->is_filler) {
      last_fillers.push_back(known->class_number);
    } else {
      last_fillers.clear();
    }
  }
  for (const u32 class_number : last_fillers) --counts.by_class[class_number];
  return counts;
}

}  // namespace gfxsim
