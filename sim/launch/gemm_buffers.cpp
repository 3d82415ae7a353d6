#include "sim/launch/gemm_buffers.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/launch/arguments.h"
#include "sim/support/errors.h"

namespace gfxsim {
namespace {

using ref::Coordinates;
using ref::Index;

constexpr Index kMostGroups = 1 << 20;

class GemmDeclaration {
 public:
  GemmDeclaration(Selection& selection, const GemmForm& form, const Request& request, Buffers& buffers)
      : file_(selection.file),
        scope_(selection.scope),
        form_(form),
        request_(request),
        buffers_(buffers),
        use_(scan_arguments(selection)) {}

  ref::Gemm declare() {
    gemm_ = {request_.m, request_.n, request_.k, request_.batch.value_or(1)};
    gemm_.compute = form_.compute.element;
    gemm_.alpha = scalar("alpha", request_.alpha, 1);
    gemm_.beta = scalar("beta", request_.beta, 0);
    if (gemm_.batch != 1 && !mentions({"batch", "stride_a", "stride_b", "stride_d"}))
      refuse(fmt::format("--batch {}", gemm_.batch), "batch");
    if (const auto partials = file_.gemm("partials")) {
      gemm_.partials = &read_element(*partials);
      const auto splits = file_.gemm("splits");
      gemm_.splits = splits ? scope_.value_within(*splits, 1, Index{1} << 40) : std::max<Index>(gemm_.k, 1);
      if (splits && gemm_.splits == 1) gemm_.partials = nullptr;
    }
    read_conversion();
    read_groups();
    declare_operands();
    declare_outputs();
    return gemm_;
  }

 private:
  bool mentions(std::initializer_list<const char*> names) const {
    return std::ranges::any_of(names, [&](const char* name) { return use_.names.contains(name); });
  }

  [[noreturn]] void refuse(const std::string& option, const std::string& name) const {
    throw InputError("{}: the kernel cannot take {}, since its launch does not use {}",
                     file_.root().file().string(), option, name);
  }

  /// As the kernel will get it.
  std::complex<double> scalar(const std::string& name, std::complex<double> value, double fixed) const {
    const std::string option = value.imag() == 0
                                   ? fmt::format("--{} {}", name, value.real())
                                   : fmt::format("--{} {},{}", name, value.real(), value.imag());
    const auto passed = use_.scalar_types.find(name);
    if (passed == use_.scalar_types.end()) {
      if (value != fixed) refuse(option, name);
      return value;
    }
    const ref::Element& type = passed->second == nullptr ? *gemm_.compute : *passed->second;
    const std::complex<double> rounded(type.round(value.real()), type.round(value.imag()));
    if ((value.imag() != 0 && !type.is_complex()) || !std::isfinite(std::abs(rounded)) ||
        (type.is_integer() && rounded != value)) {
      throw InputError("{}: the kernel takes {} as {}, which cannot hold it", option, name, type.name);
    }
    return rounded;
  }

  void read_conversion() {
    if (const auto rounding = file_.gemm("rounding")) {
      const std::map<std::string, ref::Rounding> known = {{"nearest", ref::Rounding::nearest},
                                                          {"toward_zero", ref::Rounding::toward_zero},
                                                          {"any", ref::Rounding::any}};
      if (!known.contains(rounding->word())) rounding->fail("rounding is nearest, toward_zero or any");
      gemm_.rounding = known.at(rounding->word());
    }
    if (const auto saturate = file_.gemm("saturate")) gemm_.saturates = saturate->truth();
  }

  void read_groups() {
    const auto groups = file_.gemm("groups");
    if (!groups) return;
    groups->allow_keys({"m", "n", "k"});
    if (gemm_.batch > kMostGroups) groups->fail("there are more groups than the limit of 2^20");
    gemm_.groups.assign(gemm_.batch, {gemm_.m, gemm_.n, gemm_.k});
    for (const auto& [name, node] : groups->entries()) {
      const std::size_t axis = std::string_view("mnk").find(lower_case(name));
      for (Index group = 0; group < gemm_.batch; ++group) {
        const Index size = scope_.value(node, {{"i", group}});
        Index& limit = gemm_.groups[group][axis];
        if (size < 0 || size > limit)
          node.fail("group {} has {} = {}, which must be from 0 to {}", group, name, size, limit);
        limit = size;
      }
    }
  }

  /// `sizes` picks the rows and columns out of m, n and k.
  Buffer& add_matrix(char letter, const DataType& type, Coordinates shape, char trans,
                     std::array<std::size_t, 2> sizes) {
    const std::string name(1, letter);
    const std::string leading_name = "ld" + name;
    const bool rows_first = form_.row_major == (trans == 'N');
    const Index packed = shape[rows_first ? ref::kColumn : ref::kRow];
    const auto given = request_.leading.find(letter);
    const auto tiled = file_.gemm("layout_" + name);
    // A row of narrow elements starts on a whole word.
    const Index alignment = type.element->bits < 8 ? 32 / std::gcd(32, type.element->bits) : 1;
    Index leading = divide_up(packed, alignment) * alignment;
    if (letter == 'c' && !use_.names.contains("ldc"))
      leading = scope_.value({Expression::Kind::name, "ldd"}, file_.root(), {});
    if (given != request_.leading.end() && given->second != leading) {
      const std::string option = fmt::format("--{} {}", leading_name, given->second);
      if (tiled) throw InputError("{}: {} is tiled, so it has no leading dimension", option, name);
      if (!use_.names.contains(leading_name)) refuse(option, leading_name);
      leading = given->second;
      if (leading < packed)
        throw InputError("{}: it must be at least {}, the length of a stored {} of {}", option, packed,
                         form_.row_major ? "row" : "column", name);
      if (leading % alignment != 0)
        throw InputError("{}: for {} it must be a multiple of {}", option, type.name, alignment);
    }
    const Node node = file_.at("gemm");
    Buffer& buffer =
        buffers_.add(node, name, *type.element,
                     tiled ? read_layout(tiled, node, shape, scope_)
                           : at_node(node, [&] { return ref::Layout::strided(shape, rows_first, leading); }));
    scope_.set(leading_name, leading);
    buffer.tensor.conjugated = trans == 'C';
    buffer.read_only = letter != 'd';
    for (const auto& group : gemm_.groups)
      buffer.tensor.extents.push_back({gemm_.batch, group[sizes[0]], group[sizes[1]]});
    return buffer;
  }

