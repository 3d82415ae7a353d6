#include "tests/benchmark/ordinary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "sim/runtime/device.h"
#include "sim/support/scratch_folder.h"
#include "tests/benchmark/native_kernels.h"

namespace gfxsim {
namespace {

constexpr int kLaunches = 3;
constexpr f64 kOrdinaryGoal = 0.15;

struct OrdinaryCase {
  const char* kernel;
  void (*native)(const native::Arguments&);
  u32 size;
  u32 rows;
  std::array<u32, 3> words;  // of a, b and the result
  Dim3 grid;
  Dim3 block = {256, 1, 1};
  bool is_integer = false;
};

std::vector<OrdinaryCase> ordinary_cases(u32 lanes) {
  constexpr u32 kSquare = 768 * 768;
  constexpr u32 kMany = 1 << 24;
  return {
      {"naive_gemm", native::gemm, 768, 768, {kSquare, kSquare, kSquare}, {48, 48, 1}, {16, 16, 1}},
      {"tiled_gemm", native::gemm, 768, 768, {kSquare, kSquare, kSquare}, {48, 48, 1}, {16, 16, 1}},
      {"softmax", native::softmax, 1024, 8192, {kMany / 2, 1, kMany / 2}, {8192, 1, 1}},
      {"activation", native::activation, kMany, 1, {kMany, kMany, kMany}, {kMany / 256, 1, 1}},
      {"gemv_4_bit", native::gemv_4_bit, 4096, 32768, {kMany, 4096 + kMany / 4, 32768}, {128 * lanes, 1, 1}},
      {"hash", native::hash, kMany, 1, {kMany, 1, kMany}, {kMany / 256, 1, 1}, {256, 1, 1}, true},
      {"attention", native::attention, 2048, 4096, {4096 * 32, 4096 * 32, 4096 * 32}, {16, 1, 1}}};
}

std::span<f32> floats_of(const Allocation& allocation) {
  return {reinterpret_cast<f32*>(allocation.bytes().data()), allocation.bytes().size() / 4};
}

/// The two sides add in different orders.
bool agree(std::span<const f32> results, std::span<const f32> expected, bool is_integer) {
  if (is_integer) return std::memcmp(results.data(), expected.data(), results.size_bytes()) == 0;
  const f32 tolerance = 1e-4F * std::ranges::max(expected);
  return std::ranges::equal(results, expected, [=](f32 a, f32 b) { return std::fabs(a - b) <= tolerance; });
}

/// The best of each.
struct Seconds {
  f64 native = HUGE_VAL;
  f64 cold = HUGE_VAL;    // of a first launch, with nothing in the cache
  f64 cached = HUGE_VAL;  // of a first launch, after another process
  f64 later = HUGE_VAL;
  bool is_right = false;
};

Seconds measure_ordinary(const OrdinaryCase& each, const LoadedKernel& kernel,
                         const std::function<f64()>& now) {
  runtime::Device device({.threads = 1});
  std::array<Allocation*, 4> buffers{};
  std::minstd_rand random(1);
  for (u32 index = 0; index < buffers.size(); ++index) {
    buffers[index] = &device.memory().allocate("a buffer", u64{each.words[std::min(index, 2U)]} * 4);
    for (f32& value : floats_of(*buffers[index])) value = static_cast<f32>(random()) * 0x1p-30F - 1;
  }
  const auto [a, b, out, expected] = buffers;
  const std::array<u64, 4> arguments = {a->address(), b->address(), out->address(), each.size};
  const auto bytes = std::as_bytes(std::span(arguments)).first(28);
  const auto time = [&](f64& best, const auto& action) {
    const f64 start = now();
    action();
    best = std::min(best, now() - start);
  };
  Seconds seconds;
  runtime::Function function;
  const auto launch = [&] {
    device.run(
        {function, {.grid = each.grid, .block = each.block, .arguments = {bytes.begin(), bytes.end()}}});
  };
  const ScratchFolder cache;
  setenv("GFXSIM_CACHE", cache.path().c_str(), 1);
  for (f64* first : {&seconds.cold, &seconds.cached}) {
    function = {};
    function = std::make_shared<runtime::Module>(device.memory(), kernel.object)->function(kernel);
    time(*first, launch);
  }
  for (int left = kLaunches; left > 0; --left) {
    time(seconds.native, [&] {
      each.native({a->bytes().data(), b->bytes().data(), expected->bytes().data(), each.size, each.rows});
    });
    std::ranges::fill(floats_of(*out), 0);
    time(seconds.later, launch);
  }
  seconds.is_right = agree(floats_of(*out), floats_of(*expected), each.is_integer);
  return seconds;
}

}  // namespace

bool measure_ordinary_kernels(const std::function<bool(const std::string&)>& is_picked,
                              const std::function<f64()>& now) {
  const std::string own_cache = cache_folder().value_or("");
  bool passed = true;
  std::array<f64, 3> logarithms{};
  u32 count = 0;
  for (const char* target : {"gfx1100", "gfx942"}) {
    for (const OrdinaryCase& each : ordinary_cases(isa::find_target(target)->default_lanes())) {
      const std::string name = fmt::format("ordinary {} {}", each.kernel, target);
      if (!is_picked(name)) continue;
      if (count++ == 0) {
        fmt::print("{:<32} {:>9} {:>20} {:>15} {:>15}\n", "milliseconds, and ratios", "native", "cold",
                   "cached", "later");
      }
      const fs::path source = bundled_folder() / "../tests/benchmark/ordinary.hip";
      const Seconds seconds =
          measure_ordinary(each, choose_kernel(load_kernels(source, TargetId{target}), each.kernel), now);
      setenv("GFXSIM_CACHE", own_cache.c_str(), 1);
      fmt::print("{:<32} {:>9.1f}     ", name, seconds.native * 1e3);
      for (u32 index = 0; const f64 simulated : {seconds.cold, seconds.cached, seconds.later}) {
        fmt::print(" {:>8.1f} {:>6.3f}", simulated * 1e3, seconds.native / simulated);
        logarithms[index++] += std::log(seconds.native / simulated);
      }
      fmt::print("{}\n", seconds.is_right ? "" : "  WRONG");
      std::fflush(stdout);
      passed &= seconds.is_right;
    }
  }
  if (count == 0) return true;
  fmt::print("{:<47}", fmt::format("geometric mean; the goal is {}", kOrdinaryGoal));
  for (const f64 sum : logarithms) fmt::print(" {:>15.3f}", std::exp(sum / count));
  fmt::print("\n");
  return passed;
}

}  // namespace gfxsim
