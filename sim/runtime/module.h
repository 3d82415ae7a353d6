// A code object that is loaded on a device, and its kernels.
#pragma once

#include "sim/engine/device_memory.h"
#include "sim/engine/program.h"

namespace gfxsim::runtime {

class Module;

/// A kernel that is ready to be launched. It keeps its module loaded.
struct Function {
  std::shared_ptr<const Module> module;
  std::shared_ptr<Program> program;

  const LoadedKernel& loaded() const { return program->kernel(); }
  const Kernel& kernel() const { return *loaded().kernel; }
};

/// Each has its own copy of the object's variables. It is made with `std::make_shared`, and the memory must
/// outlive it.
class Module : public std::enable_shared_from_this<Module> {
 public:
  /// Modules on different devices may share `programs`.
  Module(DeviceMemory& memory, std::shared_ptr<const CodeObject> object,
         std::shared_ptr<ProgramCache> programs = std::make_shared<ProgramCache>());
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  const CodeObject& object() const { return *object_; }
  Allocation& image() const { return image_; }
  /// For one of the object's kernels. Throws `isa::Unsupported` if the target has no exact numerics.
  Function function(const LoadedKernel& kernel, ProgramOptions options = {}) const;

 private:
  DeviceMemory& memory_;
  std::shared_ptr<const CodeObject> object_;
  Allocation& image_;
  std::shared_ptr<ProgramCache> programs_;
};

}  // namespace gfxsim::runtime
