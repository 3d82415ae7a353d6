// LLVM's ELF reader, with its errors as exceptions.
#pragma once

#include <llvm/Object/ELF.h>

#include "sim/support/errors.h"

namespace gfxsim {

using ElfFile = llvm::object::ELF64LEFile;

template <class T>
T checked(llvm::Expected<T> result) {
  if (!result) throw InputError("it is truncated or damaged: " + llvm::toString(result.takeError()));
  return std::move(*result);
}

}  // namespace gfxsim
