// Follows 32-bit integers whose exact value did not fit, to the accesses whose addresses they become.
#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

#include "isa_models/decode/syntax.h"
#include "sim/check/check.h"
#include "sim/text.h"

namespace gfxsim::check {
namespace {

using Exact = f64 (*)(f64, f64, f64);

const Rule kOffsetWraps("offset-wraps", FindingKind::overflow, Severity::suspicion);

f64 shifted(f64 value, f64 count) {
  return std::ldexp(value, static_cast<int>(static_cast<i64>(count) & 31));
}

template <int Shift>
f64 shift_add(f64 a, f64 b, f64 /*c*/) {
  return shifted(a, Shift) + b;
}

/// The exact results of the instructions that build offsets, by the mnemonic's stem.
Exact exact_result(std::string_view mnemonic) {
  static const std::map<std::string_view, Exact> table = {
      {"add", [](f64 a, f64 b, f64) { return a + b; }},
      {"add3", [](f64 a, f64 b, f64 c) { return a + b + c; }},
      {"mul", [](f64 a, f64 b, f64) { return a * b; }},
      {"mad", [](f64 a, f64 b, f64 c) { return a * b + c; }},
      {"lshl", [](f64 a, f64 b, f64) { return shifted(a, b); }},
      {"lshlrev", [](f64 a, f64 b, f64) { return shifted(b, a); }},
      {"lshl_add", [](f64 a, f64 b, f64 c) { return shifted(a, b) + c; }},
      {"lshl_or", [](f64 a, f64 b, f64) { return shifted(a, b); }},
      {"add_lshl", [](f64 a, f64 b, f64 c) { return shifted(a + b, c); }},
      {"lshl1_add", shift_add<1>},
      {"lshl2_add", shift_add<2>},
      {"lshl3_add", shift_add<3>},
      {"lshl4_add", shift_add<4>},
  };
  const auto strip = [&](std::initializer_list<std::string_view> endings) {
    const auto* found =
        std::ranges::find_if(endings, [&](std::string_view each) { return mnemonic.ends_with(each); });
    if (found != endings.end()) mnemonic.remove_suffix(found->size());
    return found != endings.end();
  };
  // Compilers also use the 64-bit multiply-add for its low word alone.
  if (!strip({"_u32_u24", "_i32_i24", "_u64_u32", "_u32", "_i32", "_b32"})) return nullptr;
  strip({"_co", "_nc", "_lo"});
  const auto found = table.find(mnemonic.substr(2));
  return found == table.end() ? nullptr : found->second;
}

bool has(const Op& op, std::string_view part) { return mentions(op.instruction->mnemonic, part); }

/// Whether the instruction makes the low word of a 64-bit result, whose other word holds what did not fit.
bool has_high_word(const Plan& plan, u32 index) {
  const Op& op = plan.ops[index];
  const auto& writes = op.instruction->writes;
  const bool is_wide = has(op, "_u64_");
  if (is_wide || has(op, "_add_")) {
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
        has(op, "_mul_") ? has(other, "_mul_hi") : has(other, "shr") || has(other, "alignbit");
    bool shares_source = false;
    op.reads.for_each(
        [&](u32 id) { shares_source |= id / 2 != isa::slot::kExec / 2 && other.reads.contains(id); });
    if (makes_high && shares_source) return true;
  }
  return false;
}

/// With register banks, the text has only the low bits of a register's number.
u32 id_of(const isa::Operand& operand, const std::vector<isa::RegisterRange>& ranges) {
  if (!operand.is_vector()) return operand.index;
  const auto found = std::ranges::find_if(ranges, [&](const isa::RegisterRange& range) {
    return range.vector && range.first % 256 == operand.index;
  });
  return kFirstVector + (found != ranges.end() ? found->first : operand.index);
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

  struct Source {
    std::optional<u32> id;
    u32 constant = 0;
  };

  struct Arithmetic {
    Exact exact = nullptr;
    std::array<Source, 3> sources;
    u32 result = 0;
  };

  static Arithmetic read_arithmetic(const Plan& plan, u32 index);
  void evaluate(const isa::Wave& wave, const Op& op, const Arithmetic& arithmetic, Mark& mark) const;
  void report(const isa::Wave& wave, const Op& op, u64 lanes, const char* outcome);

  const LaunchContext& launch_;
  Log& log_;
  std::vector<std::vector<Mark>> marks_;  // by wave and register
  std::vector<RegisterBits> marked_;
  std::unordered_map<const Op*, Arithmetic> arithmetic_;
  Mark sources_;  // of the running instruction
};

Wraps::Wraps(const LaunchContext& launch, Log& log)
    : launch_(launch),
      log_(log),
      marks_(launch.dispatch().waves_per_workgroup(), std::vector<Mark>(kFirstVector + launch.shape().vgprs)),
      marked_(marks_.size()) {}

Wraps::Arithmetic Wraps::read_arithmetic(const Plan& plan, u32 index) {
  const Op& op = plan.ops[index];
  const isa::Instruction& instruction = *op.instruction;
  if (op.role != Op::Role::plain || op.writes.empty()) return {};
  const std::string_view name = instruction.mnemonic;
  Arithmetic arithmetic{exact_result(name.starts_with("v_dual_") ? name.substr(5) : name)};
  if (arithmetic.exact == nullptr || has_high_word(plan, index)) return {};
  const isa::Syntax syntax = isa::parse_instruction(instruction.text).front();
  if (!syntax.modifiers.empty()) return {};
  arithmetic.result = id_of(syntax.operands[0], instruction.writes);
  const std::size_t first = name.starts_with("v_") && (has(op, "_co_") || has(op, "_u64_")) ? 2 : 1;
  for (std::size_t each = first; each < std::min(syntax.operands.size(), first + 3); ++each) {
    const isa::Operand& operand = syntax.operands[each];
    const bool is_register = operand.is_vector() || operand.kind == isa::Operand::Kind::scalar;
    arithmetic.sources[each - first] = is_register ? Source{id_of(operand, instruction.reads)}
                                                   : Source{std::nullopt, low_word(operand.value)};
  }
  return arithmetic;
}

void Wraps::evaluate(const isa::Wave& wave, const Op& op, const Arithmetic& arithmetic, Mark& mark) const {
  const bool is_scalar = arithmetic.result < kFirstVector;
  const bool has_24_bits = op.instruction->mnemonic.ends_with("24");
  for_each_bit(is_scalar ? 1 : wave.exec(), [&](u32 lane) {
    std::array<f64, 3> values{};
    for (std::size_t each = 0; each < values.size(); ++each) {
      const auto& [id, constant] = arithmetic.sources[each];
      const u32 word = !id                  ? constant
                       : *id < kFirstVector ? wave.sgpr[*id]
                                            : wave.reg(*id - kFirstVector)[lane];
      const bool is_unsigned = id && bit(marks_[wave.index][*id].past_signed, lane);
      values[each] = has_24_bits && each < 2 ? sign_extend(word, has(op, "_i32_") ? 24 : 25)
                     : is_unsigned           ? static_cast<f64>(word)
                                             : static_cast<i32>(word);
    }
    // Hashes and magic divisions overflow by far more than any offset could.
    const f64 exact = arithmetic.exact(values[0], values[1], values[2]);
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
  const auto [known, is_new] = arithmetic_.try_emplace(&op);
  if (is_new) known->second = read_arithmetic(plan, index);
  const Arithmetic& arithmetic = known->second;
  Mark result = op.role == Op::Role::memory ? Mark{} : sources_;
  if (arithmetic.exact != nullptr) evaluate(wave, op, arithmetic, result);
  if (result.origin == nullptr && !op.writes.meets(marked)) return;
  op.writes.for_each([&](u32 id) {
    // Carries and conditions are not offsets.
    const bool is_mask = id / 2 == isa::slot::kExec / 2 || id == isa::slot::kScc ||
                         (id < kFirstVector && op.instruction->pipe == isa::Pipe::vector && !has(op, "lane"));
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
