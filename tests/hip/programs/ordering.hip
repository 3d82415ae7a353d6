// Patterns for the checks of a program's order. The first argument names one, and a second makes it faulty.
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"

__global__ void set(int* data, int value) { data[threadIdx.x] = value; }
__global__ void copy(int* to, const int* from) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void set_every_other(int* data) { data[2 * threadIdx.x] = 1; }
__global__ void count(int* sum) { __atomic_fetch_add(sum, 1, __ATOMIC_RELAXED); }
__global__ void publish(int* data, int* flag) {
  *data = 7;
  __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
}
__global__ void await(int* flag) {
  while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) == 0) continue;
}

bool is_faulty;
hipStream_t one, other;
hipEvent_t event;
int* data;
int* pinned;

void streams() {
  set<<<1, 64, 0, one>>>(data, 1);
  OK(hipEventRecord(event, one));
  if (!is_faulty) OK(hipStreamWaitEvent(other, event, 0));
  copy<<<1, 64, 0, other>>>(data + 64, data);
}

void bytes() {
  set_every_other<<<1, 32, 0, one>>>(data);
  set_every_other<<<1, 32, 0, other>>>(data + (is_faulty ? 62 : 1));
  copy<<<1, 16, 0, one>>>(data + 96, data + 64);
  copy<<<1, 16, 0, other>>>(data + 112, data + 64);
}

void atomics() {
  is_faulty ? void(hipMemsetAsync(data, 0, 4, one)) : count<<<2, 64, 0, one>>>(data);
  count<<<2, 64, 0, other>>>(data);
}

void flags() {
  if (!is_faulty) await<<<1, 1, 0, other>>>(data + 1);
  publish<<<1, 1, 0, one>>>(data, data + 1);
  copy<<<1, 1, 0, other>>>(data + 2, data);
}

void values() {
  if (!is_faulty) OK(hipStreamWaitValue32(other, pinned, 1, hipStreamWaitValueEq, ~0U));
  set<<<1, 64, 0, one>>>(data, 1);
  if (!is_faulty) OK(hipStreamWriteValue32(one, pinned, 1, 0));
  set<<<1, 64, 0, other>>>(data, 2);
}

void synchronous_copy() {
  set<<<1, 64, 0, is_faulty ? one : nullptr>>>(data, 1);
  first_of(data);
}

void graph() {
  hipGraph_t graph;
  hipGraphExec_t runnable;
  OK(hipStreamBeginCapture(one, hipStreamCaptureModeGlobal));
  OK(hipEventRecord(event, one));
  set<<<1, 64, 0, one>>>(data, 1);
  if (!is_faulty) OK(hipEventRecord(event, one));
  OK(hipStreamWaitEvent(other, event, 0));
  set<<<1, 64, 0, other>>>(data, 2);
  OK(hipEventRecord(event, other));
  OK(hipStreamWaitEvent(one, event, 0));
  OK(hipStreamEndCapture(one, &graph));
  OK(hipGraphInstantiateWithFlags(&runnable, graph, 0));
  for (int round = 0; round < 3; ++round) OK(hipGraphLaunch(runnable, one));
}

void gpus() {
  set<<<1, 64>>>(data, 1);
  if (!is_faulty) OK(hipDeviceSynchronize());
  OK(hipSetDevice(1));
  set<<<1, 64>>>(data, 2);
}

void query() {
  OK(hipMemcpyAsync(pinned, data, 256, hipMemcpyDeviceToHost, one));
  while (hipStreamQuery(one) != 0 && !is_faulty) continue;
  EXPECT(pinned[3] == 0);
}

void halves() {
  OK(hipMemcpyAsync(data, pinned, 256, hipMemcpyHostToDevice, one));
  EXPECT(pinned[0] == 0);
  for (int index = is_faulty ? 63 : 64; index < 128; ++index) static_cast<volatile int*>(pinned)[index] = 1;
}

void managed() {
  int* shared = nullptr;
  OK(hipMallocManaged(reinterpret_cast<void**>(&shared), 512, 1));
  set<<<1, 64, 0, one>>>(shared, 1);
  shared[is_faulty ? 10 : 64] = 2;
}

void registered() {
  int* own = static_cast<int*>(calloc(64, 4));
  OK(hipHostRegister(own, 256, 0));
  OK(hipMemcpyAsync(own, data, 128, hipMemcpyDeviceToHost, one));
  own[is_faulty ? 31 : 32] = 1;
  OK(hipStreamSynchronize(one));
  EXPECT(own[0] == 0);
}

void polling() {
  publish<<<1, 1, 0, one>>>(pinned, pinned + 1);
  while (__atomic_load_n(pinned + 1, __ATOMIC_ACQUIRE) == 0) continue;
  EXPECT(*pinned == 7);
  if (!is_faulty) return;
  set<<<1, 64, 0, one>>>(pinned, 1);
  EXPECT(pinned[9] == 1);
}

