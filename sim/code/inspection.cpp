#include "sim/code/inspection.h"

#include "isa_models/decode/decoder.h"
#include "isa_models/errors.h"

namespace gfxsim {
namespace {

constexpr std::array kPipeNames = {"control", "scalar",        "vector",        "transcendental",
                                   "matrix",  "scalar_memory", "vector_memory", "lds"};

/// Assemblers fill the space after a kernel with these.
bool is_filler(std::string_view text) { return text == "s_nop 0" || text == "s_code_end"; }

}  // namespace

Inspection inspect(const LoadedKernel& kernel) {
  const isa::KernelShape shape = kernel.shape();
  const isa::Disassembler disassembler(*shape.target, shape.lanes);
  std::vector<isa::Disassembly> code;
  Inspection found;
  for (u64 address = kernel.first_instruction(); address < kernel.kernel->end;) {
    auto disassembly = disassembler.disassemble(kernel.object->code_at(address));
    address += disassembly ? disassembly->size : 4;
    if (disassembly) {
      code.push_back(std::move(*disassembly));
    } else {
      ++found.undecodable_words;
    }
  }
  while (!code.empty() && (is_filler(code.back().text) || code.back().first_word == 0)) code.pop_back();

  for (const isa::Disassembly& disassembly : code) {
    isa::BlockState state;
    isa::Instruction instruction;
    try {
      isa::decode(disassembly, shape, state, instruction);
    } catch (const isa::Unsupported&) {
      found.unsupported.insert(instruction.mnemonic);
    } catch (const isa::Fault&) {  // NOLINT(bugprone-empty-catch): a trap, say, is modelled
    }
    ++found.instructions;
    ++found.mnemonics[instruction.mnemonic];
    ++found.pipes[kPipeNames.at(static_cast<std::size_t>(instruction.pipe))];
  }
  return found;
}

}  // namespace gfxsim
