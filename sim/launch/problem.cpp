#include "sim/launch/problem.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host_ref/given_inputs.h"
#include "isa_models/matrix/arithmetic.h"
#include "sim/launch/epilogue.h"
#include "sim/launch/gemm_buffers.h"
#include "sim/launch/npy.h"
#include "sim/launch/variant.h"
#include "sim/support/errors.h"
#include "sim/support/file_set.h"
#include "sim/support/file_use.h"
#include "sim/support/host_limits.h"
#include "sim/support/text.h"

#include <algorithm>

namespace gfxsim {
namespace {

using ref::Coordinates;

f64 real_at(const Node& node) {
  const Expression number = Scope().parse(node);
  if (number.kind != Expression::Kind::real && number.kind != Expression::Kind::integer)
    node.fail("a number that is not negative should stand here");
  return number.real;
}

bool names_image(const Node& node) { return node.word().ends_with(".bin"); }

/// The bytes of a .bin file, which holds the tensor as it lies in memory.
std::shared_ptr<const std::string> read_image(const Node& node, const ref::Tensor& tensor) {
  auto image = std::make_shared<const std::string>(read_file(node.path(), memory_limit() / 2));
  if (image->size() != tensor.bytes()) {
    node.fail("{} has {} bytes, and the buffer {} has {}", node.path().string(), image->size(), tensor.name,
              tensor.bytes());
  }
  return image;
}

/// A .npy or .bin file, a number, or an integer expression of the element's number `i`, its `row` and its
/// `col`.
ExactValues read_numbers(const Node& node, const ref::Tensor& tensor, const Scope& scope) {
  const auto constant = [](Exact value) -> ExactValues {
    return [value](const Coordinates& /*at*/, int part) { return part == 0 ? value : 0; };
  };
  if (names_image(node)) return numbers_in(read_image(node, tensor), tensor);
  if (node.word().ends_with(".npy")) return read_npy(node.path(), tensor.shape(), {tensor.type});
  if (node.word() == "zero") return constant(0);
  const Expression expression = scope.parse(node);
  const std::optional<f64> real = real_constant(expression);
  if (real && !tensor.type->is_integer()) return constant(*real);
  // Neither f64 nor i64 holds every 64-bit integer.
  if (const auto number = to_number<Exact>(node.text()); number && expression.kind != Expression::Kind::name)
    return constant(*number == 0 ? 0 : *number);
  if (real) return constant(*real);
  // An expression gives 64 bits, which are unsigned for a u64, and where they are written as one number.
  const bool is_unsigned = tensor.type->name == "u64" ||
                           (expression.kind == Expression::Kind::integer && !tensor.type->is_integer());
  return [=, &scope, shape = tensor.shape()](const Coordinates& at, int part) {
    if (part != 0) return Exact{0};
    const Scope::Locals locals = {
        {"i", (at[0] * shape[1] + at[1]) * shape[2] + at[2]}, {"row", at[1]}, {"col", at[2]}};
    const i64 value = scope.value(expression, node, locals);
    return is_unsigned ? static_cast<Exact>(static_cast<u64>(value)) : static_cast<Exact>(value);
  };
}

/// The reference is computed in f64.
ref::Values read_gemm_input(const fs::path& path, const Coordinates& shape, const NpyUse& use) {
  return as_values([numbers = read_npy(path, shape, use), use](const Coordinates& at, int part) {
    const Exact number = numbers(at, part);
    if (is_wide_integer(*use.type) && std::fabs(number) > 0x1p53) {
      throw std::invalid_argument(
          fmt::format("{:.0f} at row {}, column {} is past 2^53, the limit for a gemm", number, at[ref::kRow],
                      at[ref::kColumn]));
    }
    return number;
  });
}

fs::path saved_file(const fs::path& folder, const Buffer& buffer) {
  return folder / (buffer.tensor.name + (buffer.is_from_bin && buffer.image ? ".bin" : ".npy"));
}

/// Empty where they sum as IEEE arithmetic does.
std::optional<ref::MatrixCores> matrix_cores_of(const isa::Target& target, const ref::Element& factor) {
  if (factor.is_integer() || (factor.bits > 16 && factor.unused_bits == 0)) return std::nullopt;
  const isa::PublishedArithmetic* half = isa::find_arithmetic(target, isa::Factors::bf16);
  const isa::PublishedArithmetic* narrow = isa::find_arithmetic(target, isa::Factors::fewer_bits);
  if (half == nullptr) return ref::MatrixCores{};
  return ref::MatrixCores{.narrow_product_bits = narrow == nullptr ? 0 : narrow->arithmetic.product_bits,
                          .flushes_denormal_factors = half->arithmetic.flushes_factors,
                          .inexact_integer_sums = half->arithmetic.adder == isa::Adder::complementing};
}

}  // namespace

Problem::Problem(Selection& selection, const Request& request, DeviceMemory& memory)
    : selection_(selection), request_(request), buffers_(memory, selection.scope) {
  const LaunchFile& file = selection.file;
  if (selection.gemm) {
    gemm_ = declare_gemm(selection, *selection.gemm, request, buffers_);
    if (request.exact_numerics || request.for_device)
      gemm_->matrix_cores =
          matrix_cores_of(selection.launches.front().kernel.target(), *gemm_->a.tensor->type);
  } else if (request.alpha != 1.0 || request.beta != 0.0 || !request.leading.empty() || request.type ||
             request.out_type || request.trans) {
    throw InputError(file.root().file().string() +
                     ": it has no gemm, so it takes no types, transposes, leading dimensions, alpha or beta");
  }
  const Node::Entries declared = file.merged("buffers");
  for (const auto& [name, node] : declared) declare_buffer(name, node);
  for (const Node& requirement : file.all("require")) check_requirement(requirement, selection.scope);

  // A device runs just once, so it gets the data that shows a wrong product.
  const bool is_integer =
      request.for_device && gemm_ && request.loads.empty() && ref::needs_integer_data(*gemm_);
  data_ = request.data.value_or(is_integer ? ref::DataKind::integer : ref::DataKind::random);
  for (const auto& [name, node] : declared) give_values(*buffers_.find(name), node);
  load_inputs();
  if (const auto epilogue = file.find("epilogue")) {
    if (!gemm_) epilogue->fail("an epilogue needs a gemm");
    gemm_->epilogue = epilogue_at(*epilogue, *gemm_);
  }
  if (gemm_) ref::generate_inputs(*gemm_, data_, request.seed, request.data_version);
  for (const auto& [name, node] : declared) expect_of_gemm(*buffers_.find(name), node);
  for (const Node& name : file.all("zero")) {
    Buffer* buffer = buffers_.find(name.text());
    if (buffer == nullptr)
      name.fail("there is no buffer '{}'{}", name.text(), suggest(name.text(), buffers_.names()));
    // A kernel that adds beta * d to d in place needs it as it is.
    if (!(gemm_ && &buffer->tensor == gemm_->c && gemm_->beta != 0.0)) {
      buffer->tensor.values = ref::constant_values(0);
      buffer->image = nullptr;
    }
  }
  if (request.save) note_saved_files(*request.save);
}

void Problem::declare_buffer(const std::string& name, const Node& node) {
  node.allow_keys({"type", "shape", "fill", "layout", "padding", "expect", "tolerance", "read_only",
                   "address", "epilogue", "sums"});
  const std::vector<Node> sizes = node.at("shape").items();
  if (sizes.empty() || sizes.size() > 3) node.at("shape").fail("a shape has one to three sizes");
  Coordinates shape = {1, 1, 1};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis)
    shape[3 - sizes.size() + axis] = selection_.scope.value_within(sizes[axis], 0, i64{1} << 56);
  std::optional<u64> address;
  if (const auto fixed = node.find("address"))
    address = selection_.scope.value_within(*fixed, 4096, i64{1} << 47);
  Buffer& buffer = buffers_.add(node, name, read_element(node.at("type")),
                                read_layout(node.find("layout"), node, shape, selection_.scope), address);
  buffer.axes = sizes.size();
  buffer.tensor.zero_padding = read_zero_padding(node);
  if (const auto flag = node.find("read_only")) buffer.read_only = flag->truth();
}

