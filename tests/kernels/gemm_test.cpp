// The bundled kernels against Eigen. GFXSIM_EXHAUSTIVE turns the samples into the whole cross product.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>

#include "tests/support/support.h"
#include "tests/support/targets.h"

namespace gfxsim::test {
namespace {

using enum isa::Feature;
using Words = std::vector<std::string>;

const bool kExhaustive = std::getenv("GFXSIM_EXHAUSTIVE") != nullptr;

const Words kUsualTypes = {"f64", "f32", "f16", "bf16", "i8"};
const Words kRealTransposes = {"NN", "NT", "TN", "TT"};
const Words kComplexTransposes = {"NN", "NT", "NC", "TN", "TT", "TC", "CN", "CT", "CC"};

struct Shape {
  int m, n, k;
};

/// The last has whole tiles and slabs, and one element more in each direction.
constexpr std::array<Shape, 4> kShapes = {{{1, 1, 1}, {17, 5, 0}, {37, 67, 43}, {257, 129, 257}}};

/// A kernel, and where it must pass. An empty `launch` leaves the choice to gfxsim.
struct Family {
  std::string launch;
  Words targets;
  Words types;
};

class Sampler {
 public:
  explicit Sampler(unsigned seed) : random_(seed) {}

  /// Every type on every target, each in one form.
  void each_pair(const Family& family) {
    for (const std::string& target : family.targets) {
      for (const std::string& type : family.types) check_forms(family.launch, target, type);
    }
  }

  /// Every target and every type at least once.
  void each_once(const Family& family) {
    if (kExhaustive) return each_pair(family);
    const std::size_t shift = below(family.types.size());
    for (std::size_t index = 0; index < std::max(family.targets.size(), family.types.size()); ++index) {
      check_forms(family.launch, family.targets[index % family.targets.size()],
                  family.types[(index + shift) % family.types.size()]);
    }
  }

  /// All shapes share one compiled kernel.
  void check(const std::string& launch, const std::string& target, const std::string& type,
             const std::string& trans, const std::string& order) {
    for (const Shape& shape : kShapes) {
      const std::string words = fmt::format(
          "{} --target {} --type {} --trans {} --order {} -m {} -n {} -k {} --seed {} {}", launch, target,
          type, trans, order, shape.m, shape.n, shape.k, below(1000), options(launch, type, shape));
      INFO("gfxsim check " << words);
      expect(gfxsim({"check"}, words), 0);
    }
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }
  static bool is_complex(const std::string& type) { return type.front() == 'c'; }

  void check_forms(const std::string& launch, const std::string& target, const std::string& type) {
    const Words& transposes = is_complex(type) ? kComplexTransposes : kRealTransposes;
    const std::size_t forms = transposes.size() * 2;
    const std::size_t chosen = below(forms);
    for (std::size_t form = 0; form < forms; ++form) {
      if (kExhaustive || form == chosen)
        check(launch, target, type, transposes[form / 2], form % 2 == 0 ? "row" : "col");
    }
  }

  std::string options(const std::string& launch, const std::string& type, Shape shape) {
    std::string words = fmt::format("--batch {}", 1 + below(shape.m > 100 ? 2 : 3));
    if (below(2) == 0) words += is_complex(type) ? " --alpha 2,-1" : " --alpha -2";
    if (below(2) == 0) words += is_complex(type) ? " --beta 0,3" : " --beta 3";
    // Rows of 4-bit and 6-bit elements start on words.
    const std::size_t unit = type.starts_with("mx") || type == "nvfp4" ? 16 : 1;
    const std::size_t longest = std::max({shape.m, shape.n, shape.k + 1});
    for (const char matrix : {'a', 'b', 'c', 'd'}) {
      if (below(2) == 0 || (matrix == 'b' && launch == "preshuffled")) continue;
      words += fmt::format(" --ld{} {}", matrix, (longest / unit + 1 + below(4)) * unit);
    }
    return words;
  }

