#include "sim/code/disassembly.h"

#include "isa_models/errors.h"

namespace gfxsim {

KernelText disassemble(const LoadedKernel& kernel) {
  const isa::Disassembler disassembler(kernel.target(), kernel.shape().lanes);
  KernelText text;
  for (u64 address = kernel.first_instruction(); address < kernel.kernel->end;) {
    if (auto found = disassembler.disassemble(kernel.object->code_at(address))) {
      text.lines.push_back({std::move(*found), address});
      address += text.lines.back().size;
    } else {
      ++text.undecodable_words;
      address += 4;
    }
  }
  while (!text.lines.empty() && isa::is_padding(text.lines.back())) text.lines.pop_back();
  return text;
}

bool decode_line(const isa::Disassembly& line, const isa::KernelShape& shape, isa::Instruction& instruction) {
  isa::BlockState state;
  try {
    isa::decode(line, shape, state, instruction);
    return true;
  } catch (const isa::Fault&) {
    return true;
  } catch (const isa::Unsupported&) {
    return false;
  }
}

}  // namespace gfxsim
