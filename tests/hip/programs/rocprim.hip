// rocPRIM's reduce, scan and sort, against the standard library's.
#include <algorithm>
#include <numeric>
#include <vector>

#include "harness.h"
#include "rocprim/device/device_radix_sort.hpp"
#include "rocprim/device/device_reduce.hpp"
#include "rocprim/device/device_scan.hpp"

/// An algorithm is called once for the size of its workspace, and once to work.
template <class Algorithm>
std::vector<int> result_of(Algorithm algorithm, size_t count) {
  size_t bytes = 0;
  int* output = to_device<int>(nullptr, count);
  OK(algorithm(nullptr, bytes, output));
  OK(algorithm(to_device<char>(nullptr, bytes), bytes, output));
  std::vector<int> result(count);
  to_host(result.data(), output, count);
  return result;
}

int main(int words, char** word) {
  const size_t count = words > 1 ? atoi(word[1]) : 100003;
  std::vector<int> values(count), sums(count);
  for (int& value : values) value = rand() % 2001 - 1000;
  int* input = to_device(values.data(), count);
  const auto reduce = [&](void* space, size_t& bytes, int* output) {
    return rocprim::reduce(space, bytes, input, output, count);
  };
  const auto scan = [&](void* space, size_t& bytes, int* output) {
    return rocprim::inclusive_scan(space, bytes, input, output, count);
  };
  const auto sort = [&](void* space, size_t& bytes, int* output) {
    return rocprim::radix_sort_keys(space, bytes, input, output, count);
  };
  std::partial_sum(values.begin(), values.end(), sums.begin());
  EXPECT(result_of(reduce, 1)[0] == sums.back());
  EXPECT(result_of(scan, count) == sums);
  std::sort(values.begin(), values.end());
  EXPECT(result_of(sort, count) == values);
}
