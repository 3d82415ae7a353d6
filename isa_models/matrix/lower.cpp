// Matrix instructions: their modifiers and operands, down to a widening of A and B and one multiply.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "isa_models/decode/table.h"
#include "isa_models/errors.h"
#include "isa_models/matrix/exact.h"
#include "isa_models/matrix/plans.h"
#include "isa_models/matrix/quick_widen.h"
#include "isa_models/matrix/rates.h"
#include "isa_models/matrix/squares.h"
#include "isa_models/vector/lanes.h"
#include "isa_models/vector/operands.h"

namespace gfxsim::isa {
namespace {

using LaneMap = std::array<u8, kMaxLanes>;

void permute_lanes(Wave& wave, const Step& step) {
  const auto& source = step.detail<LaneMap>();
  for (u32 first = 0; first < step.b * kMaxLanes; first += kMaxLanes) {
    for (u32 lane = 0; lane < kMaxLanes; ++lane)
      wave.vgpr[step.d + first + lane] = wave.vgpr[step.a + first + source[lane]];
  }
}

u32 blgp_source(u32 pattern, u32 lane) {
  if (pattern >= 4) return lane % 16 + (pattern - 4) * 16;
  return pattern == 3 ? (lane + 16) % 64 : lane % 32 + (pattern - 1) * 32;
}

template <class Narrow>
constexpr auto kWidenHalf =
    [](Pair<Narrow> pair, Immediate high) { return f32{high.value != 0 ? pair.high : pair.low}; };

/// Bit 0 of the immediate picks the half that is replaced, and bit 1 limits overflow.
template <class Narrow>
constexpr auto kNarrowIntoHalf = [](f32 value, Pair<Narrow> old, Immediate how) {
  const f32 largest = from_bits<Narrow>(FloatBits<Narrow>::kExponent - 1);
  const Narrow narrow(bit(how.value, 1) && std::isfinite(value) ? std::clamp(value, -largest, largest)
                                                                : value);
  return bit(how.value, 0) ? Pair<Narrow>{old.low, narrow} : Pair<Narrow>{narrow, old.high};
};

/// Turns the infinities of `step.b` rows into the largest values, and with `step.c` their NaNs into 0.
void limit_sums(Wave& wave, const Step& step) {
  constexpr u32 kInfinity = FloatBits<f32>::kExponent;
  const u32 nan_mask = step.c != 0 ? 0 : ~0U;
  for (u32& sum : std::span(wave.vgpr + step.d, std::size_t{step.b} * wave.lanes)) {
    const u32 size = sum & ~FloatBits<f32>::kSign;
    sum = size > kInfinity ? sum & nan_mask : size == kInfinity ? sum - 1 : sum;
  }
}

class MatrixLowering {
 public:
  MatrixLowering(Lowering& lowering, const MatrixShape& row)
      : lowering_(lowering),
        lanes_(lowering.lanes()),
        shape_(resolve_formats(lowering, row)),
        layout_(shape_, *lowering.shape().target, lanes_),
        key_(
            fmt::format("{} {} {}", shape_.mnemonic, static_cast<int>(shape_.a), static_cast<int>(shape_.b))),
        plans_(lowering.share(key_, [&] { return MatrixPlans(shape_, layout_, lanes_); })) {
    Instruction& instruction = lowering.instruction();
    instruction.matrix = &row;
    instruction.matrix_rate = matrix_rate(*lowering.shape().target, shape_);
    instruction.flops = 2 * row.m * row.n * row.k * row.blocks;
    if (row.d == Format::f32) instruction.result = Type::f32;
    lowering.mark(unit());
    lowering.mark(trait::kNeedsAllLanes, lowering.has(Feature::wmma_f32));
  }

  void lower() {
    // Hints to keep an operand in the matrix unit.
    lowering_.flag("matrix_a_reuse");
    lowering_.flag("matrix_b_reuse");
    // Captures show that RDNA 3 ignores it.
    if (lowering_.has(Feature::wmma_replicated)) lowering_.list("op_sel_hi");
    summation_ = summation();
    choose_forms();
    Step step{.a = bring_input(Side::a), .b = bring_input(Side::b)};
    ProductExtras extras;
    if (shape_.sparse) extras.sparse_indexes = widen_indexes();
    if (shape_.scale_block != 0) {
      extras.scales_a = widen_scales(Side::a);
      extras.scales_b = widen_scales(Side::b);
    }
    const Opcode opcode = choose_routine(step, extras);
    const Row result =
        lowering_.write_vector(lowering_.operand(0), Port::destination, registers_of(shape_.d));
    step.c = read_addend(result, opcode == Opcode::matrix_product);
    step.d = bits_of(shape_.d) == 16 ? lowering_.stage_rows(layout_.output_items()) : result;
    lowering_.emit(step, opcode);
    limit_float_sums(step.d);
    if (bits_of(shape_.d) == 16) narrow_result(step.d, result);
  }

