// Sparse times dense with the prebuilt rocSPARSE, against the host's product.
#include <rocsparse/rocsparse.h>

#include <vector>

#include "harness.h"

int main() {
  constexpr int kM = 150, kK = 120;
  std::vector<int> starts = {0}, columns;
  std::vector<float> values;
  for (int row = 0; row < kM; ++row) {
    for (int column = 0; column < kK; ++column) {
      if (rand() % 8 != 0) continue;
      columns.push_back(column);
      values.push_back(rand() % 9 - 4);
    }
    starts.push_back(columns.size());
  }
  rocsparse_handle handle;
  rocsparse_mat_descr description;
  OK(rocsparse_create_handle(&handle));
  OK(rocsparse_create_mat_descr(&description));
  const float alpha = 2, beta = -1;
  for (const int n : {3, 70}) {
    for (const bool transposed : {false, true}) {
      std::vector<float> b(kK * n), c(kM * n), d(kM * n);
      for (float& value : b) value = rand() % 7 - 3;
      for (float& value : c) value = rand() % 5;
      float* result = to_device(c.data(), c.size());
      OK(rocsparse_scsrmm(handle, rocsparse_operation_none,
                          transposed ? rocsparse_operation_transpose : rocsparse_operation_none, kM, n, kK,
                          values.size(), &alpha, description, to_device(values.data(), values.size()),
                          to_device(starts.data(), starts.size()), to_device(columns.data(), columns.size()),
                          to_device(b.data(), b.size()), transposed ? n : kK, &beta, result, kM));
      to_host(d.data(), result, d.size());
      for (int index = 0; index < kM * n; ++index) {
        const int row = index % kM, column = index / kM;
        float sum = 0;
        for (int at = starts[row]; at < starts[row + 1]; ++at)
          sum += values[at] * b[transposed ? columns[at] * n + column : column * kK + columns[at]];
        EXPECT(d[index] == alpha * sum + beta * c[index]);
      }
    }
  }
  OK(rocsparse_destroy_handle(handle));
}
