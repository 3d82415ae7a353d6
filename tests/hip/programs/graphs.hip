// Graphs, captures, pools and virtual memory. Its argument names the part, and it exits with 0 if all went as
// in HIP.
#include <pthread.h>

#include "harness.h"

__global__ void append(int* number, int digit) { *number = *number * 10 + digit; }

hipStream_t new_stream() {
  hipStream_t stream;
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

hipGraphExec_t instantiate(hipGraph_t graph, unsigned flags = 0) {
  hipGraphExec_t runnable;
  OK(hipGraphInstantiateWithFlags(&runnable, graph, flags));
  return runnable;
}

int result;

int run(hipGraphExec_t runnable) {
  OK(hipGraphLaunch(runnable, nullptr));
  OK(hipDeviceSynchronize());
  return result;
}

void nodes() {
  int* number = to_device(kZeros, 1);
  int digit = 2;
  void* arguments[] = {&number, &digit};
  hipKernelNodeParams kernel{};
  kernel.func = reinterpret_cast<void*>(append);
  kernel.kernelParams = arguments;
  const hipMemsetParams one = {number, 4, 1, 0, 1, 1};
  const hipHostNodeParams negate = {[](void*) { result = -result; }, nullptr};
  hipGraph_t graph, child, clone;
  hipGraphNode_t fill, first, inner, nested, copy, host, record, found;
  hipEvent_t event;
  OK(hipEventCreate(&event));
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphCreate(&child, 0));
  OK(hipGraphAddKernelNode(&first, graph, nullptr, 0, &kernel));
  OK(hipGraphAddMemsetNode(&fill, graph, nullptr, 0, &one));
  OK(hipGraphAddDependencies(graph, &fill, &first, 1));
  digit = 3;
  OK(hipGraphAddKernelNode(&inner, child, nullptr, 0, &kernel));
  EXPECT(gives(hipGraphAddKernelNode(&found, graph, &inner, 1, &kernel), "hipErrorInvalidValue"));
  OK(hipGraphAddChildGraphNode(&nested, graph, &first, 1, child));
  OK(hipGraphDestroy(child));
  OK(hipGraphAddMemcpyNode1D(&copy, graph, &nested, 1, &result, number, 4, hipMemcpyDeviceToHost));
  OK(hipGraphAddHostNode(&host, graph, &copy, 1, &negate));
  OK(hipGraphAddEventRecordNode(&record, graph, &host, 1, event));
  const hipGraphExec_t runnable = instantiate(graph);
  OK(hipGraphLaunch(runnable, new_stream()));
  OK(hipEventSynchronize(event));
  EXPECT(result == -123);

  hipKernelNodeParams kept;
  hipGraphNodeType type;
  OK(hipGraphKernelNodeGetParams(first, &kept));
  OK(hipGraphNodeGetType(nested, &type));
  EXPECT(*static_cast<int*>(kept.kernelParams[1]) == 2 && type == hipGraphNodeTypeGraph);
  digit = 4;
  OK(hipGraphExecKernelNodeSetParams(runnable, first, &kernel));
  EXPECT(gives(hipGraphExecKernelNodeSetParams(runnable, fill, &kernel), "hipErrorInvalidValue"));
  EXPECT(run(runnable) == -143 && run(instantiate(graph)) == -123);

  hipGraphExecUpdateResult outcome;
  OK(hipGraphClone(&clone, graph));
  OK(hipGraphNodeFindInClone(&found, first, clone));
  digit = 5;
  OK(hipGraphKernelNodeSetParams(found, &kernel));
  OK(hipGraphExecUpdate(runnable, clone, &found, &outcome));
  EXPECT(run(runnable) == -153);
  OK(hipGraphNodeSetEnabled(runnable, first, 0));
  EXPECT(run(runnable) == -13);

  hipGraphExec_t cyclic;
  OK(hipGraphAddDependencies(graph, &host, &fill, 1));
  EXPECT(gives(hipGraphInstantiateWithFlags(&cyclic, graph, 0), "hipErrorInvalidValue"));
  OK(hipGraphDestroyNode(host));
  EXPECT(run(instantiate(graph)) == 123);
}

