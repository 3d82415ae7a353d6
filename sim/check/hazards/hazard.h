// Two instructions that are too close together.
#pragma once

#include <string>

#include "isa_models/instruction.h"

namespace gfxsim {

struct Hazard {
  enum class Kind : u8 { wait_states, alu_wait, replay, clause };

  const isa::Instruction* first = nullptr;
  const isa::Instruction* second = nullptr;  // in the block that was entered
  bool is_error = true;
  std::string message;
  std::string fix;
  std::string_view source;  // of the rule; the message has it too
  Kind kind = Kind::wait_states;
};

}  // namespace gfxsim
