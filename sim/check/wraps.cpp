// Follows 32-bit integers whose exact value did not fit, to the accesses whose addresses they become.
#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

#include "sim/check/check.h"

namespace gfxsim::check {
namespace {

using isa::IntegerOp;
using Source = isa::IntegerSource;

const Rule kOffsetWraps("offset-wraps", FindingKind::overflow, Severity::suspicion);

f64 shifted(f64 value, f64 count) {
  return std::ldexp(value, static_cast<int>(static_cast<i64>(count) & 31));
}

/// Nothing, unless the operation makes the low word of an offset.
std::optional<f64> exact_result(IntegerOp op, f64 a, f64 b, f64 c) {
  switch (op) {
    case IntegerOp::add:
      return a + b + c;
    case IntegerOp::multiply_add:
    case IntegerOp::multiply_add_u24:
    case IntegerOp::multiply_add_i24:
      return a * b + c;
    case IntegerOp::shift_left:
      return shifted(a, b);
    case IntegerOp::shift_left_reversed:
      return shifted(b, a);
    case IntegerOp::shift_add:
      return shifted(a, b) + c;
    case IntegerOp::scaled_add:
      return shifted(a, c) + b;
    case IntegerOp::add_shift:
      return shifted(a + b, c);
    default:
      return std::nullopt;
  }
}

bool has_24_bit_factors(IntegerOp op) {
  return op == IntegerOp::multiply_add_u24 || op == IntegerOp::multiply_add_i24;
}

/// Whether the instruction makes the low word of a 64-bit result, whose other word holds what did not fit.
bool has_high_word(const Plan& plan, u32 index) {
  const Op& op = plan.ops[index];
  const auto& writes = op.instruction->writes;
  const IntegerOp arithmetic = op.instruction->integer_op;
  const bool multiplies = arithmetic == IntegerOp::multiply_add || has_24_bit_factors(arithmetic);
  const bool shifts = arithmetic == IntegerOp::shift_left || arithmetic == IntegerOp::shift_left_reversed;
  const bool is_wide = op.instruction->is(isa::trait::kWideInteger);
  if (is_wide || !(multiplies || shifts)) {
    const auto wide = std::ranges::find_if(writes, &isa::RegisterRange::vector);
    const auto carry = std::ranges::find(writes, false, &isa::RegisterRange::vector);
    const bool is_scalar = op.instruction->pipe == isa::Pipe::scalar;
    if (!is_wide && carry == writes.end()) return false;
    const u32 high = is_wide ? kFirstVector + wide->first + 1 : is_scalar ? isa::slot::kScc : carry->first;
    for (const Op& later : std::span(plan.ops).subspan(index + 1)) {
      if (later.reads.contains(high)) return true;
      if (later.writes.contains(high)) return false;
    }
    return false;
  }
  constexpr u32 kNear = 12;
  for (u32 near = index - std::min(index, kNear);
       near < std::min<std::size_t>(index + kNear, plan.ops.size()); ++near) {
    const Op& other = plan.ops[near];
    const bool makes_high =
        other.instruction->integer_op == (multiplies ? IntegerOp::multiply_high : IntegerOp::shift_right);
    bool shares_source = false;
    op.reads.for_each(
        [&](u32 id) { shares_source |= id / 2 != isa::slot::kExec / 2 && other.reads.contains(id); });
    if (makes_high && shares_source) return true;
  }
  return false;
}

bool may_wrap(const Plan& plan, u32 index) {
  const Op& op = plan.ops[index];
  return op.instruction->integer_sources && !op.writes.empty() &&
         exact_result(op.instruction->integer_op, 0, 0, 0) && !has_high_word(plan, index);
}

class Wraps final : public Check {
 public:
  /// Only in an allocation of more than 2 GiB can an offset be right and not fit.
  static bool can_happen(const LaunchContext& launch) { return launch.largest_region() > u64{1} << 31; }

  Wraps(const LaunchContext& launch, Log& log);

  void on_instruction(const isa::Wave& wave, const Plan& plan, u32 index) override;
  void on_access(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access) override;
  void on_fault(const isa::Wave& wave, const Op& op) override;

 private:
  /// The lanes of a register that hold, or were computed from, a value that did not fit.
  struct Mark {
    u64 past_signed = 0;    // at least 2^31, which is wrong only if it is taken as signed
    u64 past_unsigned = 0;  // at least 2^32
    const Op* origin = nullptr;
    f64 exact = 0;
  };

  void evaluate(const isa::Wave& wave, const Op& op, Mark& mark) const;
  void report(const isa::Wave& wave, const Op& op, u64 lanes, const char* outcome);