 private:
  static Format chosen_format(Lowering& lowering, bool wmma, Side side) {
    constexpr std::array kFormats = {Format::fp8, Format::bf8, Format::fp6, Format::bf6, Format::fp4};
    constexpr std::array<std::string_view, 5> kNames = {"MATRIX_FMT_FP8", "MATRIX_FMT_BF8", "MATRIX_FMT_FP6",
                                                        "MATRIX_FMT_BF6", "MATRIX_FMT_FP4"};
    const auto name = lowering.text(side == Side::a ? "matrix_a_fmt" : "matrix_b_fmt").value_or(kNames[0]);
    const auto index = wmma ? static_cast<u32>(std::ranges::find(kNames, name) - kNames.begin())
                            : lowering.number_or(side == Side::a ? "cbsz" : "blgp", 0);
    if (index >= kFormats.size()) lowering.unsupported("this matrix format");
    return kFormats[index];
  }

  static MatrixShape resolve_formats(Lowering& lowering, MatrixShape shape) {
    lowering.runs_on(Pipe::matrix);
    // LLVM disassembles RDNA 4's smaller shapes on CDNA 5 too, which lacks them.
    if (lowering.has(Feature::wmma_f32) && shape.a != Format::f32 &&
        shape.stored_k() * bits_of(shape.a) < 512) {
      throw Fault(
          fmt::format("{} is not an instruction of {}", shape.mnemonic, lowering.shape().target->name));
    }
    for (const Side side : {Side::a, Side::b}) {
      Format& format = side == Side::a ? shape.a : shape.b;
      if (shape.chooses_formats) format = chosen_format(lowering, shape.wmma, side);
      if (lowering.has(Feature::fp8_fnuz) && format == Format::fp8) format = Format::fp8_fnuz;
      if (lowering.has(Feature::fp8_fnuz) && format == Format::bf8) format = Format::bf8_fnuz;
      if (shape.wmma && shape.d == Format::i32 && bit(lowering.list("neg_lo"), static_cast<u32>(side))) {
        format = format == Format::u8 ? Format::i8 : Format::i4;
      }
    }
    return shape;
  }

  Traits unit() const {
    using namespace trait;
    if (shape_.wmma) return shape_.a == Format::f32 ? kWmmaF32 : shape_.sparse ? kSparseWmma : kDenseWmma;
    if (shape_.a == Format::f64) return shape_.m == 4 ? kDgemm4 : kDgemm16;
    return shape_.a == Format::f32 && lowering_.has(Feature::sparse) ? kSgemm : kXdl;
  }

  /// Null unless the instruction rounds in its own way.
  const Arithmetic* exact_arithmetic() const {
    const KernelShape& kernel = lowering_.shape();
    return kernel.exact_numerics ? arithmetic_of(shape_, summation_, *kernel.target) : nullptr;
  }

  const Product& product() {
    return lowering_.share(fmt::format("{} {}", key_, static_cast<int>(summation_)),
                           [&] { return Product(plans_.runs, shape_, layout_.copies(), summation_); });
  }

  SquareRoutine square_routine(const OperandForms& forms) const {
    return {shape_, summation_, forms.packing, forms.plans[0].stored_k, forms.are_copied};
  }

  bool flushes_input(Format format) {
    return flushes() || (format == Format::f32 && !shape_.wmma &&
                         !bit(float_mode(lowering_, mode::kDenormal, Type::f32), 0));
  }

