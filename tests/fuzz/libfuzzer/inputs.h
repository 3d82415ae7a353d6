// The inputs that a fuzzer starts from, and how it changes them.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "isa_models/decode/disassembler.h"

namespace gfxsim::fuzz {

using Random = std::minstd_rand;

/// Those of tests/fuzz/seeds and tests/fuzz/cases, and more that are made from the project's kernels.
std::vector<std::string> make_seeds(std::string_view target);

struct RandomInstruction {
  std::string bytes;
  std::string text;
};
RandomInstruction random_instruction(const isa::Target& target, Random& random);

/// Puts in a word or a line of one of `others`, or a number at the edge of its type.
void mutate_text(std::string& input, const std::vector<std::string>& others, Random& random);
/// Changes an input of the target `instruction`: its registers, a field, or a whole instruction.
void mutate_machine_code(std::string& input, Random& random);
/// Changes the command, the instructions, the descriptor, the metadata or the ELF file around them.
void mutate_code_object(std::string& input, Random& random);

}  // namespace gfxsim::fuzz
