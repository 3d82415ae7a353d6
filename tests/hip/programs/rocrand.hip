// The prebuilt rocRAND: Philox against its published first block, and each generator's distributions.
#include <math.h>
#include <rocrand/rocrand.h>

#include "harness.h"

constexpr int kCount = 1 << 14;

void expect_moments(const float* on_device, double mean, double variance) {
  static float values[kCount];
  to_host(values, on_device, kCount);
  double sum = 0, squares = 0;
  for (const float value : values) {
    sum += value;
    squares += (value - mean) * (value - mean);
  }
  EXPECT(fabs(sum / kCount - mean) < 5 * sqrt(variance / kCount));
  EXPECT(fabs(squares / kCount / variance - 1) < 0.06);
}

int main() {
  float* values = to_device<float>(nullptr, kCount);
  rocrand_generator generator;
  OK(rocrand_create_generator(&generator, ROCRAND_RNG_PSEUDO_PHILOX4_32_10));
  OK(rocrand_set_seed(generator, 0));
  OK(rocrand_generate(generator, reinterpret_cast<unsigned*>(values), kCount));
  unsigned block[4];
  to_host(block, reinterpret_cast<unsigned*>(values), 4);
  OK(rocrand_destroy_generator(generator));
  // Random123's known answer for a key and a counter of zeros.
  EXPECT(block[0] == 0x6627e8d5 && block[1] == 0xe169c58d && block[2] == 0xbc57ac4c &&
         block[3] == 0x9b00dbd8);
  for (const rocrand_rng_type type :
       {ROCRAND_RNG_PSEUDO_PHILOX4_32_10, ROCRAND_RNG_PSEUDO_MTGP32, ROCRAND_RNG_QUASI_SOBOL32}) {
    OK(rocrand_create_generator(&generator, type));
    OK(rocrand_generate_uniform(generator, values, kCount));
    expect_moments(values, 0.5, 1.0 / 12);
    OK(rocrand_generate_normal(generator, values, kCount, 3, 2));
    expect_moments(values, 3, 4);
    OK(rocrand_destroy_generator(generator));
  }
}