void Problem::give_values(Buffer& buffer, const Node& node) {
  ref::Tensor& tensor = buffer.tensor;
  const auto fill = node.find("fill");
  const bool is_loaded = std::ranges::any_of(
      request_.loads, [&](const auto& load) { return buffers_.find(load.first) == &buffer; });
  if (fill && !is_loaded && fill->word() != "nan") {
    if (fill->word() == "random") {
      tensor.values = ref::generate_values(tensor, data_, request_.seed);
    } else if (fill->word() == "zero" || fill->word() == "0") {
      tensor.values = ref::constant_values(0);
    } else if (names_image(*fill)) {
      buffer.image = read_image(*fill, tensor);
      buffer.is_from_bin = true;
      tensor.values = as_values(numbers_in(buffer.image, tensor));
    } else {
      at_node(*fill, [&] { buffer.assign(read_numbers(*fill, tensor, selection_.scope)); });
    }
  }
  if (const auto expected = node.find("expect"))
    buffer.expected = read_numbers(*expected, tensor, selection_.scope);
  tensor.signalling_padding =
      !fill && !is_loaded && node.find("expect") && request_.data_version != ref::DataVersion::first;
  if (const auto tolerance = node.find("tolerance")) {
    tolerance->allow_keys({"abs", "rel"});
    if (const auto absolute = tolerance->find("abs")) buffer.tolerance.absolute = real_at(*absolute);
    if (const auto relative = tolerance->find("rel")) buffer.tolerance.relative = real_at(*relative);
  }
}