  std::optional<ref::Scales> add_scales(char letter, const DataType& type, const Coordinates& shape) {
    const std::string name = std::string("scale_") + letter;
    const auto node = file_.gemm(name);
    if (!node && type.scale == nullptr) return std::nullopt;
    if (node) node->allow_keys({"type", "block", "layout", "padding"});
    const auto setting = [&](const char* key) {
      return node && (type.scale == nullptr || node->find(key)) ? std::optional(node->at(key)) : std::nullopt;
    };
    ref::Scales scales{nullptr, letter == 'b' ? type.scale_block : 1, letter == 'b' ? 1 : type.scale_block};
    if (const auto block = setting("block")) {
      if (block->items().size() != 2) block->fail("a block is [rows, columns] of the logical matrix");
      scales.block_rows = std::max<Index>(scope_.value_within(block->items()[0], 0, Index{1} << 56), 1);
      scales.block_columns = std::max<Index>(scope_.value_within(block->items()[1], 0, Index{1} << 56), 1);
    }
    const Coordinates blocks = {gemm_.batch, divide_up(shape[ref::kRow], scales.block_rows),
                                divide_up(shape[ref::kColumn], scales.block_columns)};
    const auto element = setting("type");
    const auto layout = node ? node->find("layout") : std::nullopt;
    // By default the scales of one row of A, or one column of B, lie together.
    Buffer& buffer = buffers_.add(
        node.value_or(file_.at("gemm")), name, element ? read_element(*element) : *type.scale,
        layout
            ? read_layout(layout, *layout, blocks, scope_)
            : ref::Layout::strided(blocks, letter != 'b', blocks[letter == 'b' ? ref::kRow : ref::kColumn]));
    buffer.tensor.zero_padding = node && read_zero_padding(*node);
    buffer.read_only = letter != 'd';
    scales.tensor = &buffer.tensor;
    return scales;
  }

  void declare_operands() {
    const Coordinates a_shape = {gemm_.batch, gemm_.m, gemm_.k};
    const Coordinates b_shape = {gemm_.batch, gemm_.k, gemm_.n};
    Coordinates stored = a_shape;
    if (const auto sparse = file_.gemm("sparse")) {
      if (sparse->word() != "a" || !gemm_.groups.empty())
        sparse->fail("only `sparse: a` is known, and not with groups");
      stored[ref::kColumn] = divide_up(gemm_.k, 4) * 2;
      const Index leading = divide_up(stored[ref::kColumn], 16) * 16;
      Buffer& positions =
          buffers_.add(*sparse, "positions_a", ref::element("u2"),
                       at_node(*sparse, [&] { return ref::Layout::strided(stored, true, leading); }));
      positions.read_only = true;
      gemm_.a.positions = &positions.tensor;
    }
    gemm_.a.tensor = &add_matrix('a', form_.a, stored, form_.trans[0], {0, 2}).tensor;
    gemm_.b.tensor = &add_matrix('b', form_.b, b_shape, form_.trans[1], {2, 1}).tensor;
    gemm_.a.scales = add_scales('a', form_.a, a_shape);
    gemm_.b.scales = add_scales('b', form_.b, b_shape);
  }

  void declare_outputs() {
    const Coordinates shape = {gemm_.batch, gemm_.m, gemm_.n};
    gemm_.d = gemm_.c = &add_matrix('d', form_.d, shape, 'N', {0, 1}).tensor;
    gemm_.d->signalling_padding = request_.data_version != ref::DataVersion::first;
    gemm_.d_scales = add_scales('d', form_.d, shape);
    if (use_.names.contains("c")) {
      gemm_.c = &add_matrix('c', form_.c, shape, 'N', {0, 1}).tensor;
      return;
    }
    const i64 leading = scope_.value({Expression::Kind::name, "ldd"}, file_.root(), {});
    if (const auto given = request_.leading.find('c');
        given != request_.leading.end() && given->second != leading)
      refuse(fmt::format("--ldc {}", given->second), "c");
    scope_.set("ldc", leading);
    scope_.set("stride_c", gemm_.d->layout.batch_stride());
  }

  const LaunchFile& file_;
  Scope& scope_;
  const GemmForm& form_;
  const Request& request_;
  Buffers& buffers_;
  ArgumentUse use_;
  ref::Gemm gemm_;
};

}  // namespace

ref::Gemm declare_gemm(Selection& selection, const GemmForm& form, const Request& request, Buffers& buffers) {
  return GemmDeclaration(selection, form, request, buffers).declare();
}

}  // namespace gfxsim
