#include "sim/launch/exact_values.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "isa_models/types.h"
#include "sim/support/host_limits.h"

namespace gfxsim {
namespace {

bool is_whole(Exact number) { return std::isfinite(number) && number == std::trunc(number); }

ref::Code wrapped_code(const ref::Element& type, Exact whole) {
  const auto magnitude = static_cast<u64>(std::fmod(std::fabs(whole), 0x1p64L));
  return (whole < 0 ? 0 - magnitude : magnitude) & ~u64{0} >> (64 - type.bits);
}

std::string spell_number(Exact number) {
  return is_whole(number) && std::fabs(number) <= 0x1p64L ? fmt::format("{:.0f}", number)
                                                          : fmt::format("{}", static_cast<f64>(number));
}

/// Its share is above 1 if `actual` is wrong.
ref::Mismatch measure_integer(const ref::Element& type, Exact expected, Exact actual,
                              ref::Tolerance tolerance) {
  const Exact error =
      std::isfinite(expected) ? tolerance.absolute + tolerance.relative * std::fabs(expected) : 0;
  if (error == 0 && is_whole(expected)) expected = exact_value(type, wrapped_code(type, expected));
  const Exact bound =
      is_whole(expected) || !std::isfinite(expected) ? error : error + std::nextafter(1.0, 0.0);
  const Exact distance = std::fabs(actual - expected);
  ref::Mismatch found{.expected = static_cast<f64>(expected),
                      .actual = static_cast<f64>(actual),
                      .bound = static_cast<f64>(bound),
                      .share = distance == 0 ? 0 : static_cast<f64>(std::min(distance / bound, 1.0L))};
  if (distance <= bound) return found;
  found.share =
      bound == 0 ? HUGE_VAL : std::max(static_cast<f64>(distance / bound), std::nextafter(1.0, 2.0));
  found.exact_expected = spell_number(expected);
  found.exact_actual = spell_number(actual);
  return found;
}

}  // namespace

Exact exact_value(const ref::Element& type, ref::Code code) {
  if (!is_wide_integer(type)) return type.decode(code);
  return type.kind == ref::Element::Kind::signed_integer ? static_cast<Exact>(static_cast<i64>(code))
                                                         : static_cast<Exact>(code);
}

ref::Values as_values(ExactValues numbers) {
  return ref::by_position([numbers = std::move(numbers)](const ref::Coordinates& at, int part) {
    return static_cast<f64>(numbers(at, part));
  });
}

ExactValues numbers_in(std::shared_ptr<const std::string> image, const ref::Tensor& tensor) {
  return [image = std::move(image), &tensor](const ref::Coordinates& at, int part) {
    const auto* data = reinterpret_cast<const std::byte*>(image->data());
    return exact_value(*tensor.type, tensor.code_at(data, tensor.layout.index_of(at), part));
  };
}

std::string integer_image(const ref::Tensor& tensor, const ExactValues& numbers) {
  if (tensor.bytes() > memory_limit() / 2)
    throw std::invalid_argument("its values take over half of " + describe_memory_limit());
  std::string image(tensor.bytes(), '\0');
  tensor.write(0, std::as_writable_bytes(std::span(image)));
  const auto [batches, rows, columns] = tensor.shape();
  for (ref::Index index = 0; index < batches * rows * columns; ++index) {
    const ref::Coordinates at = {index / columns / rows, index / columns % rows, index % columns};
    const Exact number = numbers(at, 0);
    const ref::Code code = is_whole(number) ? wrapped_code(*tensor.type, number) : 0;
    if (exact_value(*tensor.type, code) != number) {
      throw std::invalid_argument(fmt::format("{} at row {}, column {} is not a value of {}",
                                              spell_number(number), at[ref::kRow], at[ref::kColumn],
                                              tensor.type->name));
    }
    std::memcpy(&image[tensor.layout.index_of(at) * sizeof code], &code, sizeof code);
  }
  return image;
}

ref::Verdict compare_integers(const ref::Tensor& tensor, const ref::Stored& stored,
                              const ExactValues& expected, ref::Tolerance tolerance,
                              const std::string* image) {
  // Held against itself, the tensor has its elements counted and its padding checked.
  ref::Verdict verdict = ref::compare(tensor, stored, ref::values_in(tensor, stored), {});
  const ref::Element& type = *tensor.type;
  const auto [batches, rows, columns] = tensor.shape();
  const auto first_code = [&](const ref::Coordinates& at) {
    const ref::Index index = tensor.layout.index_of(at);
    if (image != nullptr) return tensor.code_at(reinterpret_cast<const std::byte*>(image->data()), index, 0);
    return tensor.values ? type.encode(ref::value_at(tensor.values, at)) : tensor.filler(index);
  };
  std::vector<ref::Code> codes(columns);
  for (ref::Index row = 0; row < batches * rows; ++row) {
    ref::Coordinates at = {row / rows, row % rows, 0};
    tensor.read(stored, {at, ref::kColumn, columns}, 0, codes.data());
    for (const ref::Code code : codes) {
      const Exact wanted = expected(at, 0);
      if (const Exact actual = exact_value(type, code); actual != wanted) {
        ref::Mismatch found = measure_integer(type, wanted, actual, tolerance);
        found.position = at;
        verdict.max_error = std::max(verdict.max_error, found.share);
        if (found.share > 1) verdict.count_wrong(found, code != first_code(at));
      }
      ++at[ref::kColumn];
    }
  }
  return verdict;
}

}  // namespace gfxsim
