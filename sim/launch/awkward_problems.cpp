#include "sim/launch/awkward_problems.h"

#include <algorithm>

#include "sim/launch/arguments.h"
#include "sim/launch/variant.h"
#include "sim/support/errors.h"

namespace gfxsim {
namespace {

/// What a problem would be if nothing were required of it.
struct Wish {
  std::array<i64, 3> sizes;
  bool is_padded = false;
  bool has_alpha = false;
  bool has_beta = false;
  i64 batch = 1;
};

/// Less than a tile; several tiles with edges, and more rows than columns; more columns, and a short k.
constexpr auto kWishes = std::to_array<Wish>(
    {{{37, 83, 53}}, {{291, 141, 171}, true, true, true}, {{71, 301, 19}, true, true, false, 2}});

constexpr std::array<const char*, 3> kSizeNames = {"m", "n", "k"};
constexpr std::string_view kMatrices = "abcd";
constexpr i64 kMostAlignment = 1024;
/// For a size with a requirement whose modulus a convention had to assume.
constexpr i64 kSafeAlignment = 64;
/// A requirement of a least size is met by adding this.
constexpr i64 kLift = 256;

i64& size_in(Request& request, std::size_t axis) {
  return axis == 0 ? request.m : axis == 1 ? request.n : request.k;
}

/// The least odd multiple of `alignment` from `least` on, which is no multiple of a larger tile.
i64 odd_multiple(i64 least, i64 alignment) { return ((least + alignment - 1) / alignment | 1) * alignment; }

class AwkwardSearch {
 public:
  explicit AwkwardSearch(Setup& setup)
      : usual_(setup.request()),
        selection_(setup.selection()),
        form_(*selection_.gemm),
        gemm_(*setup.problem().gemm()),
        use_(scan_arguments(selection_)),
        requirements_(selection_.file.all("require")),
        scope_(selection_.scope) {
    // A size may also reach the kernel as a macro, or as the size of its workgroups.
    sizes_used_ = use_.names;
    for (const SelectedLaunch& launch : selection_.launches) {
      for (const Node& size : launch.file.at("block").items()) sizes_used_.merge(scope_.names_in(size));
    }
    for (const auto& [name, value] : selection_.file.merged("params")) {
      if (scope_.knows(name) && !usual_.settings.contains(name)) note_parameter(value);
    }
  }

  Request problem_like(const Wish& wish) {
    Request request = usual_;
    request.default_size = false;
    request.max_instructions.reset();
    choose_sizes(wish, request);
    if (wish.is_padded) pad(request);
    const auto change = [&](const auto& edit) {
      Request changed = request;
      edit(changed);
      if (allows(changed)) request = std::move(changed);
    };
    if (wish.has_alpha && !usual_.given_alpha && usual_.alpha == 1.0 && use_.scalar_types.contains("alpha"))
      request.alpha = scalar("alpha", 2, {1.5, -0.5});
    if (wish.has_beta && !usual_.given_beta && usual_.beta == 0.0 && use_.scalar_types.contains("beta"))
      change([&](Request& changed) { changed.beta = scalar("beta", -3, {-0.75, 0.25}); });
    if (wish.batch != 1 && !usual_.batch && use_.names.contains("batch"))
      change([&](Request& changed) { changed.batch = wish.batch; });
    return request;
  }

  /// Returns false if the launch does not allow it. D stands for C too.
  bool stretch(Request& request, char matrix, u64 bytes) {
    const i64 count = stored_shape(request, matrix).second;
    if (!can_pad(matrix) || count < 2) return false;
    const i64 elements = static_cast<i64>(bytes * 8 / element_of(matrix).bits);
    Request changed = request;
    // Its last quarter lies past the size.
    changed.leading[matrix] = odd_multiple(elements / std::max<i64>(count * 3 / 4, 1), kMostAlignment);
    if (matrix == 'd' && can_pad('c')) changed.leading['c'] = changed.leading['d'];
    if (changed.leading[matrix] > std::numeric_limits<i32>::max() || !allows(changed)) return false;
    request = std::move(changed);
    return true;
  }

