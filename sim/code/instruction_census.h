// Counts the instructions of kernels by class. A library's kernels share most of their instructions, so each
// encoding is disassembled and classified only once.
#pragma once

#include <functional>

#include "isa_models/decode/disassembler.h"
#include "sim/code/loader.h"

namespace gfxsim {

/// For one thread.
class InstructionCensus {
 public:
  /// Gives a small number. The shape has the kernel's target and lanes, and every register.
  using Classify = std::function<u32(const isa::Disassembly&, const isa::KernelShape&)>;

  struct Counts {
    std::vector<u64> by_class;  // up to the highest class that the kernel has
    u64 undecodable_words = 0;
  };

  explicit InstructionCensus(Classify classify);
  ~InstructionCensus();

  /// Of the lines that `disassemble` gives.
  Counts count(const LoadedKernel& kernel);

 private:
  struct Encodings;

  Classify classify_;
  std::map<std::pair<const isa::Target*, u32>, std::unique_ptr<Encodings>> by_target_and_lanes_;
};

}  // namespace gfxsim
