#include "sim/code/inspection.h"

#include "sim/code/disassembly.h"
#include "sim/code/instruction_census.h"

namespace gfxsim {
namespace {

constexpr std::array kPipeNames = {"control", "scalar",        "vector",        "transcendental",
                                   "matrix",  "scalar_memory", "vector_memory", "lds"};

class Inspector {
 public:
  Inspection inspect(const LoadedKernel& kernel) {
    const InstructionCensus::Counts counts = census_.count(kernel);
    Inspection found{.undecodable_words = counts.undecodable_words};
    for (const auto& [kind, number] : class_numbers_) {
      const u64 count = number < counts.by_class.size() ? counts.by_class[number] : 0;
      if (count == 0) continue;
      const auto& [mnemonic, pipe, is_modelled, is_product, is_atomic] = kind;
      if (!is_modelled) found.unsupported.insert(mnemonic);
      found.instructions += count;
      found.mnemonics[mnemonic] += count;
      if (is_product) found.products[mnemonic] += count;
      found.has_global_atomics |= is_atomic && pipe != isa::Pipe::lds;
      found.pipes[kPipeNames.at(static_cast<std::size_t>(pipe))] += count;
    }
    return found;
  }

 private:
  u32 classify(const isa::Disassembly& line, const isa::KernelShape& shape) {
    isa::Instruction instruction;
    const bool is_modelled = decode_line(line, shape, instruction);
    return class_numbers_
        .try_emplace({instruction.mnemonic, instruction.pipe, is_modelled,
                      instruction.is(isa::trait::kDot) || instruction.pipe == isa::Pipe::matrix,
                      instruction.direction == isa::Direction::atomic},
                     class_numbers_.size())
        .first->second;
  }

  std::map<std::tuple<std::string, isa::Pipe, bool, bool, bool>, u32> class_numbers_;
  InstructionCensus census_{std::bind_front(&Inspector::classify, this)};
};

}  // namespace

Inspection inspect(const LoadedKernel& kernel) {
  thread_local Inspector inspector;
  return inspector.inspect(kernel);
}

}  // namespace gfxsim
