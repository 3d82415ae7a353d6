// Compiles only if sim/support/hip_abi.h agrees with the HIP headers on the include path.
#include <hip/hip_runtime_api.h>

#include "sim/support/hip_abi.h"

#ifdef hipEventDisableSystemFence
static_assert(gfxsim::hip::kEventDisableSystemFence == hipEventDisableSystemFence);
#endif

using namespace gfxsim::hip;

#define FIELD(ours, theirs)                                         \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(Theirs::theirs))
#define NUMBER(ours, theirs) static_assert(static_cast<int>(ours) == theirs)

template <class One, class Other>
struct SameProperties {
  using Ours = One;
  using Theirs = Other;
  static_assert(sizeof(Ours) == sizeof(Theirs));
  FIELD(name, name);
  FIELD(memory_bytes, totalGlobalMem);
  FIELD(lds_per_block, sharedMemPerBlock);
  FIELD(registers_per_block, regsPerBlock);
  FIELD(lanes, warpSize);
  FIELD(pci_bus, pciBusID);
  FIELD(most_block_threads, maxThreadsPerBlock);
  FIELD(largest_block, maxThreadsDim);
  FIELD(largest_grid, maxGridSize);
  FIELD(clock_khz, clockRate);
  FIELD(memory_clock_khz, memoryClockRate);
  FIELD(memory_bus_bits, memoryBusWidth);
  FIELD(constant_bytes, totalConstMem);
  FIELD(major, major);
  FIELD(minor, minor);
  FIELD(compute_units, multiProcessorCount);
  FIELD(l2_bytes, l2CacheSize);
  FIELD(threads_per_unit, maxThreadsPerMultiProcessor);
  FIELD(timer_khz, clockInstructionRate);
  FIELD(abilities, arch);
  FIELD(concurrent_kernels, concurrentKernels);
  FIELD(lds_per_unit, maxSharedMemoryPerMultiProcessor);
  FIELD(maps_host_memory, canMapHostMemory);
  FIELD(architecture, gcnArchName);
  FIELD(cooperative, cooperativeLaunch);
  FIELD(most_pitch, memPitch);
  FIELD(texture_alignment, textureAlignment);
  FIELD(texture_pitch_alignment, texturePitchAlignment);
  FIELD(ecc, ECCEnabled);
  FIELD(managed_memory, managedMemory);
  FIELD(managed_concurrently, concurrentManagedAccess);
};

#if HIP_VERSION_MAJOR < 6
template struct SameProperties<Properties5, hipDeviceProp_t>;
#else
#include <hip/hip_deprecated.h>
template struct SameProperties<Properties5, hipDeviceProp_tR0000>;
template struct SameProperties<Properties6, hipDeviceProp_t>;

struct SameProperties6 {
  using Ours = Properties6;
  using Theirs = hipDeviceProp_t;
  static_assert(sizeof(Ours) == sizeof(Theirs));
  FIELD(uuid, uuid);
  FIELD(overlaps_copies, deviceOverlap);
  FIELD(copy_engines, asyncEngineCount);
  FIELD(unified_addressing, unifiedAddressing);
  FIELD(stream_priorities, streamPrioritiesSupported);
  FIELD(memory_pools, memoryPoolsSupported);
  FIELD(host_atomics, hostNativeAtomicSupported);
  FIELD(registers_host_memory, hostRegisterSupported);
  FIELD(registers_in_place, canUseHostPointerForRegisteredMem);
  FIELD(persisting_l2_bytes, persistingL2CacheMaxSize);
  FIELD(lds_per_multiprocessor, sharedMemPerMultiprocessor);
  FIELD(most_lds_per_block, sharedMemPerBlockOptin);
  FIELD(registers_per_unit, regsPerMultiprocessor);
  FIELD(blocks_per_unit, maxBlocksPerMultiProcessor);
};

#endif

#if HIP_VERSION_MAJOR >= 7
struct SameLaunchConfiguration {
  using Ours = LaunchConfiguration;
  using Theirs = hipLaunchConfig_t;
  static_assert(sizeof(Ours) == sizeof(Theirs));
  FIELD(block, blockDim);
  FIELD(lds_bytes, dynamicSmemBytes);
  FIELD(stream, stream);
  FIELD(attributes, attrs);
  FIELD(attribute_count, numAttrs);
};

struct SameLaunchAttribute {
  using Ours = LaunchAttribute;
  using Theirs = hipLaunchAttribute;
  static_assert(sizeof(Ours) == sizeof(Theirs));
  FIELD(value, value);
};

struct SamePhysicalProperties {
  using Ours = PhysicalProperties;
  using Theirs = hipMemAllocationProp;
  static_assert(sizeof(Ours) == sizeof(Theirs));
  FIELD(shared_as, requestedHandleType);
  FIELD(location, location);
};

struct SamePoolProperties {
  using Ours = PoolProperties;
  using Theirs = hipMemPoolProps;
  static_assert(sizeof(Ours) == sizeof(Theirs));
  FIELD(location, location);
  FIELD(most_bytes, maxSize);
};

struct SameAllocationParameters {
  using Ours = AllocationParameters;
  using Theirs = hipMemAllocNodeParams;
  static_assert(sizeof(Ours) == sizeof(Theirs));
  FIELD(bytes, bytesize);
  FIELD(start, dptr);
};

struct SameInstantiationParameters {
  using Ours = InstantiationParameters;
  using Theirs = hipGraphInstantiateParams;
  static_assert(sizeof(Ours) == sizeof(Theirs));
  FIELD(flags, flags);
  FIELD(result, result_out);
};

