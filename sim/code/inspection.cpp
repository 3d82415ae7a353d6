#include "sim/code/inspection.h"

#include "sim/code/disassembly.h"

namespace gfxsim {
namespace {

constexpr std::array kPipeNames = {"control", "scalar",        "vector",        "transcendental",
                                   "matrix",  "scalar_memory", "vector_memory", "lds"};

}  // namespace

Inspection inspect(const LoadedKernel& kernel) {
  const isa::KernelShape shape = kernel.shape();
  const KernelText text = disassemble(kernel);
  Inspection found{.undecodable_words = text.undecodable_words};
  for (const KernelText::Line& line : text.lines) {
    isa::Instruction instruction;
    if (!decode_line(line, shape, instruction)) found.unsupported.insert(instruction.mnemonic);
    ++found.instructions;
    ++found.mnemonics[instruction.mnemonic];
    ++found.pipes[kPipeNames.at(static_cast<std::size_t>(instruction.pipe))];
  }
  return found;
}

}  // namespace gfxsim