void system_calls() {
  static int ends[2];
  OK(pipe(ends));
  OK(hipMemcpyAsync(pinned, data, 256, hipMemcpyDeviceToHost, one));
  pthread_t thread;
  pthread_create(
      &thread, nullptr,
      [](void*) -> void* {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, nullptr);
        EXPECT(read(ends[0], pinned + 100, 4) == 4 && static_cast<volatile int*>(pinned)[100] == 0);
        return nullptr;
      },
      nullptr);
  EXPECT(write(ends[1], pinned + (is_faulty ? 0 : 64), 4) == 4);
  pthread_join(thread, nullptr);
}

void handlers() {
  static void* const page = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  static volatile int faults = 0;
  OK(hipMemcpyAsync(pinned, data, 256, hipMemcpyDeviceToHost, one));
  signal(SIGSEGV, [](int) { faults = faults + 1 + mprotect(page, 4096, PROT_WRITE); });
  static_cast<volatile int*>(pinned)[is_faulty ? 0 : 64] = 1;
  *static_cast<volatile int*>(page) = 1;
  EXPECT(faults == 1);
}

void host_function() {
  OK(hipMemcpyAsync(pinned, data, 256, hipMemcpyDeviceToHost, one));
  OK(hipLaunchHostFunc(is_faulty ? other : one, [](void*) { pinned[0] = 1; }, nullptr));
}

void allocation() {
  int* fresh = nullptr;
  OK(hipMallocAsync(reinterpret_cast<void**>(&fresh), 256, one));
  set<<<1, 64, 0, is_faulty ? other : one>>>(fresh, 1);
}

void after_free() {
  if (is_faulty) OK(hipFreeAsync(data, one));
  hipMemsetAsync(data, 0, 4, one);
  set<<<1, 64, 0, one>>>(pinned, 1);
}

void unregister() {
  static int own[64];
  OK(hipHostRegister(own, sizeof own, 0));
  OK(hipSetDevice(is_faulty ? 1 : 0));
  copy<<<1, 64>>>(data, own);
  OK(hipHostUnregister(own));
}

void garbage() {
  constexpr size_t kLarge = 40 << 20;
  char* large = to_device<char>(nullptr, kLarge);
  int* fresh = nullptr;
  OK(hipHostMalloc(reinterpret_cast<void**>(&fresh), 4, 0));
  EXPECT(*fresh == -1 && first_of(reinterpret_cast<int*>(large + kLarge - 4)) == -1);
  if (!is_faulty) OK(hipMemset2D(large, 512, 0, 4, 2));
  count<<<1, 1>>>(reinterpret_cast<int*>(large + 512));
  OK(hipMemcpy(large + kLarge / 2 + 4, large, kLarge / 4, hipMemcpyDeviceToDevice));
  first_of(reinterpret_cast<int*>(large + kLarge / 2 + 516));
}

__global__ void spill(int* to) {
  __shared__ volatile int half_written[64];
  if (threadIdx.x < 32) half_written[threadIdx.x] = 1;
  to[threadIdx.x] = half_written[threadIdx.x];
}

void workspace() {
  spill<<<1, 64>>>(data);
  first_of(data + (is_faulty ? 32 : 31));
}

void cooperative() {
  int value = 1;
  void* arguments[] = {&data, &value};
  OK(hipLaunchCooperativeKernel(reinterpret_cast<void*>(set), 1, 64, arguments, 0, nullptr));
}

int main(int count, char** words) {
  is_faulty = count > 2;
  OK(hipStreamCreateWithFlags(&one, hipStreamNonBlocking));
  OK(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));
  OK(hipEventCreate(&event));
  data = to_device(kZeros, 128);
  OK(hipHostMalloc(reinterpret_cast<void**>(&pinned), 512, 0));
  memset(pinned, 0, 512);
  set<<<1, 64>>>(data, 0);
  OK(hipDeviceSynchronize());
#define PATTERN(name) \
  if (strcmp(words[1], #name) == 0) name()
  PATTERN(streams);
  PATTERN(bytes);
  PATTERN(atomics);
  PATTERN(flags);
  PATTERN(values);
  PATTERN(synchronous_copy);
  PATTERN(graph);
  PATTERN(gpus);
  PATTERN(query);
  PATTERN(halves);
  PATTERN(managed);
  PATTERN(registered);
  PATTERN(polling);
  PATTERN(system_calls);
  PATTERN(handlers);
  PATTERN(host_function);
  PATTERN(allocation);
  PATTERN(after_free);
  PATTERN(unregister);
  PATTERN(garbage);
  PATTERN(workspace);
  PATTERN(cooperative);
}
