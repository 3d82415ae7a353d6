// The calls about access from one GPU to another.
#include "sim/hip/runtime/call.h"

namespace gfxsim::hip {
namespace {

u32 other_gpu(Runtime& runtime, int peer, u32 own) {
  require(runtime.gpu(peer) != own, "a device is not its own peer", Error::invalid_device);
  return peer;
}

}  // namespace

GFXSIM_EXPORT Error hipDeviceCanAccessPeer(int* can, int device, int peer) {
  return call([&](Runtime& runtime) { out(can) = runtime.gpu(device) != runtime.gpu(peer) ? 1 : 0; });
}

GFXSIM_EXPORT Error hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(flags == 0, "the flags are not 0");
    const u32 own = runtime.current_gpu();
    require(runtime.gpus[own].peers.insert(other_gpu(runtime, peer, own)).second, "",
            Error::peer_access_enabled);
  });
}

GFXSIM_EXPORT Error hipDeviceDisablePeerAccess(int peer) {
  return call([&](Runtime& runtime) {
    const u32 own = runtime.current_gpu();
    require(runtime.gpus[own].peers.erase(other_gpu(runtime, peer, own)) != 0, "",
            Error::peer_access_not_enabled);
  });
}

GFXSIM_EXPORT Error hipDeviceGetP2PAttribute(int* value, unsigned number, int device, int peer) {
  return call([&](Runtime& runtime) {
    // The rank of the link, and whether it has access, atomics and arrays.
    constexpr std::array kValues = {0, 1, 1, 0};
    other_gpu(runtime, peer, runtime.gpu(device));
    require(number < kValues.size(), "there is no such attribute");
    out(value) = kValues[number];
  });
}

}  // namespace gfxsim::hip
