// From a file that a user names to a kernel and the device that it runs on.
#pragma once

#include <memory>
#include <vector>

#include "isa_models/instruction.h"
#include "sim/code/code_object.h"
#include "sim/code/compiler.h"
#include "sim/support/errors.h"

namespace gfxsim {

/// The code is for another target than the one that was asked for.
struct WrongTarget : InputError {
  using InputError::InputError;
};

struct LoadedKernel {
  std::shared_ptr<const CodeObject> object;
  const Kernel* kernel = nullptr;
  TargetId device;

  const isa::Target& target() const { return *device.model(); }
  isa::KernelShape shape() const;
  /// Where a wave starts, in the code object's addresses.
  u64 first_instruction() const;
};

/// Every kernel in a source, a code object, a bundle or a program: for `device` if that is given, and else
/// for whichever modelled targets the file has code for.
std::vector<LoadedKernel> load_kernels(const fs::path& file, const std::optional<TargetId>& device,
                                       const BuildOptions& options = {});

/// Likewise for a code object in memory, which messages call `name`.
std::vector<LoadedKernel> load_kernels(const std::string& name, std::string bytes, const TargetId& device);

/// Demangled, without the parameters, and shortened to fit a line.
std::string readable_name(const std::string& kernel);

/// The kernel called `name`, mangled or not; with no name, the only one.
LoadedKernel choose_kernel(const std::vector<LoadedKernel>& kernels, const std::string& name);
/// For `--kernel`, which may also be a kernel's place among them, from 0, or a part of just one name.
LoadedKernel find_kernel(const std::vector<LoadedKernel>& kernels, const std::string& word);

}  // namespace gfxsim
