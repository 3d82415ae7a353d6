// A program's device code. Nothing of it is read until a kernel or a variable of it is used.
#pragma once

#include "sim/hip/runtime/memory.h"

namespace gfxsim::hip {

class Module;

struct WrongTarget : Failure {
  using Failure::Failure;
};

struct Function {
  Module* module;
  LoadedKernel kernel;
  Handle handle = nullptr;  // once a module has been asked for it
  /// All of a launch but its request, by GPU, from its first launch there on.
  std::map<u32, runtime::Launch> launches;
};

/// Its functions throw `Failure`.
class Module {
 public:
  /// `image` is a bundle or a code object, and must last until the module is read. Without a `gpu`, each GPU
  /// gets a copy of its own.
  Module(std::string name, const void* image, Memory& memory, std::optional<u32> gpu = std::nullopt)
      : name_(std::move(name)), image_(image), memory_(memory), gpu_(gpu) {}
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  /// Does nothing the second time. `size` is the image's, if that is known.
  void read(const TargetId& device, std::optional<std::size_t> size = std::nullopt);

  // These need the module read.
  const CodeObject& object() const { return *object_; }
  const runtime::Module& loaded_on(u32 gpu);
  Function* find_function(const std::string& name);
  /// With its device address.
  std::optional<CodeObject::Variable> find_variable(const std::string& name, u32 gpu);

  /// The memory of each `__managed__` variable, to which the variable of that name points.
  std::map<std::string, std::span<std::byte>> managed;
  /// What the program calls its functions and variables by.
  std::vector<const void*> keys;

 private:
  void place_managed_variables(std::span<std::byte> image);

  std::string name_;
  const void* image_;
  Memory& memory_;
  std::optional<u32> gpu_;
  TargetId device_;
  std::shared_ptr<const CodeObject> object_;
  std::map<u32, std::shared_ptr<runtime::Module>> loaded_;  // by GPU
  std::map<std::string, Function> functions_;
};

}  // namespace gfxsim::hip
