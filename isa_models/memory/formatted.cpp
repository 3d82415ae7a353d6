// Buffer loads and stores that convert between an element format and 32-bit or 16-bit components.
#include <fmt/format.h>

#include <cstring>

#include "isa_models/decode/table.h"
#include "isa_models/errors.h"
#include "isa_models/memory/buffer_format.h"
#include "isa_models/memory/transfer.h"
#include "isa_models/numbers/half.h"
#include "isa_models/vector/lane_bits.h"

namespace gfxsim::isa {
namespace {

struct Form {
  Direction direction;
  u32 components;
  u32 register_bits;  // of a component
  bool typed;         // the instruction gives the format, and not the descriptor
  bool high_half = false;
};

struct Access {
  Form form;
  Addressing addressing;
  BufferFormat given;
  std::string mnemonic;

  u32 words() const { return (form.components * form.register_bits + 31) / 32; }
  [[noreturn]] void unsupported(std::string_view what) const {
    throw Unsupported(fmt::format("{} of {} is not modelled", what, mnemonic));
  }
};

// A selector gives the constant 0 or 1, or from 4 on a component in memory.
constexpr u32 kSelectOne = 1;
constexpr u32 kFirstComponent = 4;

u32 flags_of(const Wave& wave, const Access& access) { return wave.sgpr[access.addressing.descriptor + 3]; }

/// Without a format, a load gives zeros and a store is dropped.
bool is_unbound(const Wave& wave, const Access& access) {
  const Buffer buffer(wave, access.addressing.descriptor, access.addressing.descriptor_kind);
  return !access.form.typed &&
         (buffer.kind <= DescriptorKind::gfx9_4 ? buffer.stride_extension == 0 : !buffer.bound);
}

BufferFormat format_of(const Wave& wave, const Access& access) {
  const BufferFormat format =
      access.form.typed ? access.given
                        : descriptor_format(access.addressing.descriptor_kind, flags_of(wave, access));
  if (format.bits == 0) access.unsupported("this data format");
  return format;
}

u32 selector_of(const Wave& wave, const Access& access, const BufferFormat& format, u32 component) {
  if (access.form.typed) return component < format.components ? kFirstComponent + component : 0;
  return field(flags_of(wave, access), 3 * component, 3);
}

LanePointers locate_component(Wave& wave, const Access& access, const BufferFormat& format, u32 component) {
  LanePointers pointers;
  const u32 bytes = format.bits / 8;
  Addressing addressing = access.addressing;
  addressing.formatted_bytes = format.bytes();
  locate(wave, addressing, component * bytes, {access.form.direction, bytes}, pointers);
  return pointers;
}

u32 to_16_bits(const BufferFormat& format, u32 word) {
  if (format.is_integer()) return word & 0xffff;
  const auto real = from_bits<f32>(word);
  return (format.bits == 32 ? truncate_to_f16(real) : F16(real)).bits;
}

u32 from_16_bits(const BufferFormat& format, u32 half) {
  return BufferFormat{16, 1, format.is_integer() ? format.number : BufferFormat::Number::floating}.widen(
      half);
}

void load_formatted(Wave& wave, const Step& step) {
  const auto& access = step.detail<Access>();
  std::fill_n(wave.vgpr + step.d, access.words() * wave.lanes, 0);
  if (is_unbound(wave, access)) return;
  const BufferFormat format = format_of(wave, access);
  const u32 width = access.form.register_bits;
  for (u32 component = 0; component < access.form.components; ++component) {
    const u32 selector = selector_of(wave, access, format, component);
    if (selector == 0) continue;
    const bool is_one = selector == kSelectOne;
    if (!is_one && selector - kFirstComponent >= format.components)
      access.unsupported("a DST_SEL beyond the format");
    const LanePointers pointers =
        is_one ? LanePointers{} : locate_component(wave, access, format, selector - kFirstComponent);
    for (u32 lane = 0; lane < wave.lanes; ++lane) {
      u32 stored = 0;
      if (!is_one) std::memcpy(&stored, pointers[lane], format.bits / 8);
      const u32 word = !is_one ? format.widen(stored) : format.is_integer() ? 1 : bits_of(1.0F);
      or_lane_bits(wave.vgpr + step.d + lane, wave.lanes, component * width, width,
                   width == 16 ? to_16_bits(format, word) : word);
    }
  }
}

void store_formatted(Wave& wave, const Step& step) {
  const auto& access = step.detail<Access>();
  if (is_unbound(wave, access)) return;
  const BufferFormat format = format_of(wave, access);
  const u32 width = access.form.register_bits;
  if (format.components > access.form.components)
    access.unsupported("a format with more components than the data");
  for (u32 component = 0; component < format.components; ++component) {
    if (selector_of(wave, access, format, component) != kFirstComponent + component)
      access.unsupported("a DST_SEL that reorders");
    const LanePointers pointers = locate_component(wave, access, format, component);
    for (u32 lane = 0; lane < wave.lanes; ++lane) {
      const u32 given = read_lane_bits(wave.vgpr + step.a + lane, wave.lanes,
                                       access.form.high_half ? 16 : component * width, width);
      const u32 stored = format.narrow(width == 16 ? from_16_bits(format, given) : given);
      std::memcpy(pointers[lane], &stored, format.bits / 8);
    }
  }
}

/// An odd count of 16-bit components fills only half of the last register.
void place_loaded(Lowering& lowering, const Access& access, Row loaded) {
  const Form& form = access.form;
  Operand part = lowering.operand(0);
  part.count = 1;
  for (u32 word = 0; word < access.words(); ++word, ++part.index) {
    const bool is_half = (word + 1) * 32 > form.components * form.register_bits;
    if (is_half) lowering.instruction().loaded_bits = form.high_half ? kHighHalf : kLowHalf;
    const bool keeps_rest = is_half && !lowering.shape().d16_clears_other_half;
    const Destination destination(
        lowering, keeps_rest ? half_of(part, form.high_half) : part, 1,
        {.field = is_half ? Field{form.high_half ? 16U : 0U, 16} : Field{}, .keeps_rest = keeps_rest});
    lowering.emit(copy_rows(destination.row(), lowering.row_after(loaded, word), 1));
    destination.commit();
  }
}

Rule formatted_rule(Form form) {
  return [form](Lowering& lowering) {
    const bool loads = form.direction == Direction::load;
    lowering.runs_on(Pipe::vector_memory, loads ? Completion::load : Completion::store);
    lowering.mark(trait::kFormatted);
    lowering.instruction().direction = form.direction;
    const Access access{form, read_addressing(lowering, Segment::buffer, 1, 0, 4),
                        named_format(lowering.text("format").value_or("")), lowering.syntax().mnemonic};
    if (loads) {
      const Row loaded = lowering.stage_rows(access.words());
      lowering.emit({.run = load_formatted, .d = loaded, .imm = lowering.keep(access)});
      place_loaded(lowering, access, loaded);
    } else {
      const Operand& data = lowering.operand(0);
      const bool is_half = form.components * form.register_bits == 16;
      lowering.emit({.run = store_formatted,
                     .a = lowering.read_vector(is_half ? half_of(data, form.high_half) : data,
                                               Port::destination, access.words(), Role::stored),
                     .imm = lowering.keep(access)});
    }
  };
}

}  // namespace

void add_formatted(Table& table) {
  for (const Direction direction : {Direction::load, Direction::store}) {
    const std::string name = direction == Direction::load ? "buffer_load_" : "buffer_store_";
    for (const bool typed : {false, true}) {
      const std::string prefix = (typed ? "t" : "") + name;
      for (u32 count = 1; count <= 4; ++count) {
        const std::string components("xyzw", count);
        table.add_prefixed(prefix, "format_" + components, formatted_rule({direction, count, 32, typed}));
        table.add_prefixed(prefix, "{format_d16,d16_format}_" + components,
                           formatted_rule({direction, count, 16, typed}));
      }
    }
    table.add(name + "{format_d16_hi,d16_hi_format}_x", formatted_rule({direction, 1, 16, false, true}));
  }
}

}  // namespace gfxsim::isa