void Problem::load_inputs() {
  // In reverse order of name, scales come before the matrices that are divided by them.
  std::map<std::string, fs::path, std::greater<>> loads;
  for (const auto& [name, path] : request_.loads) loads[selection_.scope.spelling(name)] = path;
  for (const auto& [name, path] : loads) {
    Buffer* buffer = buffers_.find(gemm_ && name == "c" ? gemm_->c->name : name);
    if (buffer == nullptr)
      throw InputError("--load {}: there is no such buffer{}", name, suggest(name, buffers_.names()));
    if (gemm_ && (name == "d" || name == "positions_a"))
      throw InputError("--load {}: it is not an input; load a, b or c", name);
    ref::Tensor& tensor = buffer->tensor;
    at_input(path, [&] {
      if (gemm_ && (name == "a" || name == "b")) {
        const Coordinates shape =
            name == "a" ? Coordinates{gemm_->batch, gemm_->m, gemm_->k} : tensor.shape();
        ref::Operand& operand = name == "a" ? gemm_->a : gemm_->b;
        ref::assign_operand(operand, read_gemm_input(path, shape, {tensor.type, operand.scales.has_value()}),
                            shape);
      } else if (gemm_ && name == "c") {
        ref::assign_tensor(tensor, read_gemm_input(path, tensor.shape(), {tensor.type}));
      } else {
        buffer->assign(read_npy(path, tensor.shape(), {tensor.type}));
      }
    });
  }
}

ref::Epilogue Problem::epilogue_at(const Node& node, const ref::Gemm& gemm) {
  return read_epilogue(node, selection_.scope, gemm, [&](const std::string& name) {
    const Buffer* buffer = buffers_.find(name);
    return buffer == nullptr ? nullptr : &buffer->tensor;
  });
}

void Problem::expect_of_gemm(Buffer& buffer, const Node& node) {
  const auto epilogue = node.find("epilogue");
  const auto sums = node.find("sums");
  if (!epilogue && !sums) return;
  if (!gemm_ || gemm_->d->type->is_complex() || buffer.tensor.type->is_complex() || !gemm_->groups.empty())
    node.fail("a buffer with `epilogue` or `sums` needs a real gemm without groups");
  if ((epilogue && sums) || buffer.expected) node.fail("a buffer has just one of expect, epilogue and sums");
  ref::Gemm& gemm = buffer.output_of.emplace(*gemm_);
  gemm.d = &buffer.tensor;
  gemm.d_scales.reset();
  gemm.saturates = gemm.saturates && buffer.tensor.type->bits <= 8;
  if (sums) {
    if (sums->word() != "a" && sums->word() != "b") sums->fail("sums is a or b");
    const bool is_of_a = sums->word() == "a";
    (is_of_a ? gemm.n : gemm.m) = 1;
    const Coordinates shape = {gemm.batch, is_of_a ? gemm.k : 1, is_of_a ? 1 : gemm.k};
    (is_of_a ? gemm.b : gemm.a) = {&ones_.emplace_back(
        ref::Tensor{"ones", gemm.compute, ref::Layout::strided(shape, true, shape[ref::kColumn]),
                    ref::constant_values(1)})};
    // With alpha 0, a kernel reads neither A nor B.
    gemm.alpha = gemm.alpha == 0.0 ? 0 : 1;
    gemm.beta = 0;
    gemm.epilogue.reset();
    // The data is made for products, and promises nothing of one factor's sums.
    gemm.random_signs = gemm.exact_sums = false;
  }
  const Coordinates shape = {gemm.batch, gemm.m, gemm.n};
  if (buffer.tensor.shape() != shape)
    node.at("shape").fail("the shape of this output must be [{}]", fmt::join(shape, ", "));
  if (epilogue) gemm.epilogue = epilogue_at(*epilogue, gemm);
  buffer.tensor.signalling_padding = !buffer.tensor.values;
}

