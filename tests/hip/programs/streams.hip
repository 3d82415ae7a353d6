// Work that runs while the host goes on. Its argument names the part, and it exits with 0 if all went as in
// HIP.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

extern "C" hipError_t hipMemsetAsync_spt(void*, int, size_t, hipStream_t);

__device__ int counter = 5;

__global__ void add(int* data, int amount) { data[threadIdx.x] += amount; }
__global__ void count() { ++counter; }
__global__ void await(int* flag, int value) {
  while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) != value) continue;
}
__global__ void signal(int* flag, int value) { __atomic_store_n(flag, value, __ATOMIC_RELEASE); }
__global__ void count_blocks(int* sum) { __atomic_fetch_add(sum, 1, __ATOMIC_RELAXED); }

hipStream_t new_stream(unsigned flags = hipStreamNonBlocking) {
  hipStream_t stream;
  OK(hipStreamCreateWithFlags(&stream, flags));
  return stream;
}

int* pinned_zero() {
  int* word = nullptr;
  OK(hipHostMalloc(reinterpret_cast<void**>(&word), 4, 0));
  *word = 0;
  return word;
}

void set(int* flag, int value) { __atomic_store_n(flag, value, __ATOMIC_RELEASE); }
bool is_pending(hipStream_t stream) { return gives(hipStreamQuery(stream), "hipErrorNotReady"); }

void waits() {
  const hipStream_t one = new_stream(), other = new_stream();
  int* flag = pinned_zero();
  hipEvent_t event;
  float time = 0;
  OK(hipEventCreate(&event));
  await<<<1, 1, 0, one>>>(flag, 1);
  signal<<<1, 1, 0, one>>>(flag, 2);
  OK(hipEventRecord(event, one));
  OK(hipStreamWaitEvent(other, event, 0));
  EXPECT(is_pending(one) && is_pending(other) && gives(hipEventQuery(event), "hipErrorNotReady"));
  EXPECT(gives(hipEventElapsedTime(&time, event, event), "hipErrorNotReady"));
  set(flag, 1);
  while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) != 2) continue;

  // Each waits for what is submitted after it.
  await<<<1, 1, 0, one>>>(flag, 3);
  OK(hipStreamWriteValue32(one, flag, 4, 0));
  OK(hipStreamWaitValue32(other, flag, 4, hipStreamWaitValueEq, ~0U));
  signal<<<1, 1, 0, other>>>(flag, 5);
  OK(hipLaunchHostFunc(new_stream(), [](void* word) { set(static_cast<int*>(word), 3); }, flag));
  OK(hipDeviceSynchronize());
  EXPECT(*flag == 5);

  // Another thread's calls go on while this one waits.
  await<<<1, 1, 0, one>>>(flag, 6);
  pthread_t thread;
  pthread_create(
      &thread, nullptr,
      [](void* word) -> void* {
        usleep(20000);
        signal<<<1, 1, 0, hipStreamPerThread>>>(static_cast<int*>(word), 6);
        return nullptr;
      },
      flag);
  OK(hipStreamSynchronize(one));
  pthread_join(thread, nullptr);
}

void default_streams() {
  const hipStream_t blocking = new_stream(0), apart = new_stream();
  int* flag = pinned_zero();
  int* data = to_device(kZeros, 1);
  await<<<1, 1, 0, blocking>>>(flag, 1);
  OK(hipMemsetAsync_spt(data, 1, 1, nullptr));
  OK(hipStreamSynchronize(hipStreamPerThread));
  add<<<1, 1>>>(data, 2);
  add<<<1, 1, 0, hipStreamPerThread>>>(data, 4);
  int value = 0;
  OK(hipMemcpyAsync(&value, data, 4, hipMemcpyDeviceToHost, apart));
  EXPECT(value == 1 && is_pending(nullptr) && is_pending(hipStreamPerThread));
  set(flag, 1);
  EXPECT(first_of(data) == 7);
}

void copies() {
  const hipStream_t stream = new_stream();
  int* flag = pinned_zero();
  int* pinned = pinned_zero();
  int* data = to_device(kZeros, 2);
  int pageable[2] = {1};
  await<<<1, 1, 0, stream>>>(flag, 1);
  OK(hipMemcpyAsync(data, pageable, 4, hipMemcpyHostToDevice, stream));
  OK(hipMemcpyAsync(data + 1, pinned, 4, hipMemcpyHostToDevice, stream));
  pageable[0] = *pinned = 2;
  set(flag, 1);
  OK(hipMemcpyAsync(pageable, data, 8, hipMemcpyDeviceToHost, stream));
  EXPECT(pageable[0] == 1 && pageable[1] == 2);

  OK(hipLaunchHostFunc(stream, [](void*) { usleep(20000); }, nullptr));
  add<<<1, 1, 0, stream>>>(data, 1);
  OK(hipFree(data));
  OK(hipStreamQuery(stream));
}

void forks() {
  int* flag = pinned_zero();
  int* sum = to_device(kZeros, 1);
  count_blocks<<<100, 1>>>(sum);
  EXPECT(first_of(sum) == 100);
  await<<<1, 1>>>(flag, 1);
  if (fork() == 0) {
    count_blocks<<<100, 1>>>(sum);
    exit(first_of(sum) == 200 ? 0 : 9);
  }
  int status = -1;
  wait(&status);
  set(flag, 1);
  EXPECT(status == 0 && first_of(sum) == 100);
}