  const LaunchContext& launch_;
  Log& log_;
  std::vector<std::vector<Mark>> marks_;  // by wave and register
  std::vector<RegisterBits> marked_;
  std::unordered_map<const Op*, bool> may_wrap_;
  Mark sources_;  // of the running instruction
};

Wraps::Wraps(const LaunchContext& launch, Log& log)
    : launch_(launch),
      log_(log),
      marks_(launch.dispatch().waves_per_workgroup(), std::vector<Mark>(kFirstVector + launch.shape().vgprs)),
      marked_(marks_.size()) {}

void Wraps::evaluate(const isa::Wave& wave, const Op& op, Mark& mark) const {
  const bool is_scalar = op.instruction->pipe == isa::Pipe::scalar;
  const IntegerOp arithmetic = op.instruction->integer_op;
  const u32 factor_bits = arithmetic == IntegerOp::multiply_add_i24 ? 24 : 25;
  for_each_bit(is_scalar ? 1 : wave.exec(), [&](u32 lane) {
    std::array<f64, 3> values{};
    for (std::size_t each = 0; each < values.size(); ++each) {
      const auto [kind, value] = (*op.instruction->integer_sources)[each];
      const bool is_vector = kind == Source::Kind::vector;
      const u32 word = is_vector                      ? wave.reg(value)[lane]
                       : kind == Source::Kind::scalar ? wave.sgpr[value]
                                                      : value;
      const bool is_unsigned =
          kind != Source::Kind::constant &&
          bit(marks_[wave.index][(is_vector ? kFirstVector : 0) + value].past_signed, lane);
      values[each] = has_24_bit_factors(arithmetic) && each < 2 ? sign_extend(word, factor_bits)
                     : is_unsigned                              ? static_cast<f64>(word)
                                                                : static_cast<i32>(word);
    }
    // Hashes and magic divisions overflow by far more than any offset could.
    const f64 exact = exact_result(arithmetic, values[0], values[1], values[2]).value_or(0);
    if (exact < 0x1p31 || exact > 2 * static_cast<f64>(launch_.largest_region())) return;
    if (mark.origin == nullptr || (mark.past_unsigned == 0 && exact >= 0x1p32)) {
      mark.origin = &op;
      mark.exact = exact;
    }
    const u64 lanes = is_scalar ? ~u64{0} : u64{1} << lane;
    mark.past_signed |= lanes;
    if (exact >= 0x1p32) mark.past_unsigned |= lanes;
  });
}

void Wraps::on_instruction(const isa::Wave& wave, const Plan& plan, u32 index) {
  const Op& op = plan.ops[index];
  std::vector<Mark>& marks = marks_[wave.index];
  RegisterBits& marked = marked_[wave.index];
  sources_ = {};
  if (op.reads.meets(marked)) {
    op.reads.for_each([&](u32 id) {
      const Mark& mark = marks[id];
      if (mark.origin != nullptr &&
          (sources_.origin == nullptr || (sources_.past_unsigned == 0 && mark.past_unsigned != 0)))
        sources_ = {sources_.past_signed, sources_.past_unsigned, mark.origin, mark.exact};
      sources_.past_signed |= mark.past_signed;
      sources_.past_unsigned |= mark.past_unsigned;
    });
  }
  const auto [known, is_new] = may_wrap_.try_emplace(&op);
  if (is_new) known->second = may_wrap(plan, index);
  Mark result = op.role == Op::Role::memory ? Mark{} : sources_;
  if (known->second) evaluate(wave, op, result);
  if (result.origin == nullptr && !op.writes.meets(marked)) return;
  op.writes.for_each([&](u32 id) {
    // Carries and conditions are not offsets.
    const bool is_mask = id / 2 == isa::slot::kExec / 2 || id == isa::slot::kScc ||
                         (id < kFirstVector && op.instruction->pipe == isa::Pipe::vector &&
                          !op.instruction->is(isa::trait::kReadLane));
    const Mark from = is_mask ? Mark{} : result;
    const u64 written = id < kFirstVector ? ~u64{0} : wave.exec();
    const auto spread = [&](u64 lanes) {
      return id < kFirstVector && lanes != 0 ? written : lanes & written;
    };
    Mark& mark = marks[id];
    mark.past_signed = (mark.past_signed & ~written) | spread(from.past_signed);
    mark.past_unsigned = (mark.past_unsigned & ~written) | spread(from.past_unsigned);
    if (from.origin != nullptr) mark = {mark.past_signed, mark.past_unsigned, from.origin, from.exact};
    if (mark.past_signed == 0) mark = {};
    assign(marked, id, mark.past_signed != 0);
  });
}

void Wraps::on_access(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access) {
  if (access.space != isa::Space::global) return;
  report(wave, op, access.lanes & sources_.past_unsigned, "lands on another element");
  report(wave, op, access.dropped_lanes & sources_.past_signed, "is dropped by the buffer's range check");
}

void Wraps::on_fault(const isa::Wave& wave, const Op& op) {
  if (op.role == Op::Role::memory) report(wave, op, wave.exec() & sources_.past_signed, "faults");
}

void Wraps::report(const isa::Wave& wave, const Op& op, u64 lanes, const char* outcome) {
  if (lanes == 0) return;
  const auto describe = [&] {
    return Sighting{sources_.origin->instruction,
                    wave.index,
                    first_lane(lanes),
                    fmt::format("an offset of {:.0f} does not fit in {} bits, and the access that uses it {}",
                                sources_.exact, sources_.exact < 0x1p32 ? 31 : 32, outcome),
                    "compute the offset in 64 bits, or add its large part to the base address",
                    op.instruction,
                    "used by"};
  };
  log_.add(kOffsetWraps, sources_.origin->block_pc * 2 + (op.writes.empty() ? 1 : 0), describe,
           {static_cast<u64>(std::popcount(lanes)), outcome[0] == 'f' ? 0U : 1U});
}

const Registration kWraps({FindingKind::overflow, Sees::instructions, make_check<Wraps>, Wraps::can_happen});

}  // namespace
}  // namespace gfxsim::check
