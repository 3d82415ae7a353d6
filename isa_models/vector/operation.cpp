#include "isa_models/vector/operation.h"

#include <cmath>

#include "isa_models/vector/dpp.h"

namespace gfxsim::isa {
namespace {

constexpr u32 kTowardZero = 3;

template <class T>
constexpr auto kClamp = [](T value, Immediate keeps_nan) {
  using Wide = std::conditional_t<std::is_same_v<T, f64>, f64, f32>;
  const Wide wide = value;
  if (keeps_nan.value != 0 && std::isnan(wide)) return value;
  return T(wide > 0 ? std::min<Wide>(wide, 1) : Wide{0});
};

template <class T>
constexpr auto kClampPair = [](Pair<T> pair, Immediate keeps_nan) {
  return Pair<T>{kClamp<T>(pair.low, keeps_nan), kClamp<T>(pair.high, keeps_nan)};
};

/// An output modifier takes -0 and denormals for +0. What it makes too small itself keeps its sign.
template <class T>
constexpr auto kScale = [](T value, Immediate how) {
  const auto factor = std::bit_cast<f32>(how.value);
  if (exponent_field(value) == 0) return T{};
  if (op::is_nan(value)) return value;
  const bool underflows = exponent_field(value) == 1 && factor < 1;
  return underflows ? from_bits<T>(bits_of(value) & FloatBits<T>::kSign) : T(value * factor);
};

constexpr auto kSelectHalves = [](u32 word, Immediate high) {
  return (word >> (high.value & 1) * 16 & 0xffff) | (word >> (high.value >> 1) * 16) << 16;
};

void and_masks(Wave& wave, const Step& step) {
  for (u32 word = 0; word < wave.lanes / 32; ++word) {
    wave.sgpr[step.d + word] = wave.sgpr[step.a + word] & wave.sgpr[step.b + word];
  }
}

void read_lane_zero(Wave& wave, const Step& step) { wave.sgpr[step.d] = wave.vgpr[step.a]; }

bool is_pair(Type type) { return type == Type::pair16 || type == Type::pair_f16 || type == Type::pair_bf16; }

Field sdwa_field(Lowering& lowering, std::string_view modifier) {
  const std::string_view name = lowering.text(modifier).value_or("DWORD");
  const auto index = static_cast<u32>(name.back() - '0');
  if (name.starts_with("BYTE_")) return {index * 8, 8};
  if (name.starts_with("WORD_")) return {index * 16, 16};
  return {};
}

class OperationLowering {
 public:
  OperationLowering(Lowering& lowering, const Operation& operation, const Overrides& overrides)
      : lowering_(lowering), operation_(operation), overrides_(overrides), op_sel_(lowering.list("op_sel")) {
    lowering.runs_on(operation.is(kTranscendental) ? Pipe::transcendental : Pipe::vector);
    row_sources_ = static_cast<u32>(std::ranges::count_if(
        operation.sources, [](Type type) { return type != Type::none && type != Type::lane_bit; }));
    const bool names_result = !operation.is(kWritesExec) || lowering.has(Feature::cmpx_writes_mask);
    first_source_ = (names_result ? 1 : 0) + (operation.carries ? 1 : 0);
    extras_.immediate = operation.ruled ? rules().flags : overrides.immediate;
    enabled_ = overrides.enabled;
    describe();
  }

  void lower() {
    const u32 scalars = has_plain_scalars() ? operation_.scalars : 0;
    std::array<Row, 3> rows{};
    for (u32 index = 0; index < row_sources_; ++index) {
      const std::optional<Row>& given = overrides_.sources[index];
      rows[index] = bit(scalars, index) ? lowering_.read_scalar(lowering_.operand(first_source_ + index),
                                                                operation_.sources[index])
                    : given             ? *given
                                        : fetch_source(index);
    }
    if (operation_.sources[row_sources_] == Type::lane_bit) extras_.mask_in = static_cast<u16>(read_mask());
    Step step{scalars != 0 ? operation_.with_scalars : operation_.run, 0, rows[0], rows[1], rows[2]};
    if (operation_.saturating != nullptr && clamps()) step.run = operation_.saturating;
    if (operation_.result == Type::lane_bit) {
      lower_compare(step);
    } else if (lowering_.operand(0).is_vector()) {
      lower_vector_result(step);
    } else {
      step.d = lowering_.stage_rows();
      compute(step);
      lowering_.emit({read_lane_zero, lowering_.write_scalars(lowering_.operand(0), 1), step.d, slot::kZero},
                     Opcode::read_lane);
    }
  }