  /// Operands are widened, unless the host can multiply them in a denser form, or as they are.
  void choose_forms() {
    forms_ = {.have_notes = layout_.copies() > 1, .plans = plans_.inputs};
    for (const Side side : {Side::a, Side::b}) {
      Widening& plan = forms_.plans[static_cast<u32>(side)];
      plan.flip = sign_flips(side, side == Side::a ? shape_.a : shape_.b);
      plan.copies = layout_.copies();
    }
    uses_squares_ =
        is_quick() && !shape_.sparse && exact_arithmetic() == nullptr && !product().squares.empty();
    if (!uses_squares_) return;
    const FactorPacking packing = densest_packing(shape_.a, shape_.b);
    const bool are_copied =
        is_packed_already(shape_.a, packing) && layout_.copies() == 1 && !flushes_input(shape_.a);
    if (packing == FactorPacking::value && !are_copied) return;
    std::optional<Widening> a = plan_packing(forms_.plans[0], packing);
    std::optional<Widening> b = plan_packing(forms_.plans[1], packing);
    if (!a || !b) return;
    OperandForms dense{
        packing, are_copied, forms_.have_notes || shape_.a == Format::bf16, {std::move(*a), std::move(*b)}};
    if (shape_.scale_block != 0 || square_routine(dense).run != nullptr) forms_ = std::move(dense);
  }

  Opcode choose_routine(Step& step, ProductExtras extras) {
    if (const Arithmetic* arithmetic = exact_arithmetic()) {
      step.run = multiply_exactly;
      step.imm = lowering_.keep(ExactProduct{arithmetic,
                                             shape_,
                                             bit(lowering_.context().mode, mode::kFp16Overflow),
                                             plans_.runs,
                                             {plans_.inputs[0].used_rows(), plans_.inputs[1].used_rows()},
                                             extras});
      return Opcode::opaque;
    }
    if (lowering_.shape().exact_numerics && !kHostHasFma && shape_.d != Format::i32)
      lowering_.unsupported("exact numerics, in a build for a CPU without FMA,");
    extras.product = &product();
    if (const SquareRoutine routine = square_routine(forms_); uses_squares_ && routine.run != nullptr) {
      const std::string key = fmt::format("{} {} {} {}", key_, static_cast<int>(summation_),
                                          static_cast<int>(forms_.packing), forms_.are_copied);
      step.run = multiply_squares;
      step.imm = std::bit_cast<u64>(
          &lowering_.share(key, [&] { return SquareProduct(*extras.product, routine, forms_); }));
      return Opcode::matrix_product;
    }
    step.run = forms_.packing == FactorPacking::bf16_pair
                   ? multiply_scaled_pairs
                   : multiply(summation_, std::min(shape_.n, kPanelWidth), shape_.sparse);
    step.imm = lowering_.keep(extras);
    return Opcode::opaque;
  }

  /// The exact routine reads every copy of an operand, and quick widening leaves equal ones out.
  bool is_quick() const {
    return !lowering_.shape().plain_steps && !(layout_.copies() > 1 && lowering_.shape().exact_numerics);
  }

  bool is_rdna4() const {
    return shape_.wmma && !lowering_.has(Feature::wmma_replicated) && !lowering_.has(Feature::wmma_f32);
  }

  bool flushes() const { return lowering_.has(Feature::flushes_16_bit_products) && bits_of(shape_.a) == 16; }

  bool limits_sums() {
    return lowering_.has(Feature::limits_matrix_sums) && bit(lowering_.context().mode, mode::kFp16Overflow);
  }

  void limit_float_sums(Row sums) {
    if (!limits_sums() || shape_.d == Format::i32 || shape_.d == Format::f64) return;
    // A WMMA limits only narrow factors, and of those only these can overflow an f32.
    if (shape_.wmma && shape_.a != Format::bf16 && shape_.scale_block == 0) return;
    // Captures show that an MFMA of narrow factors gives no NaN either.
    const bool clears_nan = !shape_.wmma && shape_.a != Format::f32;
    lowering_.emit({.run = limit_sums, .d = sums, .b = layout_.output_items(), .c = clears_nan ? 1U : 0U});
  }

  Summation summation() {
    if (shape_.d == Format::f64) return Summation::doubles;
    if (shape_.d == Format::i32)
      return lowering_.flag("clamp") || limits_sums() ? Summation::saturating_integers
                                                      : Summation::wrapping_integers;
    if (shape_.scale_block != 0) return Summation::scaled_floats;
    return flushes() ? Summation::flushing_floats : Summation::floats;
  }

