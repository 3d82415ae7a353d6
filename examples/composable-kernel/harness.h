// What the three programs share: matrices on the host and the device, a launch, and a comparison with the
// CPU.
#pragma once

#include <hip/hip_runtime.h>

#include <ck/ck.hpp>
#include <ck/stream_config.hpp>
#include <ck/tensor_operation/gpu/device/gemm_specialization.hpp>
#include <ck/tensor_operation/gpu/device/tensor_layout.hpp>
#include <ck/tensor_operation/gpu/element/element_wise_operation.hpp>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

using Row = ck::tensor_layout::gemm::RowMajor;
using Column = ck::tensor_layout::gemm::ColumnMajor;
using PassThrough = ck::tensor_operation::element_wise::PassThrough;
using ck::Sequence;
using ck::tensor_operation::device::GemmSpecialization;

struct Problem {
  int m;
  int n;
  int k;
  int splits;  // of k, whose sums are added with atomics
};

inline void require(hipError_t status) {
  if (status == hipSuccess) return;
  std::fprintf(stderr, "%s\n", hipGetErrorString(status));
  std::exit(2);
}

/// Whole numbers from -3 to 3. Every sum is then exact, so the results must be equal.
template <class T>
std::vector<T> random_values(int count) {
  static std::minstd_rand generator;
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(static_cast<int>(generator() % 7) - 3);
  return values;
}

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<T>& values) : count_(values.size()) {
    require(hipMalloc(&data_, count_ * sizeof(T)));
    require(hipMemcpy(data_, values.data(), count_ * sizeof(T), hipMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { require(hipFree(data_)); }

  T* data() const { return data_; }
  std::vector<T> read() const {
    std::vector<T> values(count_);
    require(hipMemcpy(values.data(), data_, count_ * sizeof(T), hipMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
  std::size_t count_;
};

template <class Gemm>
void launch(const typename Gemm::Argument& argument) {
  if (!Gemm::IsSupportedArgument(argument)) {
    std::fprintf(stderr, "Composable Kernel refuses the problem\n");
    std::exit(2);
  }
  Gemm::MakeInvoker().Run(argument, StreamConfig{});
}

/// A is row-major and B column-major. `finish(sum, row, column)` gives the element that is expected.
template <class In, class Out, class Finish>
bool agrees(const Problem& problem, const std::vector<In>& a, const std::vector<In>& b,
            const std::vector<Out>& result, Finish finish) {
  const auto [m, n, k, splits] = problem;
  const std::vector<int> whole_a(a.begin(), a.end());
  const std::vector<int> whole_b(b.begin(), b.end());
  int wrong = 0;
  for (int row = 0; row < m; ++row) {
    for (int column = 0; column < n; ++column) {
      int sum = 0;
      for (int i = 0; i < k; ++i) sum += whole_a[row * k + i] * whole_b[column * k + i];
      wrong += result[row * n + column] != static_cast<Out>(finish(sum, row, column));
    }
  }
  std::printf("m=%d n=%d k=%d splits=%d: %d of %d elements are wrong\n", m, n, k, splits, wrong, m * n);
  return wrong == 0;
}
