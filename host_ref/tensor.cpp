#include "host_ref/tensor.h"

#include <algorithm>
#include <cstring>

namespace gfxsim::ref {
namespace {

constexpr Index kLongestPiece = 512;

template <class Word>
void store_words(const Code* codes, Index count, std::byte* to) {
  for (Index index = 0; index < count; ++index) {
    const auto word = static_cast<Word>(codes[index]);
    std::memcpy(to + index * sizeof word, &word, sizeof word);
  }
}

template <class Word>
void load_words(const std::byte* from, Index count, Code* codes) {
  for (Index index = 0; index < count; ++index) {
    Word word;
    std::memcpy(&word, from + index * sizeof word, sizeof word);
    codes[index] = word;
  }
}

/// Narrow codes are packed from the low bits of each byte upwards. `count` is a multiple of 8.
void store_codes(const Code* codes, Index count, int bits, std::byte* to) {
  switch (bits) {
    case 8:
      store_words<std::uint8_t>(codes, count, to);
      break;
    case 16:
      store_words<std::uint16_t>(codes, count, to);
      break;
    case 32:
      store_words<std::uint32_t>(codes, count, to);
      break;
    case 64:
      store_words<Code>(codes, count, to);
      break;
    default:
      for (Index first = 0; first < count; first += 8, to += bits) {
        Code packed = 0;
        for (int index = 0; index < 8; ++index) packed |= codes[first + index] << index * bits;
        std::memcpy(to, &packed, bits);
      }
  }
}

/// Gives the code at an index.
auto padding_noise(const Element& type) {
  static const Noise seeded(0, "padding");
  return
      [noise = seeded, dropped = 64 - type.bits](Index index) { return noise({0, 0, index}, 0) >> dropped; };
}

/// The codes of `kLongestPiece` elements from `first` on.
void encode_piece(const Tensor& tensor, Index first, Code* codes) {
  const int parts = tensor.type->parts;
  std::array<double, kLongestPiece> values;
  for (Index done = 0; done < kLongestPiece;) {
    Layout::Run run = tensor.run_at(first + done);
    const Index length = run.line.length = std::min(run.line.length, kLongestPiece - done);
    for (int part = 0; part < parts; ++part) {
      Code* to = codes + done * parts + part;
      if (run.is_padding || !tensor.values) {
        if (tensor.zero_padding || tensor.type->has_nan()) {
          const Code fixed = tensor.filler(0);
          for (Index index = 0; index < length; ++index) to[index * parts] = fixed;
        } else {
          // No complex type lacks NaN.
          const auto noise = padding_noise(*tensor.type);
          for (Index index = 0; index < length; ++index) to[index] = noise(first + done + index);
        }
        continue;
      }
      tensor.values(run.line, part, values.data());
      if (parts == 1) {
        tensor.type->encode(std::span(values).first(length), to);
        continue;
      }
      const double sign = part == 1 && tensor.conjugated ? -1 : 1;
      for (Index index = 0; index < length; ++index)
        to[index * parts] = tensor.type->encode(sign * values[index]);
    }
    done += length;
  }
}

}  // namespace

std::uint64_t Tensor::bytes() const {
  return (static_cast<std::uint64_t>(layout.size()) * type->bits * type->parts + 7) / 8;
}

std::uint64_t Tensor::bytes_without_padding() const {
  return static_cast<std::uint64_t>(shape()[kBatch] * shape()[kRow] * shape()[kColumn]) * type->bits *
         type->parts / 8;
}

Layout::Run Tensor::run_at(Index index) const {
  Layout::Run run = layout.run_at(index);
  if (run.is_padding || extents.empty()) return run;
  const Coordinates& start = run.line.start;
  const Coordinates& used = extents[start[kBatch]];
  run.is_padding = start[kRow] >= used[kRow] || start[kColumn] >= used[kColumn];
  if (!run.is_padding)
    run.line.length = std::min(run.line.length, used[run.line.axis] - start[run.line.axis]);
  return run;
}

Code Tensor::filler(Index index) const {
  if (zero_padding) return type->kind == Element::Kind::power_of_two ? type->encode(1) : 0;
  if (signalling_padding && type->specials == Element::Specials::ieee)
    return type->nan(0x5a5a5a5a5a5a5) ^ Code { 1 } << (type->fraction_bits - 1);
  // Inputs and outputs differ in their payload, so that a NaN read from padding does not look unwritten.
  if (type->has_nan()) return type->nan(values ? 0x1111111111111 : 0x5a5a5a5a5a5a5);
  return padding_noise(*type)(index);
}

void Tensor::write(std::uint64_t offset, std::span<std::byte> bytes) const {
  const std::uint64_t piece_bytes = kLongestPiece * type->parts * type->bits / 8;
  std::array<Code, kLongestPiece * 2> codes;
  std::array<std::byte, sizeof codes> packed;
  while (!bytes.empty()) {
    encode_piece(*this, static_cast<Index>(offset / piece_bytes) * kLongestPiece, codes.data());
    store_codes(codes.data(), kLongestPiece * type->parts, type->bits, packed.data());
    const std::uint64_t count = std::min<std::uint64_t>(bytes.size(), piece_bytes - offset % piece_bytes);
    std::memcpy(bytes.data(), packed.data() + offset % piece_bytes, count);
    bytes = bytes.subspan(count);
    offset += count;
  }
}

Code Tensor::code_at(const std::byte* data, Index index, int part) const {
  const auto first = static_cast<std::uint64_t>(index * type->parts + part) * type->bits;
  const std::byte* from = data + first / 8;
  const auto load = [from]<class Word>(Word word) {
    std::memcpy(&word, from, sizeof word);
    return Code{word};
  };
  if (type->bits > 8)
    return type->bits == 16 ? load(std::uint16_t{}) : type->bits == 32 ? load(std::uint32_t{}) : load(Code{});
  return (first % 8 + type->bits > 8 ? load(std::uint16_t{}) : load(std::uint8_t{})) >> first % 8 &
         ((1U << type->bits) - 1);
}

void Tensor::read(const Stored& stored, const Line& line, int part, Code* out) const {
  const Index element_bits = Index{type->bits} * type->parts;
  Coordinates position = line.start;
  for (Index done = 0; done < line.length;) {
    const auto [even, stride] = layout.even_run(position, line.axis);
    const Index count = std::min(even, line.length - done);
    const Index first = layout.index_of(position);
    const bool is_plain = stride == 1 && type->parts == 1 && (element_bits == 16 || element_bits == 32);
    if (is_plain) {
      stored.prepare(first * element_bits / 8, count * element_bits / 8);
      const std::byte* from = stored.data + first * element_bits / 8;
      (element_bits == 16 ? load_words<std::uint16_t> : load_words<std::uint32_t>)(from, count, out + done);
    }
    for (Index index = 0; index < count && !is_plain; ++index) {
      const Index at = first + index * stride;
      if (index == 0 || stride != 1)
        stored.prepare(at * element_bits / 8,
                       (at * element_bits % 8 + (stride == 1 ? count : 1) * element_bits + 7) / 8);
      out[done + index] = code_at(stored.data, at, part);
    }
    done += count;
    position[line.axis] += count;
  }
}

}  // namespace gfxsim::ref
