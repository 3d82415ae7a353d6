// What Tensile calls a solution: a kernel's types, its tile, its parameters, and the problems that it takes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/code/loader.h"
#include "sim/support/errors.h"

namespace gfxsim::tensile {

/// The kernel is of a kind that gfxsim cannot call, or the request does not suit it.
struct Refused : FormattedError {
  using FormattedError::FormattedError;
};

/// The first four are in the order of Tensile's indexes.
enum class Size : u8 { m, n, batch, k, lda, ldb, ldc, ldd };

struct Condition {
  enum class Relation : u8 { multiple_of, at_least, at_most };

  Size size;
  Relation relation;
  i64 value;
  std::string reason;
  /// The code does not count on it, or shows a known fault without it. The library only chooses by it.
  bool only_chooses = false;
};

enum class Accumulation : u8 { single_buffer, multiple_buffer, single_kernel };

/// What TensileLite does between the sums and D.
struct Fusion {
  /// Empty if there is no bias.
  std::vector<std::string> bias_types;
  /// In a backward kernel, the bias is an output: the sums of 'A', 'B' or 'D'. Otherwise this is 0.
  char bias_gradient = 0;
  /// The bias and the vector of alphas have a value for each column, and not for each row.
  bool by_column = false;
  bool has_vector_scales = false;
  /// The type of E, which a forward kernel writes and a backward one reads.
  std::string auxiliary;
  bool is_backward = false;
  /// In lower case. The kernel has a choice if it takes `activationType`.
  std::vector<std::string> activations = {"none"};
};

struct Solution {
  // By our names.
  std::string a;
  std::string b;
  std::string d;
  std::string compute;
  std::string trans;
  /// An element of A or B is four i8 that follow each other along k.
  bool packs_inputs = false;
  bool takes_pointer_arrays = false;
  bool rounds_stochastically = false;
  Fusion fusion;

  std::array<i64, 2> tile{};
  i64 depth = 0;
  i64 threads = 0;
  bool is_lite = false;
  /// Of the words in which TensileLite packs its parameters.
  i64 arguments_version = 2;
  /// Releases after ROCm 7.2 number their activations anew, and have a flat grid on every target.
  bool is_after_rocm7_2 = false;
  /// From ROCm 6 on, Tensile passes no size of C. A hand-written kernel's metadata may still list it.
  bool lacks_size_of_c = false;
  /// Tensile's library sends the sums through a workspace even if they are not split.
  bool always_accumulates = false;
  /// A kernel that adds up its own parts takes the workspace's strides for C and D, unless this is known.
  std::optional<i64> counters_per_tile;

  /// Those that are known, under Tensile's names.
  std::map<std::string, i64> parameters;
  /// Besides those that parameters imply.
  std::vector<Condition> conditions;
  i64 least_k_per_split = 0;
  /// The default of GlobalSplitU.
  i64 usual_splits = 1;
  std::optional<f64> fixed_alpha;
  std::optional<f64> fixed_beta;
  bool is_in_place = false;
  /// C's strides, where the code has them built in.
  std::map<i64, i64> strides_of_c;
  std::vector<std::string> unknown_conditions;

  /// The parameter, or else the default that Tensile gives it.
  i64 operator[](const std::string& name) const;
  i64 input_bytes() const;
};

/// It was written by hand, so its name says little.
bool is_custom(const Kernel& kernel);
bool is_stream_k(const Kernel& kernel);
/// Its workgroups go from tile to tile.
bool is_persistent(const Kernel& kernel);

/// A type as Tensile's names and files spell it, such as "F8" or "Float8". Throws `Refused`.
std::string element_named(std::string_view name, const isa::Target& target);
/// Sets A and B from how they are stored and how they are multiplied.
void set_inputs(Solution& solution, std::string_view a, std::string_view b, std::string_view multiplied,
                const isa::Target& target);
/// From "Ailk_BjlkC" or the like. Nothing if it is not a batch of matrix products.
std::optional<std::string> transposes_in(std::string_view indexes);

}  // namespace gfxsim::tensile
