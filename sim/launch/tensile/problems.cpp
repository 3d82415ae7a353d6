#include "sim/launch/tensile/problems.h"

#include <algorithm>
#include <numeric>

#include "sim/launch/tensile/conditions.h"
#include "sim/support/lists.h"

namespace gfxsim::tensile {
namespace {

/// For a size whose multiple had to be assumed.
constexpr i64 kSafeMultiple = 64;
constexpr i64 kLargestRange = i64{1} << 32;
/// A problem that conditions make larger than this keeps to few tiles.
constexpr f64 kMostProducts = 0x1p24;

/// The values that one size may have.
struct Range {
  i64 least = 1;
  i64 most = kLargestRange;
  i64 multiple = 1;

  /// An awkward one is no multiple of more than it must be.
  i64 nearest(i64 wished, bool is_awkward) const {
    i64 count = divide_up(std::max(std::min(wished, most), least), multiple);
    if (is_awkward && multiple > 1) count |= 1;
    return std::max<i64>(std::min(count, most / multiple), 1) * multiple;
  }
};

Range range_of(const Call& call, Size size) {
  Range range;
  for (const Condition& each : conditions_of(call)) {
    if (each.size != size) continue;
    using enum Condition::Relation;
    if (each.relation == at_least) range.least = std::max(range.least, each.value);
    if (each.relation == at_most) range.most = std::min(range.most, each.value);
    if (each.relation == multiple_of)
      range.multiple =
          std::min(std::lcm(range.multiple, std::min(each.value, kLargestRange / 4)), kLargestRange / 4);
  }
  const char* parameter = size == Size::m ? "Free0" : size == Size::n ? "Free1" : "Summation";
  const bool is_assumed = std::ranges::any_of(call.assumed, [&](const std::string& option) {
    return option.starts_with(std::string("--set Assert") + parameter);
  });
  if (is_assumed && size != Size::batch && size < Size::lda)
    range.multiple = std::lcm(range.multiple,
                              size == Size::k ? std::max(kSafeMultiple, call.solution.depth) : kSafeMultiple);
  return range;
}

/// What a problem would be if nothing were required of it.
struct Wish {
  i64 m = 0;
  i64 n = 0;
  i64 k = 0;
  i64 batch = 1;
  bool is_padded = false;
  bool has_alpha = false;
  bool has_beta = false;
  std::map<std::string, std::string> settings;
};

void choose_sizes(const Call& call, const Wish& wish, bool is_awkward, Request& request) {
  const auto nearest = [&](Size size, i64 wished) {
    return range_of(call, size).nearest(wished, is_awkward);
  };
  // A sum that must be long keeps its tail.
  const i64 least_k = range_of(call, Size::k).least;
  request.k = nearest(Size::k, wish.is_padded && wish.k < least_k ? least_k + wish.k : wish.k);
  request.m = nearest(Size::m, wish.m);
  request.n = nearest(Size::n, wish.n);
  if (const i64 batch = nearest(Size::batch, wish.batch); !request.batch && batch != 1) request.batch = batch;
  const f64 products = static_cast<f64>(request.m) * static_cast<f64>(request.n) *
                       static_cast<f64>(request.k) * static_cast<f64>(request.batch.value_or(1));
  if (products <= kMostProducts || (request.k == wish.k && request.batch.value_or(1) <= wish.batch)) return;
  const i64 edge = is_awkward ? 5 : 0;
  request.m = nearest(Size::m, std::min(wish.m, call.solution.tile[0] + edge));
  request.n = nearest(Size::n, std::min(wish.n, call.solution.tile[1] + edge));
}

/// Each padded matrix gets another leading dimension.
void choose_leading(const Call& call, bool is_padded, Request& request) {
  for (const Size size : {Size::lda, Size::ldb, Size::ldc, Size::ldd}) {
    const i64 place = static_cast<i64>(size) - static_cast<i64>(Size::lda);
    const char matrix = "abcd"[place];
    const bool is_fixed =
        call.is_tiled(matrix) ||
        (matrix == 'c' && (call.solution.is_in_place || call.solution.strides_of_c.contains(1))) ||
        (size >= Size::ldc && call.needs_packed_output());
    const i64 packed = call.column_length(matrix);
    const i64 leading = range_of(call, size).nearest(packed + (is_padded ? 3 + 2 * place : 0), false);
    if (!is_fixed && leading > packed) request.leading[matrix] = leading;
  }
}

void fix_scalars(const Solution& solution, Request& request) {
  if (solution.fixed_alpha && !request.given_alpha) request.alpha = *solution.fixed_alpha;
  if (solution.fixed_beta && !request.given_beta) request.beta = *solution.fixed_beta;
}

Request problem_like(const Call& usual, const Wish& wish) {
  Request request = usual.request;
  request.default_size = false;
  request.max_instructions.reset();
  request.leading.clear();
  for (const auto& [name, value] : wish.settings) {
    if (!usual.is_set(name) && !(name == "Activation" && usual.is_set("Relu")))
      request.settings[name] = value;
  }
  // It sees the request change, though its grid does not follow.
  const Call call(usual.loaded, usual.solution, request);
  choose_sizes(call, wish, true, request);
  choose_leading(Call(usual.loaded, usual.solution, request), wish.is_padded, request);
  const ref::Element& type = ref::element(call.solution.compute);
  const auto scalar = [&](f64 whole, std::complex<f64> fraction) -> std::complex<f64> {
    const bool is_whole = type.is_integer() || ref::element(call.solution.d).is_integer();
    return is_whole ? whole : type.is_complex() ? fraction : fraction.real();
  };
  if (wish.has_alpha && !request.given_alpha && request.alpha == 1.0) request.alpha = scalar(2, {1.5, -0.5});
  if (wish.has_beta && !request.given_beta && request.beta == 0.0) request.beta = scalar(-3, {-0.75, 0.25});
  fix_scalars(call.solution, request);
  return request;
}

/// Less than most tiles; a whole tile with edges, and several iterations; a batch with a short sum.
std::vector<Wish> wishes_for_edges(const Solution& solution) {
  return {{37, 83, 53},
          {std::max<i64>(solution.tile[0], 64) + 35, std::max<i64>(solution.tile[1], 32) + 13,
           std::max<i64>(3 * solution.depth, 160) + 11, 1, true, true, true},
          {71, 301, 19, 2, true, true}};
}

/// TensileLite has code for each activation and type of bias, and both for split sums and for whole ones.
void vary_fusion(const Call& call, std::vector<Wish>& wishes) {
  const Fusion& fusion = call.solution.fusion;
  const bool can_split = !is_stream_k(*call.loaded.kernel) && !is_custom(*call.loaded.kernel);
  for (std::size_t place = 1; place < fusion.activations.size(); ++place)
    wishes.push_back(
        {21, 19, 5, 1, false, false, place % 2 == 0, {{"Activation", fusion.activations[place]}}});
  for (std::size_t place = 0; place < wishes.size(); ++place) {
    if (can_split && call.solution["GlobalSplitU"] != 1) wishes[place].settings["GlobalSplitU"] = "1";
    const std::size_t type = (place + 1) % std::max<std::size_t>(fusion.bias_types.size(), 1);
    if (type != 0 && call.takes("biasType")) wishes[place].settings["BiasType"] = fusion.bias_types[type];
  }
  if (!can_split || fusion.bias_gradient != 0 || call.accumulation() == Accumulation::single_buffer) return;
  Wish& split = wishes.emplace_back(
      Wish{call.solution.tile[0] + 5, 23, 3 * call.solution.depth + 11, 2, true, true, true});
  if (call.solution["GlobalSplitU"] <= 1) split.settings["GlobalSplitU"] = "3";
}

}  // namespace

Request first_problem(const Call& call) {
  Request request = call.request;
  choose_sizes(call, {request.m, request.n, request.k, request.batch.value_or(1)}, false, request);
  choose_leading(Call(call.loaded, call.solution, request), false, request);
  fix_scalars(call.solution, request);
  return request;
}

std::vector<Request> further_problems(const Call& call) {
  std::vector<Wish> wishes = wishes_for_edges(call.solution);
  if (call.solution.is_lite) vary_fusion(call, wishes);
  // With a workgroup for each tile, none would go on to another.
  if (is_persistent(*call.loaded.kernel)) {
    for (Wish& wish : wishes) wish.settings["PersistentWorkgroups"] = "3";
  }
  return transformed(wishes, [&](const Wish& wish) { return problem_like(call, wish); });
}

}  // namespace gfxsim::tensile