  u32 registers_of(Format output) const {
    const u32 items = layout_.output_items();
    return output == Format::f64                              ? items * 2
           : bits_of(output) == 16 && layout_.packs_outputs() ? items / 2
                                                              : items;
  }

  /// The workspace offset of what `run` makes of an operand, which is emitted unless an earlier instruction
  /// did. `fetch_rows` gives the operand's rows.
  template <class Fetch>
  u32 widen(Step::Run run, const Widening& widening, u32 value_bytes, const Operand& operand, Port port,
            const std::string& variant, Fetch fetch_rows) {
    const u32 rows = widening.used_rows();
    std::vector<RegisterRange> sources;
    if (operand.is_vector()) {
      // Neither the guide nor LLVM counts a WMMA's scales among its factors.
      lowering_.read_vector(operand, port, 1,
                            shape_.wmma && port == Port::unbanked ? Role::none : Role::factor);
      sources.push_back(lowering_.vector_range(operand, port));
    } else if (operand.kind == Operand::Kind::scalar) {
      sources.push_back({false, lowering_.read_slot(operand.index), 1});
    }
    std::string recipe = fmt::format("{} {} {} {} {} {} ", fmt::ptr(run), fmt::ptr(widening.plain),
                                     widening.flip, widening.first_bit, widening.stored_k, widening.items);
    recipe.append(reinterpret_cast<const char*>(widening.rows.data()), widening.rows.size() * sizeof(u16));
    const Widening& shared = lowering_.share(recipe, [&] { return widening; });
    recipe += variant + " " + (sources.empty() ? operand.text : "");
    const bool has_notes = widening.copies > 1 || forms_.packing != FactorPacking::value;
    const u32 bytes = (rows + (has_notes ? 1 : 0)) * kPanelWidth * value_bytes;
    const auto place = lowering_.matrix_operands().find_or_place(recipe, sources, bytes);
    if (!place.filled) {
      lowering_.emit({run, place.offset, fetch_rows(), 0, 0, std::bit_cast<u64>(&shared)});
      TypedStep& step = lowering_.instruction().steps.back();
      if (forms_.are_copied) step = {step, Opcode::copy_factor, static_cast<u8>(widening.items)};
      lowering_.instruction().fills.push_back({place.offset, bytes});
    }
    return place.offset;
  }

  u32 sign_flips(Side side, Format format) {
    const auto index = static_cast<u32>(side);
    if (format == Format::f64) return field(lowering_.list("neg"), index, 1) << 31;
    if (!shape_.wmma || shape_.d == Format::i32) return 0;
    const u32 low = field(lowering_.list("neg_lo"), index, 1);
    const u32 high = field(lowering_.list("neg_hi"), index, 1);
    if (bits_of(format) == 16 && shape_.sparse && is_rdna4()) {
      // B's negation goes by the half that the element of A is in, so it may as well be A's.
      const auto either = [&](std::string_view name) { return std::popcount(lowering_.list(name) & 3) & 1U; };
      return side == Side::a ? either("neg_lo") << 15 | either("neg_hi") << 31 : 0;
    }
    if (bits_of(format) == 16) return low << 15 | high << 31;
    if (low != high || (low != 0 && format != Format::f32)) lowering_.unsupported("this negation of A or B");
    return low << 31;
  }

  /// What CBSZ and ABID, or BLGP, make each lane read.
  std::optional<LaneMap> broadcast_map(Side side) {
    if (shape_.wmma || shape_.sparse || shape_.chooses_formats) return std::nullopt;
    const u32 pattern = lowering_.number_or(side == Side::a ? "cbsz" : "blgp", 0);
    const u32 chosen = side == Side::a ? lowering_.number_or("abid", 0) : 0;
    if (pattern == 0 || shape_.d == Format::f64) return std::nullopt;  // f64 ignores them
    if (shape_.blocks == 1 && shape_.a != Format::f32 && lowering_.has(Feature::blgp_needs_blocks)) {
      if (shape_.d == Format::i32) lowering_.unsupported("a CBSZ or BLGP");
      return std::nullopt;  // as captured on hardware
    }
    if (pattern > 7) lowering_.unsupported("a CBSZ or BLGP of more than 3 bits");
    const u32 sharing = 1U << pattern;
    if (side == Side::a && (sharing > shape_.blocks || chosen >= sharing))
      lowering_.unsupported("a CBSZ or ABID past the number of blocks");
    LaneMap map{};
    for (u32 lane = 0; lane < kMaxLanes; ++lane) {
      map[lane] = static_cast<u8>(
          side == Side::b ? blgp_source(pattern, lane)
                          : lane % shape_.m + (lane / shape_.m / sharing * sharing + chosen) * shape_.m);
    }
    return map;
  }

