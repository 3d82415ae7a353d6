#include "tests/support/bare_wave.h"

#include <fmt/format.h>

#include "sim/code/loader.h"
#include "tests/support/support.h"

namespace gfxsim::test {

std::vector<isa::Disassembly> assemble(const std::string& target, u32 lanes, const std::string& code) {
  const Folder folder;
  // The descriptor is written by hand, since only its entry offset is needed.
  const std::string source = folder.write(
      "code.s", fmt::format(".text\n.type code,@function\ncode:\n{}\n.size code, .-code\n"
                            ".globl code.kd\ncode.kd:\n.quad 0, 0, code - code.kd, 0, 0, 0, 0, 0\n",
                            code));
  const LoadedKernel loaded = load_kernels(source, TargetId{target}, {.lanes = lanes}).front();
  const isa::Disassembler disassembler(loaded.target(), lanes);
  std::vector<isa::Disassembly> instructions;
  for (u64 address = loaded.kernel->entry; address < loaded.kernel->end;
       address += instructions.back().size) {
    instructions.push_back(disassembler.disassemble(loaded.object->code_at(address)).value());
  }
  return instructions;
}

BareWave::BareWave(const std::string& target, u32 lanes)
    : shape{isa::find_target(target), lanes, 1024, 256},
      memory(1 << 16),
      registers_((isa::kStagingRows + shape.vgprs) * lanes),
      lds_(1 << 16),
      scratch_(256 * lanes),
      workspace_(isa::kMatrixWorkspaceBytes),
      region_{"memory", kMemoryAddress, memory.size(), memory.size(), memory.data()} {
  shape.d16_clears_other_half = shape.target->has(isa::Feature::sramecc);
  wave.vgpr = registers_.data();
  wave.lanes = lanes;
  wave.mode = 0xf << isa::mode::kDenormal | 1 << isa::mode::kDx10Clamp | 1 << isa::mode::kIeee;
  wave.set_pair(isa::slot::kExec, wave.all_lanes());
  wave.memory = this;
  wave.lds = lds_;
  wave.scratch = scratch_.data();
  wave.scratch_bytes = 256;
  wave.matrix_workspace = workspace_.data();
}

void BareWave::run(std::span<const isa::Disassembly> code) {
  isa::BlockState block{isa::Context::of(wave)};
  for (const isa::Disassembly& disassembly : code) {
    isa::Instruction instruction{.pc = wave.pc};
    isa::decode(disassembly, shape, block, instruction);
    wave.pc += instruction.size;
    for (const isa::Step& step : instruction.steps) step.run(wave, step);
    if (instruction.ends_block) block = {isa::Context::of(wave)};
  }
}

}  // namespace gfxsim::test
