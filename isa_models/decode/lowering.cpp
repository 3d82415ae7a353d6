#include "isa_models/decode/lowering.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa_models/errors.h"
#include "isa_models/memory/spaces.h"
#include "isa_models/numbers/half.h"

namespace gfxsim::isa {
namespace {

using Kind = Operand::Kind;

void set_pair(Wave& wave, const Step& step) { wave.set_pair(step.d, step.imm); }

void test_mask_is_zero(Wave& wave, const Step& step) {
  wave.set_pair(step.d, wave.lane_mask(step.a) == 0 ? 1 : 0);
}

u64 real_bits(f64 value, Type type) {
  switch (type) {
    case Type::f16:
    case Type::pair_f16:
      return F16(value).bits;
    // The upper half of the f32, unrounded, which a 16-bit operand reads without being told to.
    case Type::bf16:
      return (bits_of(static_cast<f32>(value)) >> 16) * u64{0x10001};
    default:
      return words_of(type) == 2 ? bits_of(value) : bits_of(static_cast<f32>(value));
  }
}

std::optional<u64> aperture_value(std::string_view name, Type type) {
  const bool shared = name.starts_with("src_shared_");
  if (!shared && !name.starts_with("src_private_")) return std::nullopt;
  const u64 address = (shared ? aperture::kShared : aperture::kPrivate) + (name.ends_with("limit") ? ~0U : 0);
  return words_of(type) == 2 ? address : low_word(address);
}

Use vector_use(const RegisterRange& range, const Operand& operand, Role role) {
  Use use{range};
  if (operand.half != Operand::Half::whole)
    use.bits = operand.half == Operand::Half::low ? kLowHalf : kHighHalf;
  use.add(role);
  return use;
}

}  // namespace

void Lowering::begin(const Syntax& syntax) {
  syntax_ = &syntax;
  modifier_used_.assign(syntax.modifiers.size(), false);
  mark(trait::kDpp, syntax.dpp);
  mark(trait::kLiteral, std::ranges::count(syntax.operands, Kind::literal, &Operand::kind) != 0);
}

void Lowering::runs_on(Pipe pipe, Completion completion) {
  using namespace trait;
  constexpr std::array<Traits, 8> kUnits = {kSalu, kSalu,         kValu,         kValu,
                                            0,     kScalarMemory, kVectorMemory, kLds};
  instruction_.traits &= ~kUnits[static_cast<u32>(instruction_.pipe)];
  mark(kUnits[static_cast<u32>(pipe)]);
  mark(kMultiGroupReplay, instruction_.is(kScalarMemory | kVectorMemory) &&
                              bit(block_.context.mode, mode::kMultiGroupReplay) && has(Feature::vgpr_banks));
  instruction_.pipe = pipe;
  instruction_.completion = completion;
}

void Lowering::note_integer_sources(u32 third) {
  if (!syntax_->modifiers.empty()) return;
  std::array<IntegerSource, 3> sources = {{{}, {}, {.value = third}}};
  for (u32 index = 0; index < sources.size() && destinations_ + index < operand_count(); ++index) {
    const Operand& source = operand(destinations_ + index);
    if (source.is_vector()) {
      sources[index] = {IntegerSource::Kind::vector, vector_range(source, source_port(index)).first};
    } else if (source.kind == Kind::scalar) {
      sources[index] = {IntegerSource::Kind::scalar, source.index};
    } else {
      sources[index] = {.value = low_word(source.value)};
    }
  }
  instruction_.integer_sources = sources;
}

void Lowering::index_by_m0(Use& use, u32 first, u32 width) {
  use.index_first = static_cast<u8>(first);
  use.index_width = static_cast<u8>(width);
}

void Lowering::end() const {
  const auto unused = std::find(modifier_used_.begin(), modifier_used_.end(), false);
  if (unused != modifier_used_.end()) {
    unsupported("the modifier " + syntax_->modifiers[unused - modifier_used_.begin()].name);
  }
}

void Lowering::unsupported(std::string_view what) const {
  throw Unsupported(fmt::format("{} of {} is not modelled", what, syntax_->mnemonic));
}

const Operand& Lowering::operand(u32 index) const {
  if (index >= operand_count()) unsupported(fmt::format("a form with {} operands", operand_count()));
  return syntax_->operands[index];
}

std::optional<std::string_view> Lowering::text(std::string_view modifier) {
  const auto found = std::ranges::find(syntax_->modifiers, modifier, &Modifier::name);
  if (found == syntax_->modifiers.end()) return std::nullopt;
  modifier_used_[found - syntax_->modifiers.begin()] = true;
  return found->value;
}

std::optional<i64> Lowering::number(std::string_view modifier) {
  const auto value = text(modifier);
  return value ? std::optional(parse_integer(*value)) : std::nullopt;
}

u32 Lowering::number_or(std::string_view modifier, u32 otherwise) {
  return static_cast<u32>(number(modifier).value_or(otherwise));
}

u32 Lowering::list(std::string_view modifier, u32 otherwise, u32 entry_bits) {
  u64 packed = 0;
  u32 listed_bits = 0;
  for (const char letter : text(modifier).value_or("")) {
    if (letter < '0' || letter > '9' || listed_bits >= 32) continue;
    packed |= static_cast<u64>(letter - '0') << listed_bits;
    listed_bits += entry_bits;
  }
  return low_word(packed | (otherwise & ~low_bits(listed_bits)));
}

void Lowering::accept_all_modifiers() { modifier_used_.assign(modifier_used_.size(), true); }

std::optional<u64> Lowering::constant(const Operand& operand, Type type) const {
  switch (operand.kind) {
    case Kind::null:
      return 0;
    case Kind::integer:
      return operand.value;
    case Kind::real:
      return real_bits(operand.real,
                       type == Type::bf16 && has(Feature::f32_constants_for_bf16) ? Type::f32 : type);
    case Kind::symbol:
      return aperture_value(operand.text, type);
    case Kind::literal:
      if (type == Type::f64) return operand.value << 32;
      return type == Type::i64 ? static_cast<u64>(i64{static_cast<i32>(operand.value)}) : operand.value;
    default:
      return std::nullopt;
  }
}

u32 Lowering::stage_slots() {
  if (slot::kStaging + staged_slots_ + 2 > slot::kIntegers) unsupported("this combination of operands");
  return slot::kStaging + std::exchange(staged_slots_, staged_slots_ + 2);
}

u32 Lowering::stage_constant(u64 value) {
  if (value == 0) return slot::kZero;
  if (const u64 rank = value - slot::kLeastInteger; rank <= slot::kMostInteger - slot::kLeastInteger)
    return slot::kIntegers + 2 * low_word(rank);
  const u32 staged = stage_slots();
  emit({.run = set_pair, .d = staged, .imm = value}, Opcode::set_pair);
  return staged;
}

u32 Lowering::read_scalar(const Operand& operand, Type type, Role role) {
  if (operand.kind == Kind::scalar) {
    if (instruction_.is(trait::kValu) && role != Role::mask)
      read_slot(operand.index, words_of(type), Role::scalar_constant);
    return read_slot(operand.index, words_of(type), role);
  }
  if (const auto value = constant(operand, type)) return stage_constant(*value);
  if (operand.text.starts_with("src_flat_scratch_base_")) {
    const u32 staged = stage_slots();
    emit({[](Wave& wave, const Step& step) { wave.set_pair(step.d, flat_scratch_base(wave)); }, staged});
    return operand.text.ends_with("hi") && words_of(type) == 1 ? staged + 1 : staged;
  }
  if (operand.text != "src_vccz" && operand.text != "src_execz") unsupported("the operand " + operand.text);
  const u32 staged = stage_slots();
  emit({test_mask_is_zero, staged,
        read_slot(operand.text == "src_vccz" ? slot::kVcc : slot::kExec, mask_words(), Role::zero_flag)});
  return staged;
}

u32 Lowering::read_scalars(const Operand& operand, u32 count, Role role) {
  if (count <= 2) return read_scalar(operand, count == 2 ? Type::u64 : Type::b32, role);
  if (operand.kind == Kind::null) return slot::kZero;
  if (operand.kind != Kind::scalar) unsupported("the operand " + operand.text);
  return read_slot(operand.index, count, role);
}

u32 Lowering::write_scalars(const Operand& operand, u32 count) {
  ++destinations_;
  mark(trait::kDiscardsScalar, operand.kind == Kind::null);
  // Only a trap handler may write the trap registers.
  if (operand.kind == Kind::null || operand.is_trap_register()) return slot::kDiscard;
  if (operand.kind != Kind::scalar || operand.count < count) unsupported("the destination " + operand.text);
  return write_slot(operand.index, count, Role::none);
}

u32 Lowering::read_slot(u32 first, u32 count, Role role) {
  const RegisterRange range{false, first, count};
  const auto known = std::ranges::find(instruction_.reads, range);
  Use& use = known != instruction_.reads.end() ? *known : instruction_.reads.emplace_back(Use{range});
  use.add(role);
  if (role != Role::exec && first < slot::kScc) use.add(Role::scalar_source);
  return first;
}

u32 Lowering::write_slot(u32 first, u32 count, Role role) {
  Use& range = instruction_.writes.emplace_back(Use{{false, first, count}});
  range.add(role);
  if (first < slot::kScc) range.add(Role::scalar_result);
  mark(trait::kSaluWritesExec, instruction_.is(trait::kSalu) && range.overlaps({false, slot::kExec, 2}));
  const bool moves_index =
      bit(block_.context.mode, mode::kGprIndexing) && range.overlaps({false, slot::kM0, 1});
  if (moves_index || range.overlaps({false, slot::kExec, 2})) end_block();
  return first;
}

RegisterRange Lowering::vector_range(const Operand& operand, Port port) const {
  if (!operand.is_vector()) unsupported("the operand " + operand.text);
  u32 first = operand.index + (operand.kind == Kind::agpr ? shape_.first_accumulator : 0);
  if (port != Port::unbanked) {
    const Context& context = block_.context;
    const auto number = static_cast<u32>(port);
    if (has(Feature::vgpr_banks)) first += field(context.mode, mode::kVgprBanks + 2 * number, 2) * 256;
    const bool indexable = instruction_.pipe == Pipe::vector || instruction_.pipe == Pipe::transcendental ||
                           instruction_.pipe == Pipe::matrix;
    // M0 enables the three sources in bits 12 to 14, and the destination in bit 15.
    if (indexable && has(Feature::gpr_indexing) && bit(context.gpr_index, 12 + (number + 3) % 4)) {
      first += context.gpr_index & 0xffU;
    }
  }
  return {true, first, operand.count};
}

Row Lowering::row_of(const RegisterRange& range, const Operand& operand, u32 least_count) const {
  if (range.count < least_count) unsupported("the operand " + operand.text);
  if (range.first + range.count > shape_.vgprs) {
    throw BoundsFault(
        fmt::format("{} is outside the {} vector registers that the kernel descriptor allocates",
                    operand.text, shape_.vgprs));
  }
  return (kStagingRows + range.first) * lanes();
}

// Observers read the registers that an instruction lists, even if it faults, so a range is checked first.

Row Lowering::read_vector(const Operand& operand, Port port, u32 least_count, Role role) {
  const RegisterRange range = vector_range(operand, port);
  const Row row = row_of(range, operand, least_count);
  instruction_.reads.emplace_back(vector_use(range, operand, Role::source)).add(role);
  mark(trait::kWideStore, role == Role::stored && range.count > 2 && instruction_.is(trait::kVectorMemory));
  return row;
}

Row Lowering::write_vector(const Operand& operand, Port port, u32 least_count) {
  const RegisterRange range = vector_range(operand, port);
  const Row row = row_of(range, operand, least_count);
  instruction_.writes.push_back(vector_use(range, operand, Role::result));
  ++destinations_;
  return row;
}

Row Lowering::stage_rows(u32 count) {
  if (staged_rows_ + count > kStagingRows) unsupported("this combination of operands");
  return std::exchange(staged_rows_, staged_rows_ + count) * lanes();
}

void Lowering::emit_write(const Step& step) {
  (holds_results ? held_ : instruction_.steps).push_back({step});
}

void Lowering::emit_held() {
  instruction_.steps.insert(instruction_.steps.end(), held_.begin(), held_.end());
}

}  // namespace gfxsim::isa