  u32 bring_input(Side side) {
    const auto index = static_cast<u32>(side);
    const Format format = side == Side::a ? shape_.a : shape_.b;
    const Operand& operand = lowering_.operand(1 + index);
    Widening& widening = forms_.plans[index];
    const bool flush = flushes_input(format);
    const std::optional<LaneMap> map = broadcast_map(side);
    const u32 registers = plans_.inputs[index].items * bits_of(format) / 32;
    widening.plain = widen_values(format, flush);
    const Step::Run run = forms_.are_copied                        ? copy_operand
                          : forms_.packing != FactorPacking::value ? pack_operand(format, flush)
                          : is_quick()                             ? widen_operand(format, flush, widening)
                                                                   : widening.plain;
    return widen(run, widening, format == Format::f64 ? 8 : 4, operand, source_port(index),
                 map ? std::string(map->begin(), map->end()) : "", [&] {
                   const Row rows = lowering_.read_vector(operand, source_port(index), registers);
                   if (!map) return rows;
                   const Row permuted = lowering_.stage_rows(registers);
                   lowering_.emit({permute_lanes, permuted, rows, registers, 0, lowering_.keep(*map)});
                   return permuted;
                 });
  }

  u32 widen_indexes() {
    const Operand& operand = lowering_.operand(3);
    Widening widening = plans_.inputs[0];
    const u32 set_bits = widening.items * 2;
    const u32 abid = lowering_.number_or("abid", 0);
    const u32 set = shape_.wmma                                 ? lowering_.number_or("index_key", 0)
                    : (lowering_.number_or("cbsz", 0) & 3) == 0 ? abid
                                                                : 0;
    widening.first_bit = set * set_bits % std::max(32U, set_bits);
    if (shape_.wmma && widening.first_bit != set * set_bits) lowering_.unsupported("this index_key");
    return widen(widen_sparse_indexes, widening, 4, operand, Port::source2, "",
                 [&] { return lowering_.read_vector(operand, Port::source2, (set_bits + 31) / 32); });
  }

  u32 widen_scales(Side side) {
    const auto index = static_cast<u32>(side);
    const Operand& operand = lowering_.operand(4 + index);
    const std::string prefix = side == Side::a ? "matrix_a_scale" : "matrix_b_scale";
    u32 select = lowering_.text(prefix) == "MATRIX_SCALE_ROW1" ? 1 : 0;
    if (!shape_.wmma)
      select = field(lowering_.list("op_sel"), index, 1) | field(lowering_.list("op_sel_hi", 7), index, 1)
                                                               << 1;
    const std::string_view name = lowering_.text(prefix + "_fmt").value_or("MATRIX_SCALE_FMT_E8");
    const Format format = name.ends_with("E4M3")   ? Format::fp8
                          : name.ends_with("E5M3") ? Format::e5m3
                                                   : Format::e8m0;
    const Widening widening = plan_scales(shape_, side, lanes_, select);
    const u32 registers = (widening.items + 3) / 4;
    return widen(widen_values(format, false), widening, 4, operand, Port::unbanked, "", [&] {
      if (operand.is_vector()) return lowering_.read_vector(operand, Port::unbanked, registers);
      // One byte serves every element: a WMMA's lowest, where 0 means a scale of 1, or an MFMA constant's
      // exponent.
      Operand single = operand;
      if (operand.is_constant()) {
        const u64 bits = lowering_.constant(operand, Type::f32).value_or(0);
        single = {.kind = Operand::Kind::integer,
                  .value = !shape_.wmma ? bits >> 23
                           : bits == 0  ? 0x7f
                                        : bits};
      }
      const Row word = fetch(lowering_, single, Type::b32, Port::unbanked);
      if (!shape_.wmma && !operand.is_constant()) return word;
      const Row rows = lowering_.stage_rows(registers);
      for (u32 row = 0; row < registers; ++row)
        lowering_.emit({for_lanes([](u32 bytes) { return (bytes & 0xff) * 0x01010101; }),
                        lowering_.row_after(rows, row), word});
      return rows;
    });
  }

