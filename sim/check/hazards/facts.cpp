#include "sim/check/hazards/facts.h"

#include <algorithm>

#include "isa_models/decode/syntax.h"
#include "isa_models/errors.h"
#include "isa_models/matrix/rates.h"
#include "isa_models/matrix/shape.h"
#include "sim/text.h"

namespace gfxsim::hazards {
namespace {

using isa::Feature;
using isa::Format;
using isa::Operand;
using isa::Pipe;
using isa::RegisterRange;
namespace slot = isa::slot;

constexpr RegisterRange kExec{false, slot::kExec, 2};

struct Prefix {
  std::string_view start;
  Kinds kinds;
};

constexpr auto kPrefixes = std::to_array<Prefix>({
    {"v_dot", kDot},
    {"v_dual_", kDual},
    {"v_permlane", kPermlane},
    {"v_readlane", kReadLane},
    {"v_readfirstlane", kReadLane},
    {"v_writelane", kWriteLane},
    {"v_div_fmas", kDivFmas},
    {"v_fma_f64", kFma64},
    {"v_fmac_f64", kFma64},
    {"v_accvgpr_read", kAccumulatorRead},
    {"v_accvgpr_write", kAccumulatorWrite},
    {"v_pk_add_f32", kPackedF32},
    {"v_pk_mul_f32", kPackedF32},
    {"v_pk_fma_f32", kPackedF32},
    {"buffer_", kBuffer},
    {"tbuffer_", kBuffer},
    {"s_setreg", kSetRegister},
    {"s_setvskip", kSetRegister},
    {"s_getreg", kGetRegister},
    {"s_setprio", kSetPriority},
    {"s_set_vgpr_msb", kSetBanks},
    {"s_denorm_mode", kDenormalMode},
    {"s_movrel", kReadsM0Early},
    {"s_sendmsg", kReadsM0Early},
    {"s_wait", kWait},
    {"s_wait_idle", kWaitsVaVdst | kWaitsVaSdst | kWaitsVaVcc | kWaitsSaSdst},
});

struct DependencyCounter {
  std::string_view is_zero;  // as LLVM prints it, where it does not print a number
  u32 field;
  Kinds kind;
};

constexpr auto kDependencyCounters = std::to_array<DependencyCounter>({
    {"va_vdst(0)", 0xf000, kWaitsVaVdst},
    {"va_sdst(0)", 0x0e00, kWaitsVaSdst},
    {"vm_vsrc(0)", 0x001c, kWaitsVmVsrc},
    {"va_vcc(0)", 0x0002, kWaitsVaVcc},
    {"sa_sdst(0)", 0x0001, kWaitsSaSdst},
});

class Reader {
 public:
  Reader(Facts& facts, const isa::KernelShape& shape)
      : facts_(facts),
        instruction_(*facts.instruction),
        name_(instruction_.mnemonic),
        shape_(shape),
        operations_(isa::parse_instruction(instruction_.text)),
        operands_(operations_.front().operands) {}

  void read() {
    read_registers();
    for (const Prefix& prefix : kPrefixes) facts_.kinds |= name_.starts_with(prefix.start) ? prefix.kinds : 0;
    switch (instruction_.pipe) {
      case Pipe::vector:
      case Pipe::transcendental:
        read_valu();
        break;
      case Pipe::matrix:
        read_matrix();
        break;
      case Pipe::vector_memory:
      case Pipe::lds:
        read_memory();
        break;
      case Pipe::scalar_memory:
        facts_.kinds |= kScalarMemory;
        break;
      default:
        read_scalar();
    }
  }

 private:
  /// Banks add a multiple of 256 to the number in the text.
  bool names(const Operand& operand, const RegisterRange& range) const {
    const u32 first = operand.index + (operand.kind == Operand::Kind::agpr ? shape_.first_accumulator : 0);
    return operand.is_vector() && range.vector && operand.count == range.count &&
           (range.first - first) % 256 == 0;
  }

  u8 halves_of(const RegisterRange& range, bool written) const {
    u8 halves = 0;
    for (u32 index = 0; operations_.size() == 1 && index < operands_.size(); ++index) {
      const Operand& operand = operands_[index];
      if (!names(operand, range) || (index == 0) != written) continue;
      halves |= operand.half == Operand::Half::whole ? 3 : operand.half == Operand::Half::low ? 1 : 2;
    }
    return halves == 0 ? 3 : halves;
  }

