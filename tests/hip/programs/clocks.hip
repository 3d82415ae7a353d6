// Times a launch by each of std::chrono's clocks, as a benchmark does, and prints the microseconds.
#include <time.h>

#include "harness.h"

#ifndef __HIP_DEVICE_COMPILE__
#include <chrono>
#include <condition_variable>
#include <future>
#endif

__global__ void work(volatile float* data) {
  for (int step = 0; step < 300; ++step) data[blockIdx.x] = data[blockIdx.x] + 1;
}

#ifndef __HIP_DEVICE_COMPILE__
template <class Clock>
double time_launch(float* data) {
  const auto start = Clock::now();
  work<<<2048, 64>>>(data);
  OK(hipDeviceSynchronize());
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

double real_seconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

int main() {
  float* data = to_device<float>(nullptr, 2048);
  printf("%.3f ", time_launch<std::chrono::steady_clock>(data));
  printf("%.3f\n", time_launch<std::chrono::system_clock>(data));

  // The clocks are now behind the host's.
  const std::chrono::milliseconds pause(10);
  std::mutex mutex;
  std::unique_lock<std::mutex> lock(mutex);
  std::condition_variable condition;
  std::promise<void> promise;
  const double start = real_seconds();
  condition.wait_for(lock, pause);
  condition.wait_until(lock, std::chrono::system_clock::now() + pause);
  promise.get_future().wait_for(pause);
  EXPECT(real_seconds() - start >= 0.029);
}
#endif
