// Uses the part of the runtime that its first argument names, and exits with 0 if all went as in HIP.
#include <fenv.h>
#include <time.h>

#include "harness.h"

__device__ int counter = 5;
__device__ int starts_as_zero[64];
__constant__ int table[4] = {1, 2, 3, 4};
__managed__ int everywhere = 7;

struct Chain {
  char tag;
  int** rows;
  short shift;
};

extern "C" __global__ void add(int* data, int amount) { data[threadIdx.x] += amount; }
__global__ void use_variables() { everywhere += counter += table[2]; }
__global__ void follow(Chain chain, char more, int* sum) {
  *sum = chain.rows[1][2] + chain.tag + chain.shift + more + counter + starts_as_zero[9] + everywhere;
}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void trap() { __builtin_trap(); }
__global__ void spin(volatile int* flag) {
  while (*flag == 0) continue;
}
__global__ void third(float* value) { *value /= 3; }
__global__ void unmodelled() { asm volatile("s_sendmsg sendmsg(MSG_INTERRUPT)"); }
__global__ void race(int* data) {
  __shared__ int shared[128];
  shared[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = shared[127 - threadIdx.x];
}

__global__ void last_wave(int* number) { *number = threadIdx.x / 64; }

void order() {
  int* number = to_device(kZeros, 1);
  last_wave<<<1, 128>>>(number);
  printf("wave %d was last\n", first_of(number));
}

void memory() {
  int* pinned = nullptr;
  int* managed = nullptr;
  int registered[4] = {30};
  OK(hipHostMalloc(reinterpret_cast<void**>(&pinned), 16, 0));
  OK(hipMallocManaged(reinterpret_cast<void**>(&managed), 16, 1));
  OK(hipHostRegister(registered, sizeof registered, 0));
  *pinned = 10;
  *managed = 20;
  int* kinds[] = {pinned, managed, registered};
  for (int* data : kinds) add<<<1, 4>>>(data, 3);
  OK(hipDeviceSynchronize());
  EXPECT(*pinned == 13 && *managed == 23 && *registered == 33);
  EXPECT(gives(hipHostRegister(registered, 4, 0), "hipErrorHostMemoryAlreadyRegistered"));
  OK(hipHostUnregister(registered));
  OK(hipHostFree(pinned));
  OK(hipFree(managed));

  void* rows = nullptr;
  size_t pitch = 0;
  char text[] = "...............";
  OK(hipMallocPitch(&rows, &pitch, 4, 3));
  OK(hipMemcpy2D(rows, pitch, "abcdefghijkl", 4, 4, 3, hipMemcpyHostToDevice));
  OK(hipMemset2D(static_cast<char*>(rows) + 1, pitch, '*', 2, 2));
  OK(hipMemcpy2D(text, 5, rows, pitch, 4, 3, hipMemcpyDefault));
  EXPECT(strcmp(text, "a**d.e**h.ijkl.") == 0);
  OK(hipMemsetD32(rows, 0x01020304, 2));
  OK(hipMemset(rows, 0xff, 1));
  EXPECT(first_of(static_cast<int*>(rows)) == 0x010203ff);
}

void many_allocations() {
  static int* all[3000];
  for (int*& data : all) data = to_device(kZeros, 1);
  for (int index = 0; index < 3000; index += 100) add<<<1, 1>>>(all[index], index);
  for (int index = 0; index < 3000; ++index) EXPECT(first_of(all[index]) == (index % 100 == 0 ? index : 0));
}

void variables() {
  const int entry = 40;
  OK(hipMemcpyToSymbol(static_cast<const void*>(table), &entry, 4, 8, hipMemcpyHostToDevice));
  everywhere += 100;
  use_variables<<<1, 1>>>();
  int value = 0;
  OK(hipMemcpyFromSymbol(&value, static_cast<const void*>(&counter), 4, 0, hipMemcpyDeviceToHost));
  EXPECT(value == 45 && everywhere == 152);
  EXPECT(gives(hipMemcpyToSymbol(static_cast<const void*>(table), kZeros, 20, 0, hipMemcpyHostToDevice),
               "hipErrorInvalidValue"));
  EXPECT(gives(hipMemcpyToSymbol(static_cast<const void*>(&value), kZeros, 4, 0, hipMemcpyHostToDevice),
               "hipErrorInvalidSymbol"));
}

void streams() {
  hipStream_t one, other;
  hipEvent_t event;
  OK(hipStreamCreate(&one));
  OK(hipStreamCreate(&other));
  OK(hipEventCreate(&event));
  int* data = to_device(kZeros, 1);
  int value = 0;
  add<<<1, 1, 0, one>>>(data, 2);
  OK(hipEventRecord(event, one));
  OK(hipStreamWaitEvent(other, event, 0));
  OK(hipMemcpyAsync(&value, data, 4, hipMemcpyDeviceToHost, other));
  OK(hipStreamSynchronize(other));
  EXPECT(value == 2);

  hipGraph_t graph;
  hipGraphExec_t runnable;
  OK(hipStreamBeginCapture(one, hipStreamCaptureModeGlobal));
  add<<<1, 1, 0, one>>>(data, 10);
  OK(hipStreamEndCapture(one, &graph));
  EXPECT(first_of(data) == 2);
  OK(hipGraphInstantiateWithFlags(&runnable, graph, 0));
  for (int count = 0; count < 3; ++count) OK(hipGraphLaunch(runnable, one));
  OK(hipStreamSynchronize(one));
  EXPECT(first_of(data) == 32);
  OK(hipStreamDestroy(one));
  EXPECT(gives(hipStreamSynchronize(one), "hipErrorContextIsDestroyed"));
}

/// Its work goes through a workspace of its own.
hipGraph_t graph_that_adds(hipStream_t stream, int* data, int amount, int launches) {
  hipGraph_t graph;
  void* workspace = nullptr;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  OK(hipMallocAsync(&workspace, 4, stream));
  OK(hipMemcpyAsync(workspace, data, 4, hipMemcpyDeviceToDevice, stream));
  for (int count = 0; count < launches; ++count)
    add<<<1, 1, 0, stream>>>(static_cast<int*>(workspace), amount);
  OK(hipMemcpyAsync(data, workspace, 4, hipMemcpyDeviceToDevice, stream));
  OK(hipFreeAsync(workspace, stream));
  EXPECT(gives(hipFreeAsync(data, stream), "hipErrorInvalidValue"));
  OK(hipStreamEndCapture(stream, &graph));
  return graph;
}

void graphs() {
  hipStream_t stream;
  OK(hipStreamCreate(&stream));
  int* data = to_device(kZeros, 1);
  const size_t before = free_bytes();
  const hipGraph_t graphs[] = {graph_that_adds(stream, data, 1, 1), graph_that_adds(stream, data, 10, 1),
                               graph_that_adds(stream, data, 100, 2)};
  hipGraphExec_t runnable;
  hipGraphNode_t node;
  hipGraphExecUpdateResult result;
  OK(hipGraphInstantiateWithFlags(&runnable, graphs[0], 0));
  OK(hipGraphLaunch(runnable, stream));
  OK(hipGraphExecUpdate(runnable, graphs[1], &node, &result));
  EXPECT(gives(hipGraphExecUpdate(runnable, graphs[2], &node, &result), "hipErrorGraphExecUpdateFailure"));
  EXPECT(result == hipGraphExecUpdateErrorTopologyChanged);
  for (hipGraph_t graph : graphs) OK(hipGraphDestroy(graph));
  for (int count = 0; count < 2; ++count) OK(hipGraphLaunch(runnable, stream));
  EXPECT(first_of(data) == 21);
  OK(hipGraphExecDestroy(runnable));
  hipMemPool_t pool;
  OK(hipDeviceGetDefaultMemPool(&pool, 0));
  OK(hipMemPoolTrimTo(pool, 0));
  EXPECT(free_bytes() == before);
}

/// As a library does, it tries each file, and asks for each name until one is there.
void probes(char** words) {
  hipModule_t module;
  hipFunction_t function;
  while (hipModuleLoad(&module, *words++) != 0) continue;
  for (; hipModuleGetFunction(&function, module, *words) != 0; ++words) EXPECT(words[1] != nullptr);
  add<<<1, 4>>>(to_device(kZeros, 4), 1);
  exit(0);
}

void modules(const char* path) {
  static char image[1 << 20];
  EXPECT(fread(image, 1, sizeof image, fopen(path, "rb")) > 0);
  hipModule_t both[2];
  OK(hipModuleLoad(&both[0], path));
  OK(hipModuleLoadData(&both[1], image));
  memset(image, 0, sizeof image);
  for (hipModule_t module : both) {
    hipFunction_t function;
    EXPECT(gives(hipModuleGetFunction(&function, module, "subtract"), "hipErrorNotFound"));
    OK(hipModuleGetFunction(&function, module, "add"));
    struct {
      void* data;
      int amount = 3;
    } arguments;
    size_t size = 0;
    OK(hipModuleGetGlobal(&arguments.data, &size, module, "counter"));
    void* pointers[] = {&arguments.data, &arguments.amount};
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, pointers, nullptr));
    size = sizeof arguments;
    void* extra[] = {reinterpret_cast<void*>(1), &arguments, reinterpret_cast<void*>(2), &size,
                     reinterpret_cast<void*>(3)};
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
    EXPECT(first_of(static_cast<int*>(arguments.data)) == 11);
    OK(hipModuleUnload(module));
    EXPECT(gives(hipModuleUnload(module), "hipErrorNotFound"));
  }
  EXPECT(gives(hipModuleLoadData(both, image), "hipErrorInvalidImage"));
  EXPECT(gives(hipModuleLoad(both, "no-such-file"), "hipErrorFileNotFound"));
}

