// The two ways in which an instruction stops a run.
#pragma once

#include <stdexcept>

namespace gfxsim::isa {

/// The kernel is at fault: a wild address, a trap, bytes that are no instruction.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A fault that is an access outside an allocation, the scratch memory or the kernel's registers.
struct BoundsFault : Fault {
  using Fault::Fault;
};

/// A fault that the code asks for, as a trap does.
struct Trap : Fault {
  using Fault::Fault;
};

/// We are at fault: an instruction or modifier is not modelled.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace gfxsim::isa
