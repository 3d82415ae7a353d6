// What the kernels of ordinary.hip compute, written for the host.
#pragma once

#include <cstddef>

namespace gfxsim::native {

struct Arguments {
  const void* a;
  const void* b;
  void* out;
  std::size_t size;
  std::size_t rows;
};

void gemm(const Arguments& arguments);
void softmax(const Arguments& arguments);
void activation(const Arguments& arguments);
void gemv_4_bit(const Arguments& arguments);
void hash(const Arguments& arguments);
void attention(const Arguments& arguments);

}  // namespace gfxsim::native