void errors() {
  int* data = to_device(kZeros, 4);
  void* huge = nullptr;
  EXPECT(gives(hipMemcpy(data, kZeros, 20, hipMemcpyHostToDevice), "hipErrorInvalidValue"));
  EXPECT(
      gives(hipMemcpy(data, reinterpret_cast<void*>(0x1234), 4, hipMemcpyDefault), "hipErrorInvalidValue"));
  EXPECT(gives(hipMemcpy(data, kZeros, 4, static_cast<hipMemcpyKind>(7)), "hipErrorInvalidMemcpyDirection"));
  EXPECT(gives(hipMemcpy2D(data, 2, kZeros, 4, 4, 2, hipMemcpyHostToDevice), "hipErrorInvalidPitchValue"));
  EXPECT(gives(hipMalloc(&huge, size_t{1} << 60), "hipErrorOutOfMemory"));
  EXPECT(gives(hipSetDevice(1), "hipErrorInvalidDevice"));
  EXPECT(gives(hipIpcCloseMemHandle(data), "hipErrorNotSupported"));
  add<<<1, 2048>>>(data, 1);
  EXPECT(gives(hipGetLastError(), "hipErrorInvalidConfiguration"));
  OK(hipGetLastError());
  add<<<1, 1, 1 << 20>>>(data, 1);
  EXPECT(gives(hipGetLastError(), "hipErrorInvalidValue"));
  bounded<<<1, 128>>>();
  EXPECT(gives(hipGetLastError(), "hipErrorLaunchFailure"));
  EXPECT(gives(hipFree(data + 1), "hipErrorInvalidValue"));
  OK(hipFree(data));
  EXPECT(gives(hipFree(data), "hipErrorInvalidValue"));
  int version = 0;
  OK(hipRuntimeGetVersion(&version));
  EXPECT(gives(hipGetLastError(), version >= 70000000 ? "hipErrorInvalidValue" : "hipSuccess"));
  printf("release %d\n", version / 10000000);
}

