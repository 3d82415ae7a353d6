// From LLVM IR to a function that the host can call, by way of the cache.
#pragma once

#include <llvm/ExecutionEngine/Orc/LLJIT.h>

#include "sim/jit/frame.h"

namespace gfxsim::jit {

class MachineCode {
 public:
  /// For this host, with vectors of so many words. This and `load` throw `std::runtime_error` if LLVM fails.
  MachineCode(u32 host_words, bool optimizes);

  std::unique_ptr<llvm::Module> new_module(llvm::LLVMContext& context) const;
  /// The function lasts as long as this does.
  Code load(llvm::Module& module, llvm::StringRef function);

 private:
  std::string generate(llvm::Module& module);

  bool optimizes_;
  llvm::orc::JITTargetMachineBuilder host_;
  std::unique_ptr<llvm::orc::LLJIT> linker_;
};

}  // namespace gfxsim::jit
