#include "sim/launch/buffers.h"

#include <algorithm>

#include "host_ref/given_inputs.h"
#include "sim/launch/request.h"
#include "sim/support/errors.h"
#include "sim/support/host_limits.h"
#include "sim/support/lists.h"

namespace gfxsim {
namespace {

constexpr u64 kSmallBytes = u64{4} << 20;

ref::Layout::Digit read_digit(const Node& node, const Scope& scope) {
  const Expression whole = scope.parse(node);
  const Expression* rest = &whole;
  const auto take = [&](std::string_view symbol, i64 otherwise) {
    if (rest->kind != Expression::Kind::operation || rest->text != symbol) return otherwise;
    const i64 value = scope.value(rest->operands[1], node, {});
    if (value < 1) node.fail("in '{}', the sizes must be positive", node.text());
    rest = rest->operands.data();
    return value;
  };
  const i64 count = take("%", 0);
  const i64 divisor = take("/", 1);
  if (rest->kind != Expression::Kind::name || (rest->text != "row" && rest->text != "col"))
    node.fail("'{}' is not of the form row / A % B or col / A % B", node.text());
  return {rest->text == "row" ? ref::kRow : ref::kColumn, divisor, count};
}

void write_contents(const Buffer& buffer, u64 offset, std::span<std::byte> bytes) {
  const u64 copied = buffer.image && offset < buffer.image->size()
                         ? buffer.image->copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), offset)
                         : 0;
  buffer.tensor.write(offset + copied, bytes.subspan(copied));
}

}  // namespace

ref::Stored Buffer::stored() const {
  return {allocation->bytes().data(),
          [memory = allocation](u64 offset, u64 bytes) { memory->touch(offset, bytes); },
          allocation->filled_parts()};
}

void Buffer::assign(const ExactValues& numbers) {
  if (!is_wide_integer(*tensor.type)) return ref::assign_tensor(tensor, as_values(numbers));
  image = std::make_shared<const std::string>(integer_image(tensor, numbers));
  tensor.values = as_values(numbers_in(image, tensor));
}

ref::Verdict Buffer::compare() const {
  return tensor.type->is_integer() ? compare_integers(tensor, stored(), expected, tolerance, image.get())
                                   : ref::compare(tensor, stored(), as_values(expected), tolerance);
}

Buffer& Buffers::add(const Node& node, const std::string& name, const ref::Element& type, ref::Layout layout,
                     std::optional<u64> address) {
  if (scope_.knows(name) || name == "alpha" || name == "beta" || name == "product")
    node.fail("the name '{}' is taken", name);
  if (at_node(node, [&] { return Expression::parse(name); }).kind != Expression::Kind::name)
    node.fail("'{}' is not a name", name);
  Buffer& buffer = buffers_.emplace_back(Buffer{{name, &type, std::move(layout)}});
  buffer.axes = buffer.tensor.shape()[ref::kBatch] > 1 ? 3 : 2;
  try {
    buffer.allocation = address ? &memory_.allocate_at(name, *address, buffer.tensor.bytes())
                                : &memory_.allocate(name, buffer.tensor.bytes());
  } catch (const InputError& error) {
    if (!address) throw;
    node.fail(error.what());
  }
  scope_.set(name, static_cast<i64>(buffer.allocation->address()));
  scope_.set("stride_" + name, buffer.tensor.layout.batch_stride());
  return buffer;
}

Buffer* Buffers::find(const std::string& name) {
  const std::string spelled = scope_.spelling(name);
  const auto found =
      std::ranges::find_if(buffers_, [&](const Buffer& buffer) { return buffer.tensor.name == spelled; });
  return found == buffers_.end() ? nullptr : &*found;
}

std::vector<std::string> Buffers::names() const {
  return transformed(buffers_, [](const Buffer& buffer) { return buffer.tensor.name; });
}

void Buffers::fill(bool on_demand, const std::set<u64>& blank) {
  const auto is_blank = [&](const Buffer& buffer) { return blank.contains(buffer.allocation->address()); };
  const auto waits = [&](const ref::Tensor& tensor) {
    return tensor.bytes() > kSmallBytes && (on_demand || tensor.bytes() / 8 > tensor.bytes_without_padding());
  };
  u64 total = 0;
  for (const Buffer& buffer : buffers_)
    total += is_blank(buffer) || waits(buffer.tensor) ? 0 : buffer.tensor.bytes();
  if (total > memory_limit()) {
    throw InputError("the tensors take {} MiB, which is past {}; --workgroups runs part of a huge problem",
                     total >> 20, describe_memory_limit());
  }
  for (Buffer& buffer : buffers_) {
    if (is_blank(buffer)) continue;
    Filler filler = std::bind_front(write_contents, std::cref(buffer));
    if (waits(buffer.tensor)) {
      buffer.allocation->fill_on_demand(std::move(filler));
    } else {
      buffer.allocation->fill(filler);
    }
    if (buffer.read_only) buffer.allocation->make_read_only();
  }
}

ref::Layout read_layout(const std::optional<Node>& node, const Node& owner, const ref::Coordinates& shape,
                        const Scope& scope) {
  if (!node) return at_node(owner, [&] { return ref::Layout::strided(shape, true, shape[ref::kColumn]); });
  std::vector<ref::Layout::Digit> digits;
  for (const Node& item : node->items()) digits.push_back(read_digit(item, scope));
  if (digits.empty()) node->fail("a layout lists the parts of row and col, slowest first");
  try {
    return ref::Layout::tiled(shape, digits);
  } catch (const std::invalid_argument& error) {
    node->fail("in the layout of a {} x {} matrix, {}", shape[ref::kRow], shape[ref::kColumn], error.what());
  }
}

const ref::Element& read_element(const Node& node) {
  const DataType type = at_node(node, [&] { return DataType::parse(node.text()); });
  if (type.scale != nullptr) node.fail("{} has scales, so only a, b and d of a gemm can be of it", type.name);
  return *type.element;
}

bool read_zero_padding(const Node& map) {
  const auto padding = map.find("padding");
  if (padding && padding->word() != "zero" && padding->word() != "nan")
    padding->fail("padding is zero or nan");
  return padding && padding->word() == "zero";
}

}  // namespace gfxsim
