// One wave with no launch around it, for testing instructions by themselves.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "isa_models/decode/decoder.h"

namespace gfxsim::test {

/// Assembles lines of code with LLVM, and disassembles them again. One call costs a process, so batch them.
std::vector<isa::Disassembly> assemble(const std::string& target, u32 lanes, const std::string& code);

/// Starts with zeros, all lanes active and denormals on. a0 is register 256, and there are 1,024.
class BareWave : private isa::AddressSpace {
 public:
  static constexpr u64 kMemoryAddress = u64{1} << 40;

  BareWave(const std::string& target, u32 lanes);
  BareWave(const BareWave&) = delete;
  BareWave& operator=(const BareWave&) = delete;

  /// Runs straight through, in blocks as the engine does; jumps are not followed.
  void run(std::span<const isa::Disassembly> code);
  void run(const std::string& code) { run(assemble(shape.target->name, shape.lanes, code)); }

  isa::KernelShape shape;
  isa::Wave wave;
  std::vector<std::byte> memory;  // 64 KiB at kMemoryAddress; `wave.lds` has 64 KiB too

 private:
  const isa::Region* look_up(u64 address, Side side) const override {
    return (side == Side::before) == (address >= kMemoryAddress) ? &region_ : nullptr;
  }

  std::vector<u32> registers_;
  std::vector<std::byte> lds_;
  std::vector<std::byte> scratch_;
  std::vector<std::byte> workspace_;
  isa::Region region_;
};

}  // namespace gfxsim::test
