#include "isa_models/decode/encodings.h"

#include <algorithm>
#include <span>
#include <vector>

namespace gfxsim::isa {
namespace {

/// An operand, or bits that the guides reserve. It lies within one word. Modifiers that could change a result
/// are not among these, so what LLVM refuses there is never dropped.
struct EncodedField {
  u32 first;
  u32 width = 1;
  std::vector<u32> fills = {0};  // LLVM takes one of these, whether or not the field is used
  u32 source = 0;                // for a modifier, the first bit of the source that it belongs to

  u32 in(const CodeWords& words) const { return field(words[first / 32], first % 32, width); }
  CodeWords with(CodeWords words, u32 value) const {
    words[first / 32] ^= (in(words) ^ value) << first % 32;
    return words;
  }
};

struct Encoding {
  u32 generations;
  u32 mask;  // of the bits in the first word that name the encoding
  u32 value;
  u64 opcode = 0;  // its bits; none for graphics, where no opcode is modelled
  /// Single bits come first, since they decide which operands are used.
  std::vector<EncodedField> fields;
  u64 needed = 0;  // bits that some opcodes must have
};

constexpr u32 only(Generation generation) { return 1U << static_cast<u32>(generation); }

constexpr u32 kVega = only(Generation::gcn5) | only(Generation::cdna1);
constexpr u32 kGfx94 = only(Generation::cdna3) | only(Generation::cdna4);
constexpr u32 kGfx9 = kVega | only(Generation::cdna2) | kGfx94;
constexpr u32 kGfx10 = only(Generation::rdna1) | only(Generation::rdna2);
constexpr u32 kGfx11 = only(Generation::rdna3);
constexpr u32 kRdna4 = only(Generation::rdna4);
constexpr u32 kCdna5 = only(Generation::cdna5);
constexpr u32 kGfx12 = kRdna4 | kCdna5;
constexpr u32 kFromGfx10 = kGfx10 | kGfx11 | kGfx12;
constexpr u32 kEveryGeneration = kGfx9 | kFromGfx10;

constexpr u32 kSourceBits = 9;
constexpr u64 bits_from(u32 first, u32 width) { return low_bits(width) << first; }

EncodedField source_at(u32 first) { return {first, kSourceBits, {0x100, 0}}; }

/// Of the long vector encodings. Each of `modifiers` starts three bits, one for each source.
std::vector<EncodedField> three_sources(std::initializer_list<u32> modifiers) {
  std::vector<EncodedField> fields;
  for (const u32 first : modifiers) {
    for (u32 index = 0; index < 3; ++index)
      fields.push_back({first + index, 1, {0}, 32 + kSourceBits * index});
  }
  fields.insert(fields.end(), {{0, 8, {0, 0x7e}}, source_at(32), source_at(41), source_at(50)});
  return fields;
}

/// The first that matches applies.
const std::vector<Encoding>& all_encodings() {
  // clang-format off
  static const std::vector<Encoding> encodings = {
      // SOP1, SOPC, SOPP, SOPK and SOP2.
      {kEveryGeneration, 0xff800000, 0xbe800000, bits_from(8, 8), {{0, 8, {0, 0x80}}, {16, 7}}},
      {kEveryGeneration, 0xff800000, 0xbf000000, bits_from(16, 7), {{0, 8}, {8, 8}}},
      {kEveryGeneration, 0xff800000, 0xbf800000, bits_from(16, 7), {{0, 16}}},
      {kEveryGeneration, 0xf0000000, 0xb0000000, bits_from(23, 5), {{16, 7}}},
      {kEveryGeneration, 0xc0000000, 0x80000000, bits_from(23, 7), {{0, 8}, {8, 8}, {16, 7}}},
      // SMEM.
      {kGfx9, 0xfc000000, 0xc0000000, bits_from(18, 8),
       {{13}, {15}, {53, 4}, {0, 6}, {6, 7}, {32, 21}, {57, 7}}},
      {kGfx10 | kGfx11, 0xfc000000, 0xf4000000, bits_from(18, 8),
       {{13}, {14}, {15}, {16}, {17}, {53, 4}, {0, 6}, {6, 7}, {32, 21}, {57, 7}}},
      {kGfx12, 0xfc000000, 0xf4000000, bits_from(13, 6),
       {{19}, {20}, {25}, {56}, {0, 6}, {6, 7}, {32, 24}, {57, 7}}},
      // VOP1 with SDWA and with DPP, whose second word has room for another source; then VOP1, VOPC and VOP2.
      {kGfx9 | kGfx10, 0xfe0001ff, 0x7e0000f9, bits_from(9, 8), {{54}, {56, 8}, {17, 8}}},
      {kEveryGeneration, 0xfe0001ff, 0x7e0000fa, bits_from(9, 8), {{49}, {54, 2}, {17, 8}}},
      {kEveryGeneration, 0xfe000000, 0x7e000000, bits_from(9, 8), {source_at(0), {17, 8}}},
      {kEveryGeneration, 0xfe000000, 0x7c000000, bits_from(17, 8), {source_at(0), {9, 8}}},
      {kEveryGeneration, 0x80000000, 0, bits_from(25, 6), {source_at(0), {9, 8}, {17, 8}}},
      // VOP3P and VOP3.
      {kGfx9, 0xff800000, 0xd3800000, bits_from(16, 7), three_sources({8, 11, 61}), 0x18000000'00004000},
      {kFromGfx10, 0xff000000, 0xcc000000, bits_from(16, 8), three_sources({8, 11, 61}), 0x18000000'00004000},
      {kGfx9, 0xfc000000, 0xd0000000, bits_from(16, 10), three_sources({8, 11, 61})},
      {kFromGfx10, 0xfc000000, 0xd4000000, bits_from(16, 10), three_sources({8, 11, 61})},
      // VOPD and VOPD3.
      {kGfx11 | kGfx12, 0xfc000000, 0xc8000000, bits_from(17, 9),
       {source_at(0), source_at(32), {9, 8}, {41, 8}}},
      {kCdna5, 0xff000000, 0xcf000000, bits_from(12, 12),
       {{9, 3}, {47}, source_at(0), source_at(32), {48, 8}, {56, 8}, {72, 8}, {80, 8}}},
      // DS.
      {kGfx9, 0xfc000000, 0xd8000000, bits_from(17, 8),
       {{25}, {0, 16}, {32, 8}, {40, 8}, {48, 8}, {56, 8}}, 1 << 16},
      {kGfx12, 0xfc000000, 0xd8000000, bits_from(18, 8), {{16, 2}, {0, 16}, {32, 8}, {40, 8}, {48, 8}, {56, 8}}},
      {kGfx10 | kGfx11, 0xfc000000, 0xd8000000, bits_from(18, 8),
       {{16}, {0, 16}, {32, 8}, {40, 8}, {48, 8}, {56, 8}}, 1 << 17},
      // FLAT, GLOBAL and SCRATCH.
      {kGfx94, 0xfc000000, 0xdc000000, bits_from(18, 7) | bits_from(14, 2),
       {{13}, {55}, {48, 7, {0, 0x7f}}, {32, 8}, {40, 8}, {56, 8}}},
      {kGfx9, 0xfc000000, 0xdc000000, bits_from(18, 7) | bits_from(14, 2),
       {{25}, {55}, {48, 7, {0, 0x7f}}, {32, 8}, {40, 8}, {56, 8}}, 1 << 16},
      {kGfx10, 0xfc000000, 0xdc000000, bits_from(18, 7) | bits_from(14, 2),
       {{25}, {55}, {48, 7, {0, 0x7d}}, {32, 8}, {40, 8}, {56, 8}}, 1 << 16},
      {kGfx11, 0xfc000000, 0xdc000000, bits_from(16, 9),
       {{25}, {55}, {48, 7, {0, 0x7c}}, {32, 8}, {40, 8}, {56, 8}}, 1 << 14},
      {kGfx12, 0xfc000000, 0xec000000, bits_from(14, 8) | bits_from(24, 2),
       {{7}, {48}, {49}, {63}, {8, 6}, {22, 2}, {40, 8}, {0, 7, {0, 0x7c}}, {32, 8}, {55, 8}, {64, 8}},
       bits_from(52, 1)},
      // MUBUF, MTBUF and VBUFFER.
      {kGfx9, 0xfc000000, 0xe0000000, bits_from(18, 7),
       {{15}, {25}, {53, 2}, {0, 12}, {32, 8}, {40, 8}, {48, 5}, {56, 8}}, 1 << 16},
      {kGfx10, 0xfc000000, 0xe0000000, bits_from(18, 8),
       {{17}, {53}, {0, 12}, {32, 8}, {40, 8}, {48, 5}, {56, 8}}, 1 << 14},
      {kGfx11, 0xfc000000, 0xe0000000, bits_from(18, 8),
       {{15}, {17}, {0, 12}, {32, 8}, {40, 8}, {48, 5}, {56, 8}}, 1 << 14},
      {kGfx9 | kGfx11, 0xfc000000, 0xe8000000, bits_from(15, 4), {{32, 8}}},
      {kGfx10, 0xfc000000, 0xe8000000, bits_from(16, 3) | bits_from(53, 1), {{32, 8}}},
      {kGfx12, 0xfc000000, 0xc4000000, bits_from(14, 8),
       {{7}, {40}, {8, 6}, {23, 3}, {55, 7, {1}}, {0, 7}, {32, 8}, {41, 9}, {64, 8}}, bits_from(52, 1)},
      // The tensor instructions, which borrow the encoding of images.
      {kCdna5, 0xfc000000, 0xd0000000, bits_from(14, 8),
       {{5, 2}, {55}, {0, 3, {1}}, {22, 4, {1}}, {32, 8}, {41, 9}, {56, 8, {0x7c}}}},
      // Interpolation, parameter loads, exports and images.
      {kVega, 0xfc000000, 0xd4000000, 0, {}},
      {kGfx10, 0xfc000000, 0xc8000000, 0, {}},
      {kGfx11 | kRdna4, 0xff000000, 0xcd000000, 0, {}},
      {kGfx11 | kRdna4, 0xff000000, 0xce000000, 0, {}},
      {kVega, 0xfc000000, 0xc4000000, 0, {}},
      {kGfx10 | kGfx11 | kRdna4, 0xfc000000, 0xf8000000, 0, {}},
      {kVega | only(Generation::cdna2) | kGfx10 | kGfx11, 0xfc000000, 0xf0000000, 0, {}},
      {kRdna4, 0xfc000000, 0xd0000000, 0, {}},
      {kRdna4, 0xfc000000, 0xe4000000, 0, {}},
  };
  // clang-format on
  return encodings;
}

const Encoding* find_encoding(const Target& target, const CodeWords& words) {
  const auto found = std::ranges::find_if(all_encodings(), [&](const Encoding& encoding) {
    return (encoding.generations & only(target.generation)) != 0 &&
           (words[0] & encoding.mask) == encoding.value;
  });
  return found == all_encodings().end() ? nullptr : &*found;
}

/// The words with a fill in each of the fields, such that LLVM takes them.
std::optional<CodeWords> fill_fields(std::span<const EncodedField> fields, const CodeWords& words,
                                     TextOf text_of) {
  if (fields.empty()) return text_of(words) ? std::optional(words) : std::nullopt;
  for (const u32 fill : fields.front().fills) {
    if (auto filled = fill_fields(fields.subspan(1), fields.front().with(words, fill), text_of))
      return filled;
  }
  return std::nullopt;
}

/// Bits are unused if no other value of theirs is another instruction.
bool are_unused(const CodeWords& words, u32 first, u32 width, TextOf text_of) {
  const std::optional<std::string> text = text_of(words);
  for (u32 index = first; index < first + width; ++index) {
    CodeWords changed = words;
    changed[index / 32] ^= 1U << index % 32;
    if (const auto other = text_of(changed); other && other != text) return false;
  }
  return true;
}

bool may_reset(const EncodedField& each, const CodeWords& reset, TextOf text_of) {
  if (!are_unused(reset, each.first, each.width, text_of)) return false;
  if (each.source == 0) return true;
  // An accumulator is a source without a field, and a carry's register lies where modifiers would.
  const std::string text = text_of(reset).value_or("");
  return text.find("mac_") == std::string::npos && text.find("_co_") == std::string::npos &&
         are_unused(reset, each.source, kSourceBits, text_of);
}

}  // namespace

std::optional<CodeWords> reset_unused_fields(const Target& target, const CodeWords& words, TextOf text_of) {
  const Encoding* encoding = find_encoding(target, words);
  if (encoding == nullptr) return std::nullopt;
  std::optional<CodeWords> reset = fill_fields(encoding->fields, words, text_of);
  if (!reset) return std::nullopt;
  for (const EncodedField& each : encoding->fields) {
    const CodeWords restored = each.with(*reset, each.in(words));
    if (restored != *reset && text_of(restored)) reset = restored;
  }
  for (const EncodedField& each : encoding->fields) {
    if (each.in(*reset) != each.in(words) && !may_reset(each, *reset, text_of)) return std::nullopt;
  }
  return reset;
}

bool has_opcode(const Target& target, const CodeWords& words, TextOf text_of) {
  const Encoding* encoding = find_encoding(target, words);
  if (encoding == nullptr || encoding->opcode == 0) return encoding != nullptr;
  // Without the first source, which may ask for SDWA or DPP.
  const u64 bare =
      join_words(words[0], words[1]) & ((encoding->mask & ~low_bits(kSourceBits)) | encoding->opcode);
  return std::ranges::any_of(std::array{bare, bare | encoding->needed}, [&](u64 bits) {
    const CodeWords plain = {low_word(bits), high_word(bits)};
    return fill_fields(find_encoding(target, plain)->fields, plain, text_of).has_value();
  });
}

}  // namespace gfxsim::isa