void properties() {
  int lanes = 0, units = 0, light = 0, heavy = 0;
  OK(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 0));
  OK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&light, reinterpret_cast<const void*>(add), 256, 0));
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&heavy, reinterpret_cast<const void*>(add), 256, 30000));
  printf("%d lanes, %d units, %d and %d blocks\n", lanes, units, light, heavy);
}

void pointers() {
  const int values[] = {100, 200, 300};
  int* rows[] = {nullptr, to_device(values, 3)};
  int* sums = to_device(kZeros, 2);
  OK(hipMemcpyToSymbol(static_cast<const void*>(&counter), values, 4, 0, hipMemcpyHostToDevice));
  OK(hipMemcpyToSymbol(static_cast<const void*>(starts_as_zero), values + 1, 4, 36, hipMemcpyHostToDevice));
  const Chain chain = {1, to_device(rows, 2), -3};
  for (int count = 0; count < 3; ++count) follow<<<1, 1>>>(chain, 20, sums + 1);
  EXPECT(first_of(sums + 1) == 625);
}

void rounding() {
  float value = 1;
  float* on_device = to_device(&value, 1);
  fesetround(FE_DOWNWARD);
  third<<<1, 1>>>(on_device);
  to_host(&value, on_device);
  EXPECT(value == 0x1.555556p-2F && fegetround() == FE_DOWNWARD);
}

void launch_cost(int allocations) {
  constexpr int kLaunches = 20000;
  int* data = to_device(kZeros, 64);
  while (--allocations > 0) to_device<int>(nullptr, 64);
  add<<<1, 64>>>(data, 1);
  OK(hipDeviceSynchronize());
  const clock_t start = clock();
  for (int count = 0; count < kLaunches; ++count) add<<<1, 64>>>(data, 1);
  OK(hipDeviceSynchronize());
  printf("%.1f us of CPU time for each launch\n", 1e6 * (clock() - start) / CLOCKS_PER_SEC / kLaunches);
  EXPECT(first_of(data) == kLaunches + 1);
}

int main(int count, char** words) {
  const auto is = [&](const char* part) { return strcmp(words[1], part) == 0; };
  if (is("memory")) memory();
  if (is("many-allocations")) many_allocations();
  if (is("variables")) variables();
  if (is("streams")) streams();
  if (is("graphs")) graphs();
  if (is("probes")) probes(words + 2);
  if (is("modules")) modules(words[2]);
  if (is("errors")) errors();
  if (is("properties")) properties();
  if (is("pointers")) pointers();
  if (is("order")) order();
  if (is("rounding")) rounding();
  if (is("launch-cost")) launch_cost(atoi(words[3]));
  // These print what the launch and the wait give, and exit with the next argument.
  if (is("add")) add<<<1, 4>>>(to_device(kZeros, 4), 1);
  if (is("overrun")) add<<<1, 5>>>(to_device(kZeros, 4), 1);
  if (is("trap")) trap<<<1, 1>>>();
  if (is("spin")) spin<<<1, 1>>>(to_device(kZeros, 1));
  if (is("unmodelled")) unmodelled<<<1, 1>>>();
  if (is("race")) race<<<1, 128>>>(to_device(kZeros, 128));
  printf("launch %s, ", hipGetErrorName(hipGetLastError()));
  printf("wait %s\n", hipGetErrorName(hipDeviceSynchronize()));
  OK(hipDeviceReset());
  OK(hipDeviceSynchronize());
  if (is("abort")) abort();
  return count > 2 ? atoi(words[2]) : 0;
}