  void read_registers() {
    const bool names_exec = mentions(instruction_.text, "exec");
    for (const RegisterRange& range : instruction_.writes) {
      if (range.vector || range.first < slot::kScc)
        facts_.in(range.vector ? Role::result : Role::scalar_result)
            .push_back({range, halves_of(range, true)});
    }
    for (const RegisterRange& range : instruction_.reads) {
      if (range.vector) {
        facts_.in(Role::source).push_back({range, halves_of(range, false)});
      } else if (range.first < slot::kScc && (names_exec || !range.overlaps(kExec))) {
        facts_.in(Role::scalar_source).push_back({range});
      }
    }
    facts_.in(Role::exec).push_back({kExec});
    facts_.in(Role::m0).push_back({{false, slot::kM0, 1}});
    for (const Operand& operand : operands_) {
      if (operand.text == "src_vccz") facts_.in(Role::zero_flag).push_back({{false, slot::kVcc, 2}});
      if (operand.text == "src_execz") facts_.in(Role::zero_flag).push_back({kExec});
      facts_.has_literal |= operand.kind == Operand::Kind::literal;
    }
  }

  void add_scalar(Role role, const Operand& operand) {
    if (operand.kind == Operand::Kind::scalar)
      facts_.in(role).push_back({{false, operand.index, operand.count}});
  }

  std::string_view modifier(std::string_view name) const {
    const auto& modifiers = operations_.front().modifiers;
    const auto found = std::ranges::find(modifiers, name, &isa::Modifier::name);
    return found == modifiers.end() ? std::string_view() : found->value;
  }

  /// Divides the vector sources into factors and the addend, which is read last.
  void split_sources(bool accumulates_in_place) {
    std::vector<Use>& factors = facts_.in(Role::factor) = facts_.in(Role::source);
    const Operand& addend = operands_.at(accumulates_in_place ? 0 : 3);
    const auto found = std::find_if(factors.rbegin(), factors.rend(),
                                    [&](const Use& use) { return names(addend, use.range); });
    if (found == factors.rend()) return;
    facts_.in(Role::addend).push_back(*found);
    factors.erase(std::next(found).base());
  }

  bool shifts_result() const {
    const std::string_view select = modifier("op_sel");
    if (operations_.front().sdwa) return !modifier("dst_sel").empty() && modifier("dst_sel") != "DWORD";
    if (name_.starts_with("v_cvt_scalef32_") && mentions(name_, "pk_fp4_")) return true;
    if (name_.starts_with("v_pk_") || mentions(name_, "_mix") || facts_.is(kDot | kPermlane)) return false;
    const bool selects_byte = mentions(name_, "sr_fp8") || mentions(name_, "sr_bf8");
    return select.ends_with("1]") || (selects_byte && select.ends_with("1,0]"));
  }

  void read_valu() {
    facts_.kinds |= kValu;
    // From RDNA 3, the f64 ones run with the other VALU instructions.
    const bool runs_apart = !shape_.target->has(Feature::wave32) || !name_.ends_with("f64");
    if (instruction_.pipe == Pipe::transcendental && runs_apart) facts_.kinds |= kTranscendental;
    if (operations_.front().dpp) facts_.kinds |= kDpp;
    if (shifts_result()) facts_.kinds |= kShiftsResult;
    if (facts_.is(kDot)) split_sources(operands_.size() < 4);
    if (facts_.is(kReadLane | kWriteLane) && operands_.size() == 3)
      add_scalar(Role::lane_select, operands_[2]);

    const bool takes_mask = name_.starts_with("v_cndmask") || name_.starts_with("v_addc") ||
                            name_.starts_with("v_subb") || mentions(name_, "_co_ci_");
    if (takes_mask) add_scalar(Role::mask, operands_.back());
    if (facts_.is(kDivFmas)) facts_.in(Role::mask).push_back({{false, slot::kVcc, 2}});
    const bool has_carry = mentions(name_, "_co_") || name_.starts_with("v_div_scale") ||
                           name_.starts_with("v_mad_u64") || name_.starts_with("v_mad_i64");
    for (u32 index = has_carry ? 2 : 1; index + (takes_mask ? 1 : 0) < operands_.size(); ++index)
      add_scalar(Role::scalar_constant, operands_[index]);
  }

  /// On CDNA 5. Later versions of LLVM know some of the narrow forms to be quicker than LLVM 22 takes them
  /// for.
  void read_wmma_cycles(const isa::MatrixShape& matrix) {
    const auto has = [&](std::string_view format) {
      return std::pair(modifier("matrix_a_fmt").ends_with(format),
                       modifier("matrix_b_fmt").ends_with(format));
    };
    facts_.passes = facts_.cautious_passes = matrix.d == Format::i32 ? 16 : 8;
    if (matrix.chooses_formats) {
      if (has("4") == std::pair(true, true)) facts_.passes = 4;
      if (!(has("4").first || has("6").first) || !(has("4").second || has("6").second))
        facts_.cautious_passes = 16;
    } else if (!matrix.sparse && matrix.k == 64 && matrix.d != Format::i32) {
      facts_.passes = 4;
    }
  }

