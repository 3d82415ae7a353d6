// Turns one parsed operation into steps. Every table row works through this class, which resolves
// registers, records what is read and written, and rejects any modifier that the row did not ask for.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "isa_models/decode/syntax.h"
#include "isa_models/instruction.h"
#include "isa_models/matrix/operand_cache.h"

namespace gfxsim::isa {

constexpr u32 words_of(Type type) {
  return type == Type::u64 || type == Type::i64 || type == Type::f64 ? 2 : 1;
}
constexpr bool is_16_bit(Type type) { return type == Type::b16 || type == Type::f16 || type == Type::bf16; }

/// The field of the encoding that holds a vector register. Banks and GPR indexing apply by field.
enum class Port : u8 { destination, source0, source1, source2, unbanked };

constexpr Port source_port(u32 index) { return static_cast<Port>(index + 1); }

/// An offset into `Wave::vgpr`.
using Row = u32;

/// What carries from one instruction of a block to the next.
struct BlockState {
  Context context;
  OperandCache matrix_operands;
  std::map<std::string, std::shared_ptr<const void>> shared_details;
};

class Lowering {
 public:
  Lowering(const KernelShape& shape, BlockState& block, Instruction& instruction, u32 first_word)
      : shape_(shape), block_(block), instruction_(instruction), first_word_(first_word) {}

  /// Starts an operation: the only one, or one of a dual-issue pair.
  void begin(const Syntax& syntax);
  /// Throws `Unsupported` if the operation has a modifier that was not asked for.
  void end() const;

  const KernelShape& shape() const { return shape_; }
  bool has(Feature feature) const { return shape_.target->has(feature); }
  u32 lanes() const { return shape_.lanes; }
  u32 mask_words() const { return shape_.lanes / 32; }
  Context& context() { return block_.context; }
  OperandCache& matrix_operands() { return block_.matrix_operands; }
  Instruction& instruction() { return instruction_; }
  const Syntax& syntax() const { return *syntax_; }
  u64 next_pc() const { return instruction_.pc + instruction_.size; }
  u32 immediate16() const { return first_word_ & 0xffff; }

  u32 operand_count() const { return static_cast<u32>(syntax_->operands.size()); }
  const Operand& operand(u32 index) const;

  std::optional<std::string_view> text(std::string_view modifier);
  bool flag(std::string_view modifier) { return text(modifier).has_value(); }
  std::optional<i64> number(std::string_view modifier);
  u32 number_or(std::string_view modifier, u32 otherwise);
  /// A list such as `[1,0,1]`, packed with its first entry lowest. Unlisted entries come from `otherwise`.
  u32 list(std::string_view modifier, u32 otherwise = 0, u32 entry_bits = 1);
  void accept_all_modifiers();

  /// The slot of a scalar register, or of a staged copy of a constant.
  u32 read_scalar(const Operand& operand, Type type, Role role = Role::none);
  /// The first slot of `count` registers.
  u32 read_scalars(const Operand& operand, u32 count, Role role = Role::none);
  u32 write_scalars(const Operand& operand, u32 count);
  u32 read_slot(u32 first, u32 count = 1, Role role = Role::none);
  u32 write_slot(u32 first, u32 count = 1, Role role = Role::implicit_result);
  u32 read_exec() { return read_slot(slot::kExec, mask_words(), Role::exec); }
  /// The bits of a constant or of a symbol with a fixed value, as an operand of `type` sees them.
  std::optional<u64> constant(const Operand& operand, Type type) const;
  u32 stage_constant(u64 value);
  u32 stage_slots();

  RegisterRange vector_range(const Operand& operand, Port port) const;
  Row read_vector(const Operand& operand, Port port, u32 least_count = 1, Role role = Role::none);
  Row write_vector(const Operand& operand, Port port = Port::destination, u32 least_count = 1);
  Row stage_rows(u32 count = 1);
  Row row_after(Row row, u32 count) const { return row + count * lanes(); }

  void emit(const Step& step, Opcode opcode = Opcode::opaque) {
    instruction_.steps.push_back({step, opcode});
  }
  void emit(const std::same_as<TypedStep> auto& step) { instruction_.steps.push_back(step); }
  /// Keeps `detail` alive with the instruction, and gives the `Step::imm` that refers to it.
  template <class Detail>
  u64 keep(Detail detail) {
    auto owned = std::make_shared<const Detail>(std::move(detail));
    instruction_.details.push_back(owned);
    return std::bit_cast<u64>(owned.get());
  }

  /// Keeps what `make` gives, which is made once for all the block's instructions that name the same `key`.
  template <class Make>
  const auto& share(const std::string& key, Make make) {
    using Detail = decltype(make());
    std::shared_ptr<const void>& shared = block_.shared_details[key];
    if (!shared) shared = std::make_shared<const Detail>(make());
    instruction_.details.push_back(shared);
    return *static_cast<const Detail*>(shared.get());
  }

  /// While set, a vector result goes to staging, and its write to the register is held back for `emit_held`.
  bool holds_results = false;
  void emit_write(const Step& step);
  void emit_held();

  void runs_on(Pipe pipe, Completion completion = Completion::at_once);
  void mark(Traits traits, bool applies = true) { instruction_.traits |= applies ? traits : 0; }
  /// The instruction goes wrong on the targets that have this bug.
  void meets(Feature bug) {
    if (has(bug)) instruction_.erratum = bug;
  }
  /// After the rule: the sources of `Instruction::integer_op` are the operands that follow the destinations.
  void note_integer_sources(u32 third);
  /// That field of M0 is added to the register's number.
  static void index_by_m0(Use& use, u32 first, u32 width);
  void end_block() { instruction_.ends_block = true; }
  [[noreturn]] void unsupported(std::string_view what) const;

 private:
  Row row_of(const RegisterRange& range, const Operand& operand, u32 least_count) const;

  const KernelShape& shape_;
  BlockState& block_;
  Instruction& instruction_;
  u32 first_word_;
  const Syntax* syntax_ = nullptr;
  std::vector<bool> modifier_used_;
  std::vector<TypedStep> held_;
  u32 destinations_ = 0;  // the operands that it has written
  u32 staged_rows_ = 0;
  u32 staged_slots_ = 0;
};

}  // namespace gfxsim::isa