/// Begins a capture on the first stream, and forks it to the second.
void fork_capture(hipStream_t one, hipStream_t other, hipEvent_t event, int* numbers) {
  OK(hipStreamBeginCapture(one, hipStreamCaptureModeGlobal));
  append<<<1, 1, 0, one>>>(numbers, 1);
  OK(hipEventRecord(event, one));
  OK(hipStreamWaitEvent(other, event, 0));
  append<<<1, 1, 0, other>>>(numbers, 2);
  append<<<1, 1, 0, one>>>(numbers + 1, 9);
}

hipError_t on_another_thread(hipError_t (*function)()) {
  static hipError_t error;
  pthread_t thread;
  pthread_create(
      &thread, nullptr,
      [](void* pointer) -> void* {
        error = reinterpret_cast<hipError_t (*)()>(pointer)();
        return nullptr;
      },
      reinterpret_cast<void*>(function));
  pthread_join(thread, nullptr);
  return error;
}

hipError_t allocate() {
  void* pointer = nullptr;
  return hipMalloc(&pointer, 4);
}

void captures() {
  static const hipStream_t one = new_stream(), other = new_stream();
  static hipGraph_t graph;
  const auto end = [] { return hipStreamEndCapture(one, &graph); };
  int* numbers = to_device(kZeros, 2);
  hipEvent_t event;
  OK(hipEventCreate(&event));
  fork_capture(one, other, event, numbers);
  OK(hipEventRecord(event, other));
  OK(hipStreamWaitEvent(one, event, 0));
  OK(hipMemcpyAsync(&result, numbers, 4, hipMemcpyDeviceToHost, one));
  EXPECT(gives(hipStreamEndCapture(other, &graph), "hipErrorStreamCaptureUnmatched"));
  EXPECT(gives(on_another_thread(end), "hipErrorStreamCaptureWrongThread"));
  OK(end());
  size_t nodes = 0, edges = 0;
  OK(hipGraphGetNodes(graph, nullptr, &nodes));
  OK(hipGraphGetEdges(graph, nullptr, nullptr, &edges));
  EXPECT(nodes == 4 && edges == 4 && run(instantiate(graph)) == 12);

  fork_capture(one, other, event, numbers);
  EXPECT(gives(end(), "hipErrorStreamCaptureUnjoined"));
  const auto invalidates = [&](auto call, const char* error) {
    fork_capture(one, other, event, numbers);
    return gives(call(), error) &&
           gives(hipMemsetAsync(numbers, 0, 4, one), "hipErrorStreamCaptureInvalidated") &&
           gives(end(), "hipErrorStreamCaptureInvalidated");
  };
  EXPECT(invalidates(hipDeviceSynchronize, "hipErrorStreamCaptureUnsupported"));
  EXPECT(invalidates([] { return hipStreamQuery(other); }, "hipErrorStreamCaptureUnsupported"));
  EXPECT(invalidates([&] { return hipMemset(numbers, 0, 4); }, "hipErrorStreamCaptureImplicit"));
  EXPECT(invalidates([&] { return hipEventQuery(event); }, "hipErrorCapturedEvent"));

  const auto allows = [&](hipStreamCaptureMode mode, bool is_elsewhere) {
    OK(hipStreamBeginCapture(one, mode));
    const bool is_allowed = (is_elsewhere ? on_another_thread(allocate) : allocate()) == 0;
    EXPECT((end() == 0) == is_allowed);
    return is_allowed;
  };
  EXPECT(!allows(hipStreamCaptureModeGlobal, false) && !allows(hipStreamCaptureModeGlobal, true));
  EXPECT(!allows(hipStreamCaptureModeThreadLocal, false) && allows(hipStreamCaptureModeThreadLocal, true));
  EXPECT(allows(hipStreamCaptureModeRelaxed, false));
  hipStreamCaptureMode relaxed = hipStreamCaptureModeRelaxed;
  OK(hipThreadExchangeStreamCaptureMode(&relaxed));
  EXPECT(allows(hipStreamCaptureModeGlobal, false));
}

