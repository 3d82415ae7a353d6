// A program's device code. Nothing of it is read until a kernel or a variable of it is used.
#pragma once

#include <set>

#include "sim/engine/program.h"
#include "sim/hip/runtime/memory.h"

namespace gfxsim::hip {

class Module;

struct Function {
  Module* module;
  LoadedKernel kernel;
  std::unique_ptr<Program> program;  // from its first launch on
  u64 journal_key = 0;
  void* handle = nullptr;  // once a module has been asked for it
};

/// Its functions throw `Failure`.
class Module : public std::enable_shared_from_this<Module> {
 public:
  /// `image` is a bundle or a code object, and must last until the module is loaded.
  Module(std::string name, const void* image, Memory& memory)
      : name_(std::move(name)), image_(image), memory_(memory) {}
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  /// Does nothing the second time. `size` is the image's, if that is known.
  void load(const TargetId& device, std::optional<std::size_t> size = std::nullopt);

  // These need the module loaded.
  const CodeObject& object() const { return *object_; }
  const Allocation& loaded() const { return *loaded_; }
  Function* find_function(const std::string& name);
  /// With its device address.
  std::optional<CodeObject::Variable> find_variable(const std::string& name) const;

  /// The memory of each `__managed__` variable, to which the variable of that name points.
  std::map<std::string, std::span<std::byte>> managed;
  /// What the program calls its functions and variables by.
  std::vector<const void*> keys;

 private:
  void place_managed_variables();

  std::string name_;
  const void* image_;
  Memory& memory_;
  TargetId device_;
  std::shared_ptr<const CodeObject> object_;
  Allocation* loaded_ = nullptr;
  std::map<std::string, Function> functions_;
};

/// With the SRAM ECC and XNACK settings that a real device has unless it is told otherwise.
TargetId with_usual_settings(TargetId device);

}  // namespace gfxsim::hip