void two_gpus() {
  int gpus = 0, value = 0;
  OK(hipGetDeviceCount(&gpus));
  EXPECT(gpus == 2);
  int* flag = pinned_zero();
  int* first = to_device(kZeros, 1);
  const size_t before = free_bytes();
  await<<<1, 1>>>(flag, 1);
  count<<<1, 1>>>();
  OK(hipSetDevice(1));
  int* second = to_device(kZeros, 128);
  OK(hipDeviceEnablePeerAccess(0, 0));
  EXPECT(gives(hipDeviceEnablePeerAccess(0, 0), "hipErrorPeerAccessAlreadyEnabled"));
  EXPECT(gives(hipDeviceEnablePeerAccess(1, 0), "hipErrorInvalidDevice"));
  add<<<1, 1>>>(first, 3);
  OK(hipMemcpyPeer(second, 1, first, 0, 4));
  EXPECT(first_of(second) == 3);
  signal<<<1, 1>>>(flag, 1);
  const int expected[] = {6, 5};
  for (int gpu = 0; gpu < 2; ++gpu) {
    OK(hipSetDevice(gpu));
    OK(hipMemcpyFromSymbol(&value, static_cast<const void*>(&counter), 4, 0, hipMemcpyDeviceToHost));
    EXPECT(value == expected[gpu] && (free_bytes() == before) == (gpu == 0));
  }
}

constexpr int kThreads = 8, kRounds = 60;
int* shared_sum;
int host_calls;

void* use_everything(void*) {
  hipStreamCaptureMode mode = hipStreamCaptureModeThreadLocal;
  OK(hipThreadExchangeStreamCaptureMode(&mode));
  int* flag = pinned_zero();
  for (int round = 1; round <= kRounds; ++round) {
    const hipStream_t one = new_stream(round % 2), other = round % 3 == 0 ? hipStreamPerThread : new_stream();
    hipEvent_t event;
    hipGraph_t graph;
    hipGraphExec_t runnable;
    int* data = nullptr;
    OK(hipEventCreate(&event));
    OK(hipMallocAsync(reinterpret_cast<void**>(&data), 4, one));
    OK(hipMemcpyAsync(data, &round, 4, hipMemcpyHostToDevice, one));
    OK(hipLaunchHostFunc(one, [](void*) { __atomic_fetch_add(&host_calls, 1, __ATOMIC_RELAXED); }, nullptr));
    signal<<<1, 1, 0, one>>>(flag, round);
    OK(hipEventRecord(event, one));
    await<<<1, 1, 0, other>>>(flag, round);
    OK(hipStreamWaitEvent(other, event, 0));

    void* workspace = nullptr;
    OK(hipStreamBeginCapture(one, hipStreamCaptureModeRelaxed));
    OK(hipMallocAsync(&workspace, 4, one));
    add<<<1, 1, 0, one>>>(data, 7);
    OK(hipFreeAsync(workspace, one));
    OK(hipStreamEndCapture(one, &graph));
    OK(hipGraphInstantiateWithFlags(&runnable, graph, 0));
    OK(hipGraphLaunch(runnable, other));
    OK(hipGraphExecDestroy(runnable));
    OK(hipGraphDestroy(graph));

    count_blocks<<<3, 1>>>(shared_sum);
    if (round % 4 == 0) OK(hipFree(to_device<int>(nullptr, 1)));
    while (round % 5 == 0 && is_pending(other)) usleep(100);
    int value = 0;
    OK(hipMemcpyAsync(&value, data, 4, hipMemcpyDeviceToHost, other));
    EXPECT(value == round + 7);
    OK(hipFreeAsync(data, other));
    OK(hipEventDestroy(event));
    OK(hipStreamDestroy(one));
  }
  return nullptr;
}

void stress() {
  shared_sum = to_device(kZeros, 1);
  pthread_t threads[kThreads];
  for (pthread_t& thread : threads) pthread_create(&thread, nullptr, use_everything, nullptr);
  for (pthread_t thread : threads) pthread_join(thread, nullptr);
  EXPECT(first_of(shared_sum) == 3 * kThreads * kRounds && host_calls == kThreads * kRounds);
}

/// Each waits for what comes after the other's wait.
void deadlock() {
  int* flag = to_device(kZeros, 1);
  for (int value = 1; value <= 2; ++value) {
    const hipStream_t stream = new_stream();
    await<<<1, 1, 0, stream>>>(flag, value);
    signal<<<1, 1, 0, stream>>>(flag, 3 - value);
  }
  EXPECT(gives(hipDeviceSynchronize(), "hipErrorLaunchTimeOut"));
}

int main(int, char** words) {
  const auto is = [&](const char* part) { return strcmp(words[1], part) == 0; };
  if (is("waits")) waits();
  if (is("default-streams")) default_streams();
  if (is("copies")) copies();
  if (is("forks")) forks();
  if (is("two-gpus")) two_gpus();
  if (is("stress")) stress();
  if (is("deadlock")) deadlock();
  // Nothing waits for these.
  if (is("late-fault")) add<<<1, 5>>>(to_device(kZeros, 4), 1);
  if (is("late-hang")) OK(hipStreamWaitValue32(nullptr, pinned_zero(), 1, hipStreamWaitValueEq, ~0U));
}