  const ref::Element& element_of(char matrix) const {
    return *(matrix == 'a' ? form_.a : matrix == 'b' ? form_.b : form_.d).element;
  }

 private:
  void note_parameter(const Node& value) {
    try {
      sizes_used_.merge(scope_.names_in(value));
    } catch (const InputError&) {
      return;  // text for a macro uses no size
    }
  }

  std::complex<f64> scalar(const char* name, f64 whole, std::complex<f64> fraction) const {
    const ref::Element* passed = use_.scalar_types.at(name);
    const ref::Element& type = passed == nullptr ? *gemm_.compute : *passed;
    if (type.is_integer() || gemm_.d->type->is_integer()) return whole;
    return type.is_complex() ? fraction : fraction.real();
  }

  /// The length of a stored row or column of the matrix, and how many it has.
  std::pair<i64, i64> stored_shape(const Request& request, char matrix) const {
    const i64 rows = matrix == 'b' ? request.k : request.m;
    const i64 columns = matrix == 'a' ? request.k : request.n;
    const char trans = matrix == 'a' ? form_.trans[0] : matrix == 'b' ? form_.trans[1] : 'N';
    return form_.row_major == (trans == 'N') ? std::pair(columns, rows) : std::pair(rows, columns);
  }

  bool can_pad(char matrix) const {
    return use_.names.contains(std::string("ld") + matrix) &&
           !selection_.file.gemm(std::string("layout_") + matrix);
  }

  bool allows(const Request& request) {
    for (const auto& [name, value] : Scope::Locals{{"m", request.m},
                                                   {"n", request.n},
                                                   {"k", request.k},
                                                   {"batch", request.batch.value_or(1)},
                                                   {"beta_is_zero", request.beta == 0.0}})
      scope_.set(name, value);
    for (const char matrix : kMatrices) {
      const auto [packed, count] = stored_shape(request, matrix);
      const auto given = request.leading.find(matrix == 'c' && !can_pad('c') ? 'd' : matrix);
      const i64 leading = given == request.leading.end() ? packed : given->second;
      scope_.set(std::string("ld") + matrix, leading);
      scope_.set(std::string("stride_") + matrix, leading * count);
    }
    try {
      return std::ranges::all_of(requirements_,
                                 [&](const Node& each) { return scope_.value(condition_of(each)) != 0; });
    } catch (const InputError&) {
      return false;
    }
  }

  /// Where packed matrices would be misaligned, it pads them.
  bool allows_sizes(Request& request) {
    request.leading.clear();
    if (allows(request)) return true;
    for (const char matrix : kMatrices) {
      if (can_pad(matrix))
        request.leading[matrix] = static_cast<i64>(round_up(stored_shape(request, matrix).first, kLift));
    }
    return !request.leading.empty() && allows(request);
  }

  i64 least_alignment(const std::string& size) const {
    const auto is_assumed = [&](const std::string& name) {
      return std::ranges::any_of(selection_.assumed, [&](const std::string& option) {
        return option.starts_with("--set " + name + "=");
      });
    };
    const bool is_guessed = std::ranges::any_of(requirements_, [&](const Node& each) {
      const std::set<std::string> names = scope_.names_in(condition_of(each));
      return names.contains(size) && std::ranges::any_of(names, is_assumed);
    });
    return is_guessed ? kSafeAlignment : 1;
  }

  /// Gives the axes one size, with the least alignment that is allowed.
  bool choose_size(const std::vector<std::size_t>& axes, i64 wished, Request& request) {
    i64 least = 1;
    for (const std::size_t axis : axes) {
      if (!sizes_used_.contains(kSizeNames[axis])) return false;
      least = std::max(least, least_alignment(kSizeNames[axis]));
    }
    for (i64 alignment = least; alignment <= kMostAlignment; alignment *= 2) {
      for (const i64 lift : {i64{0}, kLift}) {
        Request changed = request;
        const i64 size = odd_multiple(wished + lift, alignment);
        for (const std::size_t axis : axes) size_in(changed, axis) = size;
        if (size == size_in(request, axes[0]) || !allows_sizes(changed)) continue;
        request = std::move(changed);
        return true;
      }
    }
    return false;
  }