  std::mt19937 random_;
};

}  // namespace

TEST_CASE("the usual types pass on every target") { Sampler(1).each_pair({"", every_target(), kUsualTypes}); }

TEST_CASE("the narrow types pass where the hardware has them") {
  Sampler sampler(2);
  sampler.each_pair({"", targets_with({xf32, fp8_fnuz}), {"xf32", "fp8_fnuz", "bf8_fnuz"}});
  sampler.each_pair({"", targets_with({fp8_ocp}), {"fp8", "bf8"}});
  sampler.each_pair({"", targets_with({mx}), {"mxfp8", "mxfp6", "mxfp4"}});
  sampler.each_once({"", targets_with({mx}), {"mxbf8", "mxbf6"}});
  sampler.each_pair({"", targets_with({nvfp4}), {"nvfp4"}});
}

TEST_CASE("narrow inputs give f32 results on request") {
  Sampler(3).each_once({"--out-type f32", targets_with({mx}), {"f16", "bf16", "fp8", "mxfp4"}});
}

TEST_CASE("complex types pass on every target") {
  Sampler sampler(4);
  sampler.each_pair({"", every_target(), {"c32", "c64"}});
  sampler.each_pair({"--set TDM=1", targets_with({tdm}), {"c32"}});
}

TEST_CASE("complex types take all nine transposes") {
  Sampler sampler(5);
  for (const std::string& trans : kComplexTransposes)
    sampler.check("--set TDM=1", "gfx1250", "c32", trans, "col");
}

TEST_CASE("the WMMA kernel runs in wave64") {
  Sampler sampler(6);
  sampler.each_once({"wmma --set WAVE=64", targets_with({wmma, wave64}), {"f16", "bf16", "i8"}});
  sampler.each_once({"wmma --set WAVE=64", targets_with({wmma, wave64, fp8}), {"fp8", "bf8"}});
}

TEST_CASE("the VALU kernel runs on targets that have matrix instructions") {
  Sampler sampler(7);
  for (const isa::Feature matrices : {mfma, wmma})
    sampler.each_once({"valu", targets_with({matrices}), kUsualTypes});
}

TEST_CASE("a sparse A passes") {
  Sampler sampler(8);
  sampler.each_once({"sparse", targets_with({sparse}), {"f16", "bf16", "i8"}});
  sampler.each_once({"sparse", targets_with({sparse, fp8_fnuz}), {"fp8_fnuz", "bf8_fnuz"}});
  sampler.each_once({"sparse", targets_with({sparse, fp8_ocp}), {"fp8", "bf8"}});
}

TEST_CASE("split-K, grouped, pre-shuffled and multi-D kernels pass") {
  Sampler sampler(9);
  const Words targets = kExhaustive ? every_target() : Words{"gfx906", "gfx942", "gfx1100", "gfx1250"};
  for (const char* launch : {"split_k", "grouped"}) sampler.each_once({launch, targets, kUsualTypes});
  // On gfx1250, LLVM 23 leaves out the wait states after a WMMA that ends this kernel's loop.
  sampler.each_once(
      {"preshuffled", kHasUsualLlvm ? targets : Words{"gfx906", "gfx942", "gfx1100"}, kUsualTypes});
  sampler.each_once({"multi_d", targets, {"f32", "f16", "bf16"}});
}

TEST_CASE("the assembly kernel passes") {
  Sampler sampler(10);
  sampler.each_pair({"double_buffered", targets_with({mfma}), {"f32"}});
  for (const std::string& trans : kRealTransposes) {
    for (const char* order : {"row", "col"}) sampler.check("double_buffered", "gfx942", "f32", trans, order);
  }
}

TEST_CASE("offsets past 32 bits reach the right elements") {
  for (const char* launch : {"mfma", "double_buffered"}) {
    INFO(std::string(launch));
    expect(gfxsim({"run", launch},
                  "--target gfx942 --type f32 -m 257 -n 130 -k 70 --beta 1 --lda 20000000 --ldb 70000000 "
                  "--ldc 20000000 --ldd 20000000"),
           0);
  }
}

TEST_CASE("the tile maps say what each workgroup owes") {
  for (const char* launch : {"mfma", "split_k", "grouped", "double_buffered"}) {
    INFO(std::string(launch));
    expect(gfxsim({"run", launch}, "--target gfx942 --type f32 -m 300 -n 400 -k 50 --batch 2 --workgroups 5"),
           0);
  }
}

}  // namespace gfxsim::test
