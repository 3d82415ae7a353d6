// Each loop is in the order that lets the compiler vectorise it.
#include "tests/benchmark/native_kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "isa_models/host_vectors.h"

namespace gfxsim::native {
namespace {

using std::size_t;

template <class A, class B, class Out>
struct Typed {
  explicit Typed(const Arguments& given)
      : a(static_cast<const A*>(given.a)),
        b(static_cast<const B*>(given.b)),
        out(static_cast<Out*>(given.out)),
        size(given.size) {}

  const A* a;
  const B* b;
  Out* out;
  size_t size;
};

using Floats = Typed<float, float, float>;
using Floats8 = isa::Vector<float, 8>;
using Integers8 = isa::Vector<int, 8>;

/// So many work-items advance side by side, where each is one long chain.
constexpr size_t kTogether = 64;
template <class T>
using Together = std::array<T, kTogether>;

void softmax_row(const float* from, float* to, size_t size) {
  float most = from[0];
  for (size_t at = 0; at < size; ++at) most = std::fmax(most, from[at]);
  float sum = 0;
  for (size_t at = 0; at < size; ++at) {
    to[at] = std::exp(from[at] - most);
    sum += to[at];
  }
  for (size_t at = 0; at < size; ++at) to[at] /= sum;
}

}  // namespace

void gemm(const Arguments& arguments) {
  const auto [a, b, out, size] = Floats(arguments);
  std::fill_n(out, size * size, 0);
  for (size_t row = 0; row < size; ++row) {
    for (size_t k = 0; k < size; ++k) {
      const float factor = a[row * size + k];
      for (size_t column = 0; column < size; ++column)
        out[row * size + column] += factor * b[k * size + column];
    }
  }
}

void softmax(const Arguments& arguments) {
  const auto [a, b, out, size] = Floats(arguments);
  for (size_t row = 0; row < arguments.rows; ++row) softmax_row(a + row * size, out + row * size, size);
}

void activation(const Arguments& arguments) {
  const auto [a, b, out, size] = Floats(arguments);
  for (size_t at = 0; at < size; ++at) out[at] = a[at] / (1 + std::exp(-a[at])) * b[at];
}

void gemv_4_bit(const Arguments& arguments) {
  const auto [a, b, out, size] = Typed<unsigned, float, float>(arguments);
  for (size_t row = 0; row < arguments.rows; ++row) {
    const float* scales = b + size + row * (size / 32);
    std::array<Floats8, 4> sums{};
    for (size_t first = 0; first < size / 8; first += 4) {
      for (size_t word = 0; word < 4; ++word) {
        const auto weights = static_cast<int>(a[row * (size / 8) + first + word]);
        const Integers8 levels = (weights >> Integers8{0, 4, 8, 12, 16, 20, 24, 28} & 15) - 8;
        sums[word] += __builtin_convertvector(levels, Floats8) * isa::load<Floats8>(b + (first + word) * 8) *
                      scales[first / 4];
      }
    }
    out[row] = 0;
    for (int index = 0; index < 8; ++index) out[row] += (sums[0] + sums[1] + sums[2] + sums[3])[index];
  }
}

void hash(const Arguments& arguments) {
  const auto [a, b, out, size] = Typed<unsigned, unsigned, unsigned>(arguments);
  for (size_t first = 0; first < size; first += kTogether) {
    Together<unsigned> states;
    Together<unsigned> keys;
    for (size_t at = 0; at < kTogether; ++at) {
      states[at] = static_cast<unsigned>(first + at);
      keys[at] = a[first + at];
    }
    for (int round = 0; round < 16; ++round) {
      for (size_t at = 0; at < kTogether; ++at) {
        keys[at] = std::rotl(keys[at] * 0xcc9e2d51, 15) * 0x1b873593;
        states[at] = std::rotl(states[at] ^ keys[at], 13) * 5 + 0xe6546b64;
        keys[at] ^= states[at] >> 16;
      }
    }
    std::ranges::copy(states, out + first);
  }
}

void attention(const Arguments& arguments) {
  constexpr size_t kDepth = 32;
  const auto [a, b, out, size] = Floats(arguments);
  for (size_t first = 0; first < arguments.rows; first += kTogether) {
    std::array<Together<float>, kDepth> queries;
    std::array<Together<float>, kDepth> sums{};
    Together<float> most;
    Together<float> total{};
    most.fill(-1e30F);
    for (size_t at = 0; at < kDepth * kTogether; ++at)
      queries[at % kDepth][at / kDepth] = a[first * kDepth + at];
    for (size_t key = 0; key < size; ++key) {
      for (size_t row = 0; row < kTogether; ++row) {
        float score = 0;
#pragma GCC unroll 32
        for (size_t at = 0; at < kDepth; ++at) score += queries[at][row] * b[key * kDepth + at];
        const float next = std::fmax(most[row], score);
        const float fading = std::exp(most[row] - next);
        const float weight = std::exp(score - next);
        total[row] = total[row] * fading + weight;
#pragma GCC unroll 32
        for (size_t at = 0; at < kDepth; ++at)
          sums[at][row] = sums[at][row] * fading + weight * b[(size + key) * kDepth + at];
        most[row] = next;
      }
    }
    for (size_t at = 0; at < kDepth * kTogether; ++at)
      out[first * kDepth + at] = sums[at % kDepth][at / kDepth] / total[at / kDepth];
  }
}

}  // namespace gfxsim::native