  void choose_sizes(const Wish& wish, Request& request) {
    std::vector<std::size_t> stuck;
    for (std::size_t axis = 0; axis < wish.sizes.size(); ++axis) {
      if (!choose_size({axis}, wish.sizes[axis], request) && sizes_used_.contains(kSizeNames[axis]))
        stuck.push_back(axis);
    }
    // Sizes that must be equal can only change together.
    if (stuck.size() > 1) choose_size(stuck, wish.sizes[stuck[0]], request);
  }

  /// Each leading dimension differs from the others, where it may.
  void pad(Request& request) {
    std::set<i64> taken = {request.m, request.n, request.k};
    for (const std::string_view matrices : {"a", "b", "cd", "c", "d"}) {
      if (!std::ranges::all_of(matrices, [&](char matrix) { return can_pad(matrix); })) continue;
      const bool is_input = matrices == "a" || matrices == "b";
      const ref::Element& type = element_of(matrices[0]);
      // A row of narrow elements starts on a whole word.
      i64 alignment = type.bits < 8 ? 16 : 1;
      for (; alignment <= kMostAlignment; alignment *= 2) {
        i64 leading = odd_multiple(stored_shape(request, matrices[0]).first + (is_input ? 3 : 5), alignment);
        while (taken.contains(leading)) leading += 2 * alignment;
        Request changed = request;
        for (const char matrix : matrices) changed.leading[matrix] = leading;
        if (!allows(changed)) continue;
        request = std::move(changed);
        taken.insert(leading);
        break;
      }
    }
  }

  const Request& usual_;
  const Selection& selection_;
  const GemmForm& form_;
  const ref::Gemm& gemm_;
  ArgumentUse use_;
  std::set<std::string> sizes_used_;
  std::vector<Node> requirements_;
  Scope scope_;
};

}  // namespace

std::vector<Request> awkward_problems(Setup& setup) {
  if (!setup.problem().gemm()) return {};
  if (const auto& chosen = setup.selection().awkward_problems; !chosen.empty()) return chosen;
  const auto problem_of = [](const Request& each) {
    return std::tie(each.m, each.n, each.k, each.batch, each.leading, each.alpha, each.beta);
  };
  AwkwardSearch search(setup);
  std::vector<Request> problems;
  for (const Wish& wish : kWishes) {
    Request request = search.problem_like(wish);
    const auto is_same = [&](const Request& other) { return problem_of(other) == problem_of(request); };
    if (!is_same(setup.request()) && std::ranges::none_of(problems, is_same))
      problems.push_back(std::move(request));
  }
  return problems;
}

std::vector<HugeStride> huge_strides(Setup& setup) {
  if (!setup.problem().gemm()) return {};
  AwkwardSearch search(setup);
  const auto& chosen = setup.selection().awkward_problems;
  const Request small = chosen.empty() ? search.problem_like(kWishes.front()) : chosen.front();
  std::vector<HugeStride> strides = {{small}};
  for (const char matrix : {'a', 'b', 'd'}) {
    const u64 bits = search.element_of(matrix).bits;
    u64 largest = 0;
    // An offset counts bytes or elements, with or without a sign.
    for (const u64 bytes : std::set{u64{1} << 31, u64{1} << 32, bits << 28, bits << 29}) {
      Request request = small;
      if (!search.stretch(request, matrix, bytes)) continue;
      strides.push_back({std::move(request), {matrix}, bytes});
      largest = bytes;
    }
    if (largest != 0 && search.stretch(strides.front().request, matrix, largest))
      strides.front().matrices += matrix;
  }
  if (strides.size() == 1) strides.clear();
  return strides;
}

}  // namespace gfxsim