  /// Which half of which register holds a 16-bit item of C or D.
  std::pair<u32, u32> half_of(u32 item) {
    return layout_.packs_outputs() ? std::pair(item / 2, item % 2)
                                   : std::pair(item, field(lowering_.list("op_sel"), 2, 1));
  }

  /// C as rows of 32 or 64 bits that are D's own or apart from them.
  Row read_addend(Row result, bool takes_zero) {
    const Operand& operand = lowering_.operand(shape_.sparse ? 0 : 3);
    const bool doubles = shape_.c == Format::f64;
    const bool narrow = bits_of(shape_.c) == 16;
    const u32 words = layout_.output_items() * (doubles ? 2 : 1);
    const bool has_signs = shape_.wmma && shape_.c != Format::i32 && !(is_rdna4() && bits_of(shape_.a) == 8);
    const u32 flip = field(doubles     ? lowering_.list("neg")
                           : has_signs ? lowering_.list("neg_lo")
                                       : 0,
                           2, 1)
                     << 31;
    const u32 clear = has_signs ? field(lowering_.list("neg_hi"), 2, 1) << 31 : 0;
    if (takes_zero && (flip | clear) == 0 && operand.kind == Operand::Kind::integer && operand.value == 0)
      return kZeroAddend;
    const Row given = operand.is_vector()
                          ? lowering_.read_vector(operand, shape_.sparse ? Port::destination : Port::source2,
                                                  registers_of(shape_.c), Role::addend)
                          : 0;
    const bool apart =
        given == result || given + words * lanes_ <= result || result + words * lanes_ <= given;
    if (operand.is_vector() && !narrow && (flip | clear) == 0 && apart) return given;

    const Row rows = lowering_.stage_rows(words);
    const Type type = doubles                   ? Type::f64
                      : shape_.c == Format::f16 ? Type::f16
                      : narrow                  ? Type::bf16
                                                : Type::f32;
    const Row uniform = operand.is_vector() ? 0 : fetch_plain(lowering_, operand, type, Port::source2);
    const u32 half_of_constant = type == Type::bf16 && operand.kind == Operand::Kind::real ? 1 : 0;
    for (u32 word = 0; word < words; ++word) {
      const Row to = lowering_.row_after(rows, word);
      const auto [source, half] = narrow ? half_of(word) : std::pair(word, 0U);
      const Row from = operand.is_vector() ? lowering_.row_after(given, source)
                                           : lowering_.row_after(uniform, word % words_of(type));
      if (narrow) {
        lowering_.emit({type == Type::f16 ? for_lanes(kWidenHalf<F16>) : for_lanes(kWidenHalf<BF16>), to,
                        from, 0, 0, lane_immediate(operand.is_vector() ? half : half_of_constant)});
      }
      const bool holds_sign = !doubles || word % 2 == 1;
      lowering_.emit(sign_step(to, narrow ? to : from, holds_sign ? clear : 0, holds_sign ? flip : 0));
    }
    return rows;
  }

  void narrow_result(Row sums, Row result) {
    const bool limits = limits_overflow(lowering_, shape_.d == Format::f16 ? Type::f16 : Type::bf16);
    for (u32 item = 0; item < layout_.output_items(); ++item) {
      const auto [number, half] = half_of(item);
      const Row to = lowering_.row_after(result, number);
      lowering_.emit(
          {shape_.d == Format::f16 ? for_lanes(kNarrowIntoHalf<F16>) : for_lanes(kNarrowIntoHalf<BF16>), to,
           lowering_.row_after(sums, item), to, 0, lane_immediate(half | (limits ? 2 : 0))});
    }
  }

  Lowering& lowering_;
  u32 lanes_;
  MatrixShape shape_;
  MatrixLayout layout_;
  std::string key_;  // of what instructions with this shape share
  const MatrixPlans& plans_;
  Summation summation_{};
  OperandForms forms_;
  bool uses_squares_ = false;  // if there is a routine for them
};

}  // namespace

void add_matrix(Table& table) {
  for (const MatrixShape& shape : all_matrix_shapes()) {
    table.add(shape.mnemonic, [&shape](Lowering& lowering) { MatrixLowering(lowering, shape).lower(); });
  }
}

}  // namespace gfxsim::isa
