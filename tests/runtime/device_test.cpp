// The runtime's queues, events and hangs, with no front end.
#include "sim/runtime/device.h"

#include <future>

#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

using namespace runtime;

constexpr const char* kQueueKernels = R"(
extern "C" __global__ void append(int* words, int digit) { words[0] = 10 * words[0] + digit; }
extern "C" __global__ void await(int* words, int value) {
  while (__hip_atomic_load(words, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) != value) {}
  words[1] = value;
}
)";

/// A device with those kernels, and two words for them to work on.
class Bench {
 public:
  explicit Bench(const DeviceOptions& options = {}) : device(options) {}

  Launch launch(const std::string& name, int value) {
    static const Folder folder;
    static const auto kernels =
        load_kernels(folder.write("queues.hip", kQueueKernels), parse_modelled_target("gfx942"));
    const LoadedKernel kernel = choose_kernel(kernels, name);
    const struct [[gnu::packed]] {
      u64 words;
      int value;
    } arguments{words_.address(), value};
    const auto bytes = std::as_bytes(std::span(&arguments, 1));
    return {.function = std::make_shared<Module>(device.memory(), kernel.object)->function(kernel),
            .request = {.arguments = {bytes.begin(), bytes.end()}},
            .on_end = [this](const LaunchResult& result) {
              hangs += result.stop && result.stop->kind == KernelStop::Kind::hang;
            }};
  }

  std::atomic_ref<int> word(int index) const {
    return std::atomic_ref(reinterpret_cast<int*>(words_.bytes().data())[index]);
  }

  std::atomic<int> hangs = 0;
  Device device;
  std::shared_ptr<Queue> first = device.make_queue();
  std::shared_ptr<Queue> second = device.make_queue();

 private:
  Allocation& words_ = device.memory().allocate("words", 8);
};

TEST_CASE("commands run in the order of their submission, whatever their queues") {
  for (const bool is_asynchronous : {false, true}) {
    Bench bench({.is_asynchronous = is_asynchronous});
    Event last;
    for (const int digit : {1, 2, 3, 4})
      last = bench.device.submit(digit % 2 == 0 ? bench.first : bench.second, bench.launch("append", digit));
    bench.device.wait(last);
    CHECK(bench.word(0) == 1234);
  }
}

TEST_CASE("a kernel can wait for a later one on another queue, and holds back what follows it") {
  Bench bench;
  const Event awaited = bench.device.submit(bench.first, bench.launch("await", 5));
  const Event after =
      bench.device.submit(bench.device.make_queue(), bench.launch("append", 7), {&awaited, 1});
  bench.device.submit(bench.second, bench.launch("append", 5));
  bench.device.wait(after);
  CHECK(bench.word(0) == 57);
  CHECK(bench.word(1) == 5);
  CHECK(bench.hangs == 0);
}

TEST_CASE("a kernel that waits for a later one on its own queue hangs") {
  Bench bench;
  bench.device.submit(bench.first, bench.launch("await", 5));
  bench.device.wait(bench.device.submit(bench.first, bench.launch("append", 5)));
  CHECK(bench.hangs == 1);
  CHECK(bench.word(1) == 0);
}

TEST_CASE("a kernel can wait for the host, and ends with nobody waiting for it") {
  Bench bench({.is_asynchronous = true});
  const Event awaited = bench.device.submit(bench.first, bench.launch("await", 9));
  CHECK_FALSE(bench.device.query(awaited));
  bench.word(0) = 9;
  while (!bench.device.query(awaited)) std::this_thread::yield();
  CHECK(bench.word(1) == 9);
  CHECK(bench.hangs == 0);
}

TEST_CASE("a host call holds its own queue, and may wait for another") {
  Bench bench({.is_asynchronous = true});
  std::promise<void> appended;
  bench.device.submit(bench.first, HostCall{[&] { appended.get_future().wait(); }});
  const Event last = bench.device.submit(bench.first, bench.launch("append", 2));
  bench.device.submit(bench.second, bench.launch("append", 1));
  bench.device.submit(bench.second, Marker{[&] { appended.set_value(); }});
  bench.device.wait(last);
  CHECK(bench.word(0) == 12);
}

TEST_CASE("a launch that is only timed changes no memory") {
  Bench bench;
  const TimingOptions timing{timing::load_device("mi300x"), {}, timing::Conditions{}};
  Launch launch = bench.launch("append", 3);
  launch.options = {.executes = false, .timing = &timing};
  CHECK(bench.device.run(launch).prediction->estimate.us > 0);
  CHECK(bench.word(0) == 0);
}

}  // namespace
}  // namespace gfxsim::test