  void read_matrix() {
    const auto& matrix = *std::ranges::find(isa::all_matrix_shapes(), name_, &isa::MatrixShape::mnemonic);
    split_sources(matrix.sparse);
    if (matrix.wmma) {
      // Neither the guide nor LLVM counts the scales.
      for (std::size_t scale = 4; scale < operands_.size(); ++scale)
        std::erase_if(facts_.in(Role::factor),
                      [&](const Use& use) { return names(operands_[scale], use.range); });
      facts_.kinds |= matrix.a == Format::f32 ? kWmmaF32 : matrix.sparse ? kSparseWmma : kDenseWmma;
      read_wmma_cycles(matrix);
      return;
    }
    facts_.passes = isa::matrix_rate(*shape_.target, instruction_).value_or(isa::MatrixRate()).passes();
    const bool runs_apart = matrix.a == Format::f32 && shape_.target->has(Feature::sparse);
    facts_.kinds |= matrix.a == Format::f64 ? (matrix.m == 4 ? kDgemm4 : kDgemm16)
                    : runs_apart            ? kSgemm
                                            : kXdl;
  }

  void read_memory() {
    facts_.kinds |= instruction_.pipe == Pipe::lds ? kLds : kVectorMemory;
    const auto is_m0 = [](const Use& use) { return use.range.first == slot::kM0; };
    const bool buffer = facts_.is(kBuffer);
    const bool to_lds = mentions(name_, "_lds_") || mentions(instruction_.text, " lds");
    if ((to_lds || facts_.is(kLds)) && std::ranges::any_of(facts_.in(Role::scalar_source), is_m0))
      facts_.kinds |= kReadsM0Early;
    if (facts_.is(kLds) || operands_.size() < 2) return;

    const bool atomic = mentions(name_, "_atomic_");
    if (atomic && (mentions(name_, "_atomic_f") || mentions(name_, "_f32") || mentions(name_, "_f64")))
      facts_.kinds |= kFloatAtomic;
    if (!atomic && !mentions(name_, "_store_")) return;
    const Operand& data = operands_[buffer ? 0 : instruction_.writes.empty() ? 1 : 2];
    for (const Use& use : facts_.in(Role::source)) {
      if (data.count > 2 && names(data, use.range)) facts_.in(Role::stored).push_back(use);
    }
    if (!facts_.in(Role::stored).empty()) facts_.kinds |= kWideStore;
    if (buffer && operands_.back().kind == Operand::Kind::scalar) facts_.kinds |= kScalarOffset;
  }

  void read_scalar() {
    facts_.kinds |= kSalu;
    const auto is_exec = [](const Use& use) { return use.range.overlaps(kExec); };
    if (std::ranges::any_of(facts_.in(Role::scalar_result), is_exec)) facts_.kinds |= kSaluWritesExec;
    if (name_ == "s_nop") facts_.wait_states = field(low_word(operands_.at(0).value), 0, 4) + 1;
    if (name_ == "s_setvskip") facts_.hardware_register = "HW_REG_MODE";
    for (const Operand& operand : operands_) {
      if (operand.text.starts_with("hwreg("))
        facts_.hardware_register = operand.text.substr(6, operand.text.find_first_of(",)") - 6);
    }
    if (name_ == "s_setreg_imm32_b32" && mentions(instruction_.text, "SCHED_MODE") &&
        !mentions(instruction_.text, "SCHED_MODE, 2"))
      facts_.expert_mode = (operands_.back().value & 3) == 2;
    if (name_ == "s_wait_alu" || name_ == "s_waitcnt_depctr") read_dependency_wait();
  }

  void read_dependency_wait() {
    const bool is_number = !operands_.empty() && operands_[0].is_constant();
    if (is_number) facts_.va_vdst = field(low_word(operands_[0].value), 12, 4);
    if (const std::size_t at = instruction_.text.find("va_vdst("); at != std::string::npos)
      facts_.va_vdst = std::stoi(instruction_.text.substr(at + 8));
    for (const DependencyCounter& counter : kDependencyCounters) {
      if (is_number ? (operands_[0].value & counter.field) == 0
                    : mentions(instruction_.text, counter.is_zero))
        facts_.kinds |= counter.kind;
    }
  }

  Facts& facts_;
  const isa::Instruction& instruction_;
  const std::string& name_;
  const isa::KernelShape& shape_;
  std::vector<isa::Syntax> operations_;
  const std::vector<Operand>& operands_;
};

}  // namespace

Facts facts_of(const isa::Instruction& instruction, const isa::KernelShape& shape) {
  Facts facts{.instruction = &instruction};
  try {
    Reader(facts, shape).read();
  } catch (const isa::Unsupported&) {
    return {.instruction = &instruction};  // the run stops there, and says why
  }
  return facts;
}

std::optional<RegisterRange> shared_registers(const Use& one, const Use& other) {
  if (!one.range.overlaps(other.range) || (one.halves & other.halves) == 0) return std::nullopt;
  const u32 first = std::max(one.range.first, other.range.first);
  const u32 end = std::min(one.range.first + one.range.count, other.range.first + other.range.count);
  return RegisterRange{one.range.vector, first, end - first};
}

}  // namespace gfxsim::hazards