 private:
  /// Records what the operation's signature tells.
  void describe() {
    Instruction& instruction = lowering_.instruction();
    const Type first = operation_.sources[0];
    const Type result = instruction.result = operation_.result;
    if (first == Type::f64) {
      instruction.rate = Rate::f64;
    } else if (operation_.is(kTranscendental)) {
      instruction.rate = Rate::slow;
    } else if (instruction.is(trait::kDot) || (is_pair(first) && is_pair(result))) {
      instruction.rate = Rate::packed;
    }
    // From RDNA 3, the f64 ones run with the other VALU instructions.
    lowering_.mark(trait::kTranscendental,
                   operation_.is(kTranscendental) && (first != Type::f64 || !lowering_.has(Feature::wave32)));
    lowering_.mark(trait::kWideInteger, (result == Type::u64 || result == Type::i64) && row_sources_ > 1);
    lowering_.mark(trait::kShiftsResult, bit(op_sel_, row_sources_));
  }

  Role role_of(u32 index) {
    if (!lowering_.instruction().is(trait::kDot)) return Role::none;
    return index == 2 ? Role::addend : Role::factor;
  }

  bool has_plain_scalars() const {
    bool all = true;
    for_each_bit(operation_.scalars, [&](u32 index) {
      all &= !overrides_.sources[index] && is_plain_scalar(lowering_, first_source_ + index);
    });
    return all;
  }

  bool clamps() { return lowering_.flag("clamp") && !operation_.is(kIgnoresClamp); }

  bool flushes(Type type, u32 denormal_bit) {
    return operation_.is(kFlushesDenormals) ||
           !bit(float_mode(lowering_, mode::kDenormal, type), denormal_bit);
  }

  FloatRules rules() {
    FloatRules rules = float_rules(lowering_, operation_.result);
    if (operation_.is(kFlushesDenormals) || output_factor() != 1) rules.flags |= FloatRules::kFlushesResult;
    return rules;
  }

  u32 rounding() {
    if (operation_.is(kRoundsToNearest) || operation_.is(kTranscendental)) return 0;
    if (operation_.is(kRoundsTowardZero)) return kTowardZero;
    return float_mode(lowering_, mode::kRound,
                      operation_.is(kRoundsBySource) ? operation_.sources[0] : operation_.result);
  }

  Row fetch_source(u32 index) {
    const Type type = operation_.sources[index];
    const bool is_accumulator = operation_.is(kAccumulates) && index + 1 == row_sources_;
    const Operand& operand = lowering_.operand(is_accumulator ? 0 : first_source_ + index);
    const Port port = is_accumulator ? Port::destination
                                     : source_port(operation_.is(kConstantFactor) && index == 1 ? 2 : index);
    Row row = operation_.is(kRepeatsConstants) && is_pair(type) && operand.is_inline()
                  ? repeat_constant(operand, type)
                  : fetch(lowering_, operand, type, port, role_of(index));
    if (index == 1) check_dpp_source1(lowering_, operand);
    if (index == (operation_.is(kSwapsSources) ? 1 : 0))
      row = apply_dpp(lowering_, row, words_of(type), enabled_);
    if (!is_pair(type)) {
      row = extract(lowering_, row, source_field(operand, index, is_accumulator));
    } else if (!operation_.is(kKeepsPairs)) {
      row = select_halves(row, index);
    }
    row = operation_.is(kAbsNegatesHigh) && is_pair(type)
              ? change_signs(lowering_, row, 1, 0,
                             (operand.negate ? 0x8000 : 0) | (operand.absolute ? 0x80000000 : 0))
              : apply_signs(lowering_, row, operand, type);
    if (type == Type::f32 && is_pair(operation_.sources[0])) {
      // The addend of a dot product: NEG_HI is its abs.
      const auto sign_if = [&](std::string_view name) {
        return bit(lowering_.list(name), index) ? 0x80000000 : 0;
      };
      row = change_signs(lowering_, row, 1, sign_if("neg_hi"), sign_if("neg_lo"));
    }
    const bool keeps =
        operation_.is(kKeepsDenormalSources) || (index == 0 && operation_.is(kKeepsFirstDenormal));
    return !keeps && flushes(type, 0) ? flush_denormals(lowering_, row, type) : row;
  }

  Row repeat_constant(const Operand& operand, Type pair) {
    const u64 bits =
        lowering_.constant(operand, pair == Type::pair_bf16 ? Type::bf16 : Type::f16).value_or(0);
    return broadcast(lowering_, (low_word(bits) & 0xffff) * 0x10001);
  }