void pools() {
  const size_t before = free_bytes();
  hipMemAllocNodeParams block{};
  block.poolProps.allocType = hipMemAllocationTypePinned;
  block.poolProps.location = {hipMemLocationTypeDevice, 0};
  block.bytesize = 4;
  hipMemPool_t pool;
  int* number = nullptr;
  size_t used = 0, peak = 0;
  OK(hipMemPoolCreate(&pool, &block.poolProps));
  OK(hipMallocFromPoolAsync(reinterpret_cast<void**>(&number), 64, pool, nullptr));
  append<<<1, 1>>>(number, 1);
  OK(hipFreeAsync(number, nullptr));
  EXPECT(gives(hipFreeAsync(number, nullptr), "hipErrorInvalidValue"));
  OK(hipDeviceSynchronize());
  OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemCurrent, &used));
  OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemHigh, &peak));
  EXPECT(used == 0 && peak == 64);
  OK(hipMemPoolDestroy(pool));

  // What a graph allocates outlives it, and must be freed before it runs again.
  const unsigned both[] = {0, hipGraphInstantiateFlagAutoFreeOnLaunch};
  for (const unsigned flags : both) {
    hipGraph_t graph, clone;
    hipGraphNode_t node;
    OK(hipGraphCreate(&graph, 0));
    OK(hipGraphAddMemAllocNode(&node, graph, nullptr, 0, &block));
    EXPECT(gives(hipGraphClone(&clone, graph), "hipErrorNotSupported"));
    const hipGraphExec_t runnable = instantiate(graph, flags);
    run(runnable);
    EXPECT((hipGraphLaunch(runnable, nullptr) == 0) == (flags != 0));
    OK(hipGraphExecDestroy(runnable));
    OK(hipGraphDestroy(graph));
    OK(hipMemsetD32(block.dptr, 7, 1));
    EXPECT(first_of(static_cast<int*>(block.dptr)) == 7);
    OK(hipFree(block.dptr));
  }
  EXPECT(free_bytes() == before);
}

/// With `faults`, a kernel writes where it may only read.
void mappings(bool faults) {
  constexpr size_t kPart = 1 << 21;
  const size_t before = free_bytes();
  hipMemAllocationProp properties{};
  properties.type = hipMemAllocationTypePinned;
  properties.location = {hipMemLocationTypeDevice, 0};
  hipMemAccessDesc access = {properties.location, hipMemAccessFlagsProtReadWrite};
  hipMemGenericAllocationHandle_t handle;
  char* start = nullptr;
  OK(hipMemAddressReserve(reinterpret_cast<void**>(&start), 3 * kPart, kPart, nullptr, 0));
  OK(hipMemCreate(&handle, kPart, &properties, 0));
  // The same memory twice makes a ring.
  OK(hipMemMap(start, kPart, 0, handle, 0));
  OK(hipMemMap(start + kPart, kPart, 0, handle, 0));
  EXPECT(gives(hipMemMap(start + kPart, kPart, 0, handle, 0), "hipErrorInvalidValue"));
  OK(hipMemRelease(handle));
  EXPECT(gives(hipMemset(start, 0, 4), "hipErrorInvalidValue"));
  EXPECT(gives(hipMemSetAccess(start, 3 * kPart, &access, 1), "hipErrorInvalidValue"));
  OK(hipMemSetAccess(start, 2 * kPart, &access, 1));
  int* seam = reinterpret_cast<int*>(start + kPart);
  OK(hipMemsetD32(seam - 1, 4, 2));
  append<<<1, 1>>>(seam, 2);
  EXPECT(first_of(reinterpret_cast<int*>(start)) == 42);
  access.flags = hipMemAccessFlagsProtRead;
  OK(hipMemSetAccess(seam, kPart, &access, 1));
  if (faults) append<<<1, 1>>>(seam, 2);
  EXPECT((hipDeviceSynchronize() != 0) == faults);
  OK(hipMemUnmap(start, 2 * kPart));
  OK(hipMemAddressFree(start, 3 * kPart));
  EXPECT(free_bytes() == before);
}

int main(int, char** words) {
  const auto is = [&](const char* part) { return strcmp(words[1], part) == 0; };
  if (is("nodes")) nodes();
  if (is("captures")) captures();
  if (is("pools")) pools();
  if (is("mappings") || is("read-only")) mappings(is("read-only"));
}
