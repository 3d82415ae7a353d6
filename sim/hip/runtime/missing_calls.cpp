// Every call of symbols.txt, as a weak function that fails. A definition in calls/ replaces it.
#include "sim/hip/runtime/call.h"

namespace gfxsim::hip {
namespace {

[[gnu::noinline]] Error fail_by_name(const char* name) {
  return call(
      [](Runtime&) {
        throw Failure(Error::not_supported, "gfxsim's HIP runtime does not provide this call");
      },
      name);
}

}  // namespace

#define GFXSIM_MISSING(name) \
  GFXSIM_EXPORT [[gnu::weak]] Error name() { return fail_by_name(#name); }
#include "missing_calls.inc"

}  // namespace gfxsim::hip
