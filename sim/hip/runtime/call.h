// How the program enters the runtime.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "sim/hip/runtime/runtime.h"

/// Marks a function that the library exports.
#define GFXSIM_EXPORT extern "C" [[gnu::visibility("default")]]

/// Exports NAME_spt, which is the call with the thread's own stream in place of the null stream. The loader
/// asks for its address, so that its parameters need not be listed again.
#define GFXSIM_PER_THREAD(name)                                                                 \
  extern "C" [[gnu::no_sanitize("address", "thread")]] decltype(&(name)) gfxsim_find_##name() { \
    return on_own_stream<name>;                                                                 \
  }                                                                                             \
  GFXSIM_EXPORT [[gnu::ifunc("gfxsim_find_" #name)]] decltype(name) name##_spt

namespace gfxsim::hip {

/// Runs the body of a call under the runtime's lock, and turns its exceptions into the call's error.
Error call(llvm::function_ref<void(Runtime&)> body, const char* name = __builtin_FUNCTION());

template <auto kCall, class... Parameters>
Error on_own_stream(Parameters... parameters) {
  this_thread().defaults_to_own_stream = true;
  const Error error = kCall(parameters...);
  this_thread().defaults_to_own_stream = false;
  return error;
}

}  // namespace gfxsim::hip