  Field source_field(const Operand& operand, u32 index, bool is_accumulator) {
    if (lowering_.syntax().sdwa && !is_accumulator) {
      Field part = sdwa_field(lowering_, index == 0 ? "src0_sel" : "src1_sel");
      part.sign_extend = operand.sign_extend;
      return part;
    }
    if (operand.half != Operand::Half::high && !bit(op_sel_, index)) return {};
    if (!is_16_bit(operation_.sources[index])) lowering_.unsupported("op_sel on a 32-bit source");
    return {16, 16};
  }

  Row select_halves(Row row, u32 index) {
    const u32 high = field(op_sel_, index, 1) | field(lowering_.list("op_sel_hi", 7), index, 1) << 1;
    if (high != 0b10) {
      const Row selected = lowering_.stage_rows();
      lowering_.emit({.run = for_lanes(kSelectHalves), .d = selected, .a = row, .imm = lane_immediate(high)});
      row = selected;
    }
    const u32 flip =
        field(lowering_.list("neg_lo"), index, 1) << 15 | field(lowering_.list("neg_hi"), index, 1) << 31;
    return change_signs(lowering_, row, 1, 0, flip);
  }

  u32 read_mask() {
    const u32 index = first_source_ + row_sources_;
    if (index >= lowering_.operand_count())
      return lowering_.read_slot(slot::kVcc, lowering_.mask_words(), Role::mask);
    return lowering_.read_scalars(lowering_.operand(index), lowering_.mask_words(), Role::mask);
  }

  /// The step that moves a staged mask to `to`, without the lanes that DPP disables.
  TypedStep move_mask(u32 to) const {
    return {{and_masks, to, extras_.mask_out, enabled_ == slot::kExec ? extras_.mask_out : enabled_},
            Opcode::and_masks};
  }

  void lower_compare(Step step) {
    lowering_.read_exec();
    lowering_.flag("clamp");  // asks for an exception on NaN, and none is raised here
    const u32 words = lowering_.mask_words();
    std::vector<u32> destinations;
    if (first_source_ != 0) destinations.push_back(lowering_.write_scalars(lowering_.operand(0), words));
    if (operation_.is(kWritesExec)) destinations.push_back(lowering_.write_slot(slot::kExec, words));
    const bool direct = destinations.size() == 1 && enabled_ == slot::kExec;
    extras_.mask_out = static_cast<u16>(direct ? destinations.front() : lowering_.stage_slots());
    step.imm = std::bit_cast<u64>(extras_);
    lowering_.emit(step);
    if (direct) return;
    for (const u32 destination : destinations) lowering_.emit(move_mask(destination));
  }

  Placement placement() {
    if (overrides_.placement) return *overrides_.placement;
    if (lowering_.syntax().sdwa && words_of(operation_.result) == 1) {
      Field part = sdwa_field(lowering_, "dst_sel");
      const std::string_view rest = lowering_.text("dst_unused").value_or("");
      part.sign_extend = rest == "UNUSED_SEXT";
      const bool preserves = rest == "UNUSED_PRESERVE";
      lowering_.mark(trait::kShiftsResult, !part.is_whole());
      lowering_.mark(trait::kInserts, preserves && !part.is_whole());
      return {.field = part, .keeps_rest = preserves};
    }
    if (!is_16_bit(operation_.result)) return {};
    const Operand::Half half = lowering_.operand(0).half;
    const bool high = half == Operand::Half::whole ? bit(op_sel_, row_sources_) : half == Operand::Half::high;
    const bool clears =
        operation_.is(kClearsOtherHalf) ||
        (lowering_.has(Feature::legacy_16_bit) && row_sources_ < 3 && !operation_.is(kKeepsOtherHalf));
    if (clears && !high) return {};
    return {.field = {high ? 16U : 0U, 16}, .keeps_rest = true};
  }

  void lower_vector_result(Step step) {
    Placement place = placement();
    place.enabled = enabled_;
    const Destination destination(lowering_, lowering_.operand(0), words_of(operation_.result), place);
    step.d = destination.row();
    std::optional<u32> late_carry;
    if (operation_.carries) {
      const u32 carry = lowering_.write_scalars(lowering_.operand(1), lowering_.mask_words());
      if (carry == slot::kExec || enabled_ != slot::kExec) late_carry = carry;
      extras_.mask_out = static_cast<u16>(late_carry ? lowering_.stage_slots() : carry);
    }
    compute(step);
    destination.commit();
    if (late_carry) lowering_.emit(move_mask(*late_carry));
  }

