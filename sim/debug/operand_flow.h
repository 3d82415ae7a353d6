// Which operands of an instruction, and which of their lanes, reach a part of its result.
#pragma once

#include <map>
#include <string>

#include "isa_models/instruction.h"

namespace gfxsim::debug {

/// Some lanes of some registers of one operand.
struct Flow {
  std::string label;  // such as "A v[8:15]" or "address v1"
  isa::RegisterRange registers;
  u64 lanes = 0;
  bool is_data = true;  // and not an address or a mask
};

class OperandFlow {
 public:
  OperandFlow(const isa::Instruction& instruction, const isa::KernelShape& shape);

  /// What these lanes of a register that it wrote depend on, memory aside.
  std::vector<Flow> into_register(bool vector, u32 number, u64 lanes) const;
  /// What the word that a lane stored depends on. Words count on through all of the instruction's accesses.
  std::vector<Flow> into_memory(u32 word, u32 lane) const;

 private:
  void read_matrix();
  std::vector<Flow> into_matrix_result(u32 offset, u64 lanes) const;
  Flow flow(std::string_view role, const isa::RegisterRange& range, u64 lanes, bool is_data = true) const;
  std::vector<Flow> addresses(u64 lanes) const;

  const isa::Instruction& instruction_;
  const isa::KernelShape& shape_;
  std::vector<isa::Use> sources_;  // without repeats, or EXEC
  std::vector<isa::Use> stored_;

  std::vector<isa::Use> factors_;
  std::vector<isa::Use> addend_;
  /// By register of the result and lane: the lanes that hold its row of A, and its column of B.
  std::map<std::pair<u32, u32>, std::pair<u64, u64>> factor_lanes_;
};

}  // namespace gfxsim::debug
