// Conversions to and from fp8, fp6 and fp4: packed, scaled, and with stochastic rounding.
#include <fmt/format.h>

#include <cmath>

#include "isa_models/decode/table.h"
#include "isa_models/numbers/float_rules.h"
#include "isa_models/numbers/format.h"
#include "isa_models/vector/dpp.h"
#include "isa_models/vector/lane_bits.h"
#include "isa_models/vector/operands.h"

namespace gfxsim::isa {
namespace {

enum class Scale : u8 {
  none,
  exponent,  // of an f32 in each lane
  block,     // an E8M0 byte that scale_sel picks from a lane of the same matrix row
};

/// What a mnemonic says. Operands come in the order: values, noise, scale.
struct Form {
  Format to;
  Format from;
  u32 count = 1;
  u32 value_operands = 1;  // two supply alternate elements
  Scale scale = Scale::none;
  bool stochastic = false;
};

struct Conversion {
  Form form;
  std::array<Row, 2> values{};
  Row noise = 0;
  Row scale = 0;
  u32 result_words = 0;
  bool flushes_f32 = false;
  bool saturate = false;
  bool saturates_infinity = false;
  bool infinity_is_nan = false;
  bool negative_nan = false;
  i32 noise_bits = 32;
  bool noise_by_halves = false;  // each word of noise serves two elements
  u32 first_scale_lane = 0;
  std::array<u32, 2> scale_byte{};  // for lanes 0 to 15, and 16 to 31
};

f64 scale_of(const Wave& wave, const Conversion& conversion, u32 lane) {
  switch (conversion.form.scale) {
    case Scale::exponent:
      return decode(Format::e8m0, wave.vgpr[conversion.scale + lane] >> 23);
    case Scale::block: {
      const u32 word = wave.vgpr[conversion.scale + conversion.first_scale_lane + lane % 16];
      return decode(Format::e8m0, word >> 8 * conversion.scale_byte[lane / 16 % 2]);
    }
    default:
      return 1;
  }
}

void convert(Wave& wave, const Step& step) {
  const auto& conversion = step.detail<Conversion>();
  const Form& form = conversion.form;
  const u32 from_bits = bits_of(form.from);
  const u32 to_bits = bits_of(form.to);
  const bool narrows = to_bits < from_bits;
  std::fill_n(wave.vgpr + step.d, conversion.result_words * wave.lanes, 0);
  for (u32 lane = 0; lane < wave.lanes; ++lane) {
    const f64 scale = scale_of(wave, conversion, lane);
    u32 noise = wave.vgpr[conversion.noise + lane];
    for (u32 index = 0; index < form.count; ++index) {
      const u32* rows = wave.vgpr + conversion.values[index % form.value_operands] + lane;
      f64 value = decode(
          form.from, read_lane_bits(rows, wave.lanes, index / form.value_operands * from_bits, from_bits));
      if (conversion.flushes_f32) value = flush_denormal(static_cast<f32>(value));
      if (conversion.infinity_is_nan && std::isinf(value)) value = std::copysign(NAN, value);
      if (conversion.negative_nan && std::isnan(value)) value = op::invalid_nan<f64>();
      Rounding rounding{conversion.saturate && (conversion.saturates_infinity || !std::isinf(value)),
                        std::nullopt, conversion.noise_bits};
      if (form.stochastic) {
        rounding.noise = !conversion.noise_by_halves ? noise
                         : index % 2 == 0            ? noise << 16
                                                     : noise & 0xffff0000;
        if (!conversion.noise_by_halves || index % 2 == 1) noise = op::next_random(noise);
      }
      const u32 code = encode(form.to, narrows ? value / scale : value * scale, rounding);
      or_lane_bits(wave.vgpr + step.d + lane, wave.lanes, index * to_bits, to_bits, code);
    }
  }
}

Type type_of(Format format) {
  return format == Format::f32    ? Type::f32
         : format == Format::f16  ? Type::f16
         : format == Format::bf16 ? Type::bf16
                                  : Type::b32;
}

/// Which part of its register a source of `width` bits is.
Field source_part(Lowering& lowering, const Operand& operand, u32 width) {
  if (width >= 32) return {};
  // LLVM may print the choice twice, as the register's half and as op_sel.
  u32 index = field(lowering.list("op_sel"), 0, width == 8 ? 2 : 1);
  if (operand.half == Operand::Half::high) index = 1;
  if (width == 8) index = lowering.number_or("byte_sel", index);
  if (const auto selector = lowering.text("src0_sel"); selector && *selector != "DWORD") {
    const auto number = static_cast<u32>(selector->back() - '0');
    return selector->starts_with("WORD") ? Field{number * 16, 16} : Field{number * 8, 8};
  }
  return {index * width, width};
}

Placement result_place(Lowering& lowering, u32 width, u32 enabled) {
  Placement place{.enabled = enabled, .always_staged = true};
  if (width >= 32) return place;
  const u32 op_sel = lowering.list("op_sel");
  // op_sel lists the sources and then the destination; a byte takes bits 2 and 3.
  u32 index = width == 8 ? lowering.number_or("byte_sel", field(op_sel, 2, 2))
                         : field(op_sel, lowering.operand_count() - 1, 1);
  if (lowering.operand(0).half == Operand::Half::high) index = 1;
  place.field = {index * width, width};
  place.keeps_rest = true;
  return place;
}

void select_block_scale(Lowering& lowering, Conversion& conversion) {
  const u32 select = lowering.number_or("scale_sel", 0);
  conversion.first_scale_lane = field(select, 0, 1) * 16;
  if (bits_of(conversion.form.from) == 8) {
    if (bit(select, 3)) lowering.unsupported("scale_sel for blocks of 16");
    conversion.scale_byte.fill(field(select, 1, 1) * 2 + field(select, 2, 1));
  } else if (bit(select, 2)) {
    conversion.scale_byte = {field(select, 1, 1), field(select, 1, 1) + 2};
  } else {
    conversion.scale_byte = {field(select, 1, 1) * 2, field(select, 1, 1) * 2 + 1};
  }
}

Format flavour(Lowering& lowering, Format format, const Form& form) {
  if (format == Format::fp8 && form.scale == Scale::none && lowering.has(Feature::nvfp4) &&
      lowering.flag("clamp")) {
    return Format::e5m3;
  }
  if (!lowering.has(Feature::fp8_fnuz)) return format;
  return format == Format::fp8 ? Format::fp8_fnuz : format == Format::bf8 ? Format::bf8_fnuz : format;
}

/// The rules for denormals, NaN, infinity and overflow.
void choose_specials(Lowering& lowering, Conversion& conversion) {
  const Form& form = conversion.form;
  conversion.flushes_f32 = form.from == Format::f32 && form.to != Format::bf16 &&
                           !bit(float_mode(lowering, mode::kDenormal, Type::f32), 0);
  conversion.negative_nan = lowering.has(Feature::canonical_fp8_nan);
  if (bits_of(form.to) > 8) {
    conversion.saturate = limits_overflow(lowering, type_of(form.to));
  } else if (bit(lowering.context().mode, mode::kFp16Overflow)) {
    conversion.saturate = true;
    conversion.saturates_infinity = !lowering.has(Feature::saturation_keeps_infinity);
    conversion.infinity_is_nan = form.scale != Scale::none && lowering.has(Feature::scaled_infinity_is_nan);
  }
}

void lower_conversion(Lowering& lowering, const Form& form) {
  lowering.runs_on(Pipe::vector);
  Conversion conversion{form};
  conversion.form.from = flavour(lowering, form.from, form);
  conversion.form.to = flavour(lowering, form.to, form);
  const u32 source_width = form.count / form.value_operands * bits_of(form.from);
  const u32 source_words = (source_width + 31) / 32;
  u32 enabled = slot::kExec;
  u32 index = 0;
  for (; index < form.value_operands; ++index) {
    const Operand& operand = lowering.operand(index + 1);
    Row& row = conversion.values[index];
    if (source_words > 1) {
      if (operand.has_modifiers()) lowering.unsupported("a source modifier");
      row = source_words == 2 ? fetch(lowering, operand, Type::u64, source_port(index))
                              : lowering.read_vector(operand, source_port(index), source_words);
    } else {
      const bool is_pair = source_width == 32 && bits_of(form.from) == 16;
      row = fetch(lowering, operand, type_of(form.from), source_port(index));
      if (index == 0) row = apply_dpp(lowering, row, 1, enabled);
      row = extract(lowering, row, source_part(lowering, operand, source_width));
      row = apply_signs(lowering, row, operand, is_pair ? Type::pair_f16 : type_of(form.from));
    }
  }
  if (form.stochastic) {
    conversion.noise = fetch_plain(lowering, lowering.operand(index + 1), Type::b32, source_port(index));
    conversion.noise_by_halves = form.count > 1 && lowering.has(Feature::nvfp4);
    ++index;
  }
  // abs and neg leave the scale's exponent as it is.
  if (form.scale != Scale::none)
    conversion.scale = fetch(lowering, lowering.operand(index + 1), Type::f32, source_port(index));
  if (form.scale == Scale::block) select_block_scale(lowering, conversion);
  choose_specials(lowering, conversion);
  if (form.scale == Scale::none && bits_of(form.to) < bits_of(form.from)) {
    // The guides say that these are ignored.
    for (const char* modifier : {"clamp", "mul", "div"}) lowering.flag(modifier);
    conversion.noise_bits = encoding_of(form.from).mantissa_bits - encoding_of(form.to).mantissa_bits;
  }

  const u32 result_width = form.count * bits_of(form.to);
  conversion.result_words = (result_width + 31) / 32;
  const Placement place = result_place(lowering, result_width, enabled);
  lowering.mark(trait::kShiftsResult, place.field.first != 0 || (form.to == Format::fp4 && form.count == 2));
  lowering.instruction().result = type_of(form.to);
  const Destination destination(lowering, lowering.operand(0), conversion.result_words, place);
  lowering.emit({.run = convert, .d = destination.row(), .imm = lowering.keep(conversion)});
  destination.commit();
}

struct Named {
  const char* name;
  Format format;
};

constexpr std::array<Named, 3> kWide = {{{"f32", Format::f32}, {"f16", Format::f16}, {"bf16", Format::bf16}}};
constexpr std::array<Named, 5> kNarrow = {{{"fp8", Format::fp8},
                                           {"bf8", Format::bf8},
                                           {"fp6", Format::fp6},
                                           {"bf6", Format::bf6},
                                           {"fp4", Format::fp4}}};

void add_form(Table& table, std::string_view prefix, const Named& to, const Named& from, Form form) {
  form.to = to.format;
  form.from = from.format;
  table.add(fmt::format("v_cvt_{}{}_{}", prefix, to.name, from.name),
            [form](Lowering& lowering) { lower_conversion(lowering, form); });
}

/// Adds every combination; LLVM knows which of them a target has.
void add_pair_of_formats(Table& table, const Named& wide, const Named& narrow) {
  for (const u32 count : {1, 2, 8, 16, 32}) {
    const std::string packed = count == 1 ? "" : count == 2 ? "pk_" : fmt::format("pk{}_", count);
    const u32 operands = count == 2 && wide.format == Format::f32 ? 2 : 1;
    if (count <= 2 && bits_of(narrow.format) == 8) {
      add_form(table, packed, wide, narrow, {{}, {}, count});
      add_form(table, count == 1 ? "sr_" : "pk_", narrow, wide,
               {{}, {}, count, operands, Scale::none, count == 1});
    }
    add_form(table, "scalef32_" + packed, wide, narrow, {{}, {}, count, 1, Scale::exponent});
    add_form(table, "scalef32_" + packed, narrow, wide, {{}, {}, count, operands, Scale::exponent});
    add_form(table, "scalef32_sr_" + packed, narrow, wide, {{}, {}, count, 1, Scale::exponent, true});
    if (count > 2) add_form(table, "scale_" + packed, wide, narrow, {{}, {}, count, 1, Scale::block});
  }
  add_form(table, "scalef32_2xpk16_", narrow, wide, {{}, {}, 32, 2, Scale::exponent});
}

}  // namespace

void add_narrow_convert(Table& table) {
  for (const Named& wide : kWide) {
    for (const Named& narrow : kNarrow) add_pair_of_formats(table, wide, narrow);
    if (wide.format == Format::f32) continue;
    add_form(table, "sr_", wide, kWide[0], {{}, {}, 1, 1, Scale::none, true});
    add_form(table, "sr_pk_", wide, kWide[0], {{}, {}, 2, 2, Scale::none, true});
  }
}

}  // namespace gfxsim::isa