#endif

struct SameKernelParameters {
  using Ours = KernelParameters;
  using Theirs = hipKernelNodeParams;
  static_assert(sizeof(Ours) == sizeof(Theirs));
  FIELD(extra, extra);
  FIELD(function, func);
  FIELD(grid, gridDim);
  FIELD(arguments, kernelParams);
  FIELD(lds_bytes, sharedMemBytes);
};

struct SameFillParameters {
  using Ours = FillParameters;
  using Theirs = hipMemsetParams;
  static_assert(sizeof(Ours) == sizeof(Theirs));
  FIELD(value_bytes, elementSize);
  FIELD(height, height);
  FIELD(pitch, pitch);
  FIELD(value, value);
  FIELD(width, width);
};

struct SameFunctionAttributes {
  using Ours = FunctionAttributes;
  using Theirs = hipFuncAttributes;
  static_assert(sizeof(Ours) == sizeof(Theirs));
  FIELD(scratch_bytes, localSizeBytes);
  FIELD(most_dynamic_lds, maxDynamicSharedSizeBytes);
  FIELD(most_block_threads, maxThreadsPerBlock);
  FIELD(registers, numRegs);
  FIELD(lds_bytes, sharedSizeBytes);
};

struct SamePointerAttributes {
  using Ours = PointerAttributes;
  using Theirs = hipPointerAttribute_t;
  static_assert(sizeof(Ours) == sizeof(Theirs));
  FIELD(device, device);
  FIELD(on_device, devicePointer);
  FIELD(on_host, hostPointer);
  FIELD(is_managed, isManaged);
  FIELD(flags, allocationFlags);
};

struct SameCopy2D {
  using Ours = Copy2D;
  using Theirs = hip_Memcpy2D;
  FIELD(width, WidthInBytes);
  FIELD(height, Height);
};

struct SameCopy3D {
  using Ours = Copy3D;
  using Theirs = hipMemcpy3DParms;
  static_assert(sizeof(Ours) == sizeof(Theirs));
  FIELD(extent, extent);
  FIELD(direction, kind);
};

NUMBER(Direction::host_to_device, hipMemcpyHostToDevice);
NUMBER(Direction::device_to_host, hipMemcpyDeviceToHost);
NUMBER(Direction::device_to_device, hipMemcpyDeviceToDevice);
NUMBER(Direction::any, hipMemcpyDefault);
NUMBER(Error::invalid_value, hipErrorInvalidValue);
NUMBER(Error::out_of_memory, hipErrorOutOfMemory);
NUMBER(Error::invalid_configuration, hipErrorInvalidConfiguration);
NUMBER(Error::invalid_pitch, hipErrorInvalidPitchValue);
NUMBER(Error::invalid_symbol, hipErrorInvalidSymbol);
NUMBER(Error::invalid_direction, hipErrorInvalidMemcpyDirection);
NUMBER(Error::missing_configuration, hipErrorMissingConfiguration);
NUMBER(Error::invalid_device_function, hipErrorInvalidDeviceFunction);
NUMBER(Error::no_device, hipErrorNoDevice);
NUMBER(Error::invalid_device, hipErrorInvalidDevice);
NUMBER(Error::invalid_image, hipErrorInvalidImage);
NUMBER(Error::no_binary_for_gpu, hipErrorNoBinaryForGpu);
NUMBER(Error::unsupported_limit, hipErrorUnsupportedLimit);
NUMBER(Error::file_not_found, hipErrorFileNotFound);
NUMBER(Error::invalid_handle, hipErrorInvalidHandle);
NUMBER(Error::illegal_state, hipErrorIllegalState);
NUMBER(Error::not_found, hipErrorNotFound);
NUMBER(Error::illegal_address, hipErrorIllegalAddress);
NUMBER(Error::launch_timeout, hipErrorLaunchTimeOut);
NUMBER(Error::assertion, hipErrorAssert);
NUMBER(Error::already_registered, hipErrorHostMemoryAlreadyRegistered);
NUMBER(Error::not_registered, hipErrorHostMemoryNotRegistered);
NUMBER(Error::launch_failure, hipErrorLaunchFailure);
NUMBER(Error::cooperative_launch_too_large, hipErrorCooperativeLaunchTooLarge);
NUMBER(Error::not_supported, hipErrorNotSupported);
NUMBER(Error::unsupported_in_capture, hipErrorStreamCaptureUnsupported);
NUMBER(Error::not_ready, hipErrorNotReady);
NUMBER(Error::peer_access_enabled, hipErrorPeerAccessAlreadyEnabled);
NUMBER(Error::peer_access_not_enabled, hipErrorPeerAccessNotEnabled);
NUMBER(Error::destroyed, hipErrorContextIsDestroyed);
NUMBER(Error::capture_invalidated, hipErrorStreamCaptureInvalidated);
NUMBER(Error::capture_merge, hipErrorStreamCaptureMerge);
NUMBER(Error::capture_unmatched, hipErrorStreamCaptureUnmatched);
NUMBER(Error::capture_unjoined, hipErrorStreamCaptureUnjoined);
NUMBER(Error::capture_isolation, hipErrorStreamCaptureIsolation);
NUMBER(Error::capture_implicit, hipErrorStreamCaptureImplicit);
NUMBER(Error::captured_event, hipErrorCapturedEvent);
NUMBER(Error::capture_wrong_thread, hipErrorStreamCaptureWrongThread);
NUMBER(Error::graph_update_failure, hipErrorGraphExecUpdateFailure);
NUMBER(Error::unknown, hipErrorUnknown);