  void compute(Step step) {
    const Type type = operation_.result;
    step.imm = std::bit_cast<u64>(extras_);
    emit_rounded(lowering_, step, rounding(), operation_.opcode);
    if (!is_float(type)) {
      // A conversion to an integer saturates anyway, and output modifiers apply only to floats.
      if (is_float(operation_.sources[0]) || operation_.is(kIgnoresClamp)) lowering_.flag("clamp");
      lowering_.flag("mul");
      lowering_.flag("div");
      return;
    }
    apply_output_modifier(step.d);
    if (clamps()) emit_clamp(lowering_, step.d, type);
    if (!operation_.is(kKeepsDenormalResult) && flushes(type, 1))
      lowering_.emit(copy_rows(step.d, flush_denormals(lowering_, step.d, type), words_of(type)));
  }

  /// What the output modifier multiplies by, where it applies.
  f32 output_factor() {
    const f32 factor =
        static_cast<f32>(lowering_.number_or("mul", 1)) / static_cast<f32>(lowering_.number_or("div", 1));
    if (is_pair(operation_.result) && lowering_.has(Feature::pairs_ignore_omod)) return 1;
    // Before RDNA 4, hardware ignores the modifier in IEEE mode and where denormal results are kept.
    const bool ieee = bit(lowering_.context().mode, mode::kIeee) || operation_.is(kAlwaysIeee);
    return lowering_.has(Feature::dx10_clamp) && (ieee || !flushes(operation_.result, 1)) ? 1 : factor;
  }

  void apply_output_modifier(Row row) {
    const f32 factor = output_factor();
    const Type type = operation_.result;
    if (factor == 1) return;
    Step step{.d = row, .a = row, .imm = lane_immediate(bits_of(factor))};
    switch (type) {
      case Type::f16:
        step.run = for_lanes(kScale<F16>);
        break;
      case Type::f32:
        step.run = for_lanes(kScale<f32>);
        break;
      case Type::f64:
        step.run = for_lanes(kScale<f64>);
        break;
      default:
        lowering_.unsupported("an output modifier");
    }
    // Scaling is exact, so the rounding decides only what overflow gives.
    emit_rounded(lowering_, step, limits_overflow(lowering_, type) ? kTowardZero : rounding());
  }

  Lowering& lowering_;
  const Operation& operation_;
  const Overrides& overrides_;
  u32 op_sel_;
  u32 row_sources_ = 0;
  u32 first_source_ = 0;
  u32 enabled_ = slot::kExec;
  LaneExtras extras_;
};

}  // namespace

bool is_plain_scalar(const Lowering& lowering, u32 index) {
  const Syntax& syntax = lowering.syntax();
  return !lowering.shape().plain_steps && syntax.modifiers.empty() && !syntax.sdwa && !syntax.dpp &&
         !lowering.operand(index).is_vector() &&
         std::ranges::none_of(syntax.operands, &Operand::has_modifiers);
}

void emit_clamp(Lowering& lowering, Row row, Type type) {
  // MODE lost its DX10_CLAMP bit with RDNA 4, where NaN always clamps to 0.
  const bool keeps_nan = lowering.has(Feature::dx10_clamp) && !bit(lowering.context().mode, mode::kDx10Clamp);
  Step step{.d = row, .a = row, .imm = lane_immediate(keeps_nan ? 1 : 0)};
  switch (type) {
    case Type::f16:
      step.run = for_lanes(kClamp<F16>);
      break;
    case Type::bf16:
      step.run = for_lanes(kClamp<BF16>);
      break;
    case Type::f64:
      step.run = for_lanes(kClamp<f64>);
      break;
    case Type::pair_f16:
      step.run = for_lanes(kClampPair<F16>);
      break;
    case Type::pair_bf16:
      step.run = for_lanes(kClampPair<BF16>);
      break;
    default:
      step.run = for_lanes(kClamp<f32>);
  }
  lowering.emit(step);
}

void lower_operation(Lowering& lowering, const Operation& operation, const Overrides& overrides) {
  OperationLowering(lowering, operation, overrides).lower();
}

Rule rule_for(const Operation& operation) {
  return [operation](Lowering& lowering) { lower_operation(lowering, operation); };
}

Rule rule_for(const Operation& operation, Feature feature, u32 flags) {
  return [=](Lowering& lowering) {
    Operation here = operation;
    if (lowering.has(feature)) here.flags |= flags;
    lower_operation(lowering, here);
  };
}

}  // namespace gfxsim::isa
