// How a call of the HIP runtime fails.
#pragma once

#include <stdexcept>
#include <string>

#include "sim/support/hip_abi.h"

namespace gfxsim::hip {

/// Its text is printed, unless it is empty: some calls fail as a way to answer a question.
struct Failure : std::runtime_error {
  Failure(Error error, const std::string& why) : std::runtime_error(why), error(error) {}

  Error error;
};

/// What was looked for is not there. Programs probe in this way, so it is reported only if nothing comes of
/// it.
struct Miss : Failure {
  using Failure::Failure;
};

/// A copy or a fill is given memory that was freed.
struct FreedPointer : Failure {
  using Failure::Failure;
};

inline void require(bool condition, const char* otherwise, Error error = Error::invalid_value) {
  if (!condition) throw Failure(error, otherwise);
}

[[noreturn]] void fail_for_handle(const char* kind, Handle handle, Error error);

/// What a call is given by pointer.
template <class T>
const T& in(const T* pointer) {
  require(pointer != nullptr, "the pointer to its parameters is null");
  return *pointer;
}

/// Where a call is to put its result.
template <class T>
T& out(T* pointer) {
  require(pointer != nullptr, "the pointer for its result is null");
  return *pointer;
}

/// Null if the number is none of HIP's.
const char* name_of(Error error);
const char* description_of(Error error);

}  // namespace gfxsim::hip