std::vector<ref::Verdict> Problem::validate(const std::optional<std::vector<ref::Region>>& regions) {
  std::vector<ref::Verdict> verdicts;
  const auto judge = [&](const ref::Gemm& gemm, const ref::GemmOutput& stored) {
    verdicts.push_back(ref::validate(gemm, stored, regions ? *regions : ref::whole_output(gemm)));
  };
  if (gemm_) judge(*gemm_, output());
  for (const Buffer& buffer : buffers_.all()) {
    if (buffer.expected) verdicts.push_back(buffer.compare());
    // Nothing says which sums a part of the grid owes.
    if (buffer.output_of && (!regions || buffer.output_of->epilogue))
      judge(*buffer.output_of, {buffer.stored()});
  }
  return verdicts;
}

ref::GemmOutput Problem::output() {
  const Buffer* scales = buffers_.find("scale_d");
  return {buffers_.find("d")->stored(), scales == nullptr ? ref::Stored{} : scales->stored()};
}

void Problem::note_saved_files(const fs::path& folder) {
  if (gemm_) note_output("--save", folder / "c.npy");
  for (const Buffer& buffer : buffers_.all()) {
    if (!gemm_ || buffer.tensor.name != "positions_a") note_output("--save", saved_file(folder, buffer));
  }
}

void Problem::save(const fs::path& folder) {
  FileSet files;
  const auto write = [&](const std::string& name, const ref::Values& values, const Coordinates& shape,
                         std::size_t axes, const ref::Element& type) {
    const fs::path path = folder / (name + ".npy");
    files.add(path, npy_contents(path, values, shape, axes, type));
  };
  std::set<std::string> saved;
  if (gemm_) {
    const ref::Gemm& gemm = *gemm_;
    const std::size_t axes = gemm.batch > 1 ? 3 : 2;
    const auto widened = [](const ref::Tensor& tensor, bool scaled) -> const ref::Element& {
      return scaled ? ref::element("f32") : *tensor.type;
    };
    write("a", std::bind_front(&ref::Operand::read, &gemm.a), {gemm.batch, gemm.m, gemm.k}, axes,
          widened(*gemm.a.tensor, gemm.a.scales.has_value()));
    write("b", std::bind_front(&ref::Operand::read, &gemm.b), gemm.b.tensor->shape(), axes,
          widened(*gemm.b.tensor, gemm.b.scales.has_value()));
    // With beta 0, C is NaN in memory, which would spoil a check of alpha * a @ b + beta * c.
    write("c", gemm.c->values ? gemm.c->values : ref::constant_values(0), gemm.c->shape(), axes,
          *gemm.c->type);
    const ref::GemmOutput result = output();
    write("d", ref::output_values(gemm, result), gemm.d->shape(), axes,
          widened(*gemm.d, gemm.d_scales.has_value()));
    saved = {"a", "b", "c", "d", "positions_a"};
  }
  for (const Buffer& buffer : buffers_.all()) {
    if (saved.contains(buffer.tensor.name)) continue;
    const ref::Stored stored = buffer.stored();
    const fs::path path = saved_file(folder, buffer);
    if (path.extension() == ".bin") {
      stored.prepare(0, buffer.image->size());
      files.add(path, {reinterpret_cast<const char*>(stored.data), buffer.image->size()});
      continue;
    }
    files.add(path, npy_contents(path, buffer.tensor, stored, buffer.axes));
  }
  files.publish();
}

}  // namespace gfxsim
