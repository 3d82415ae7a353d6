// The one table from mnemonics to their meaning. LLVM decides which mnemonics a target has.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "isa_models/decode/lowering.h"

namespace gfxsim::isa {

using Rule = std::function<void(Lowering&)>;

/// A rule, and what it cannot work out from the operands and their types.
struct TableRow {
  Rule rule;
  u32 number = 0;
  Traits traits = 0;
  Control control = Control::none;
  Rate rate = Rate::plain;
  u32 products = 0;  // in each lane
  IntegerOp integer_op = IntegerOp::none;
  u32 third_source = 0;  // of `integer_op`, if no operand gives one

  TableRow& is(Traits more) { return set(traits, traits | more); }
  TableRow& is(Control kind) { return set(control, kind); }
  TableRow& is(Rate kind) { return set(rate, kind); }
  TableRow& multiply_adds(u32 count) { return set(products, count); }
  TableRow& computes(IntegerOp op, u32 third = 0) { return set(integer_op, op).set(third_source, third); }

 private:
  template <class Fact>
  TableRow& set(Fact& fact, Fact value) {
    fact = value;
    return *this;
  }
};

class Table {
 public:
  /// `spellings` lists the mnemonic of each generation, with spaces between. Braces give alternatives:
  /// "v_max_{,num_}f32".
  TableRow& add(std::string_view spellings, const Rule& rule) { return add_prefixed("", spellings, rule); }
  /// As `add`, with `prefix` before each of the spellings, of which there may be none.
  TableRow& add_prefixed(const std::string& prefix, std::string_view spellings, const Rule& rule);
  const TableRow* find(const std::string& mnemonic) const;

 private:
  void add_expanded(const std::string& spelling, u32 row);

  std::deque<TableRow> rows_;
  std::unordered_map<std::string, u32> by_mnemonic_;
};

const Table& instruction_table();

// Each family of instructions adds its rows.
void add_scalar_alu(Table& table);
void add_control(Table& table);
void add_mask_branches(Table& table);
void add_hardware_registers(Table& table);
void add_vector_integer(Table& table);
void add_vector_float(Table& table);
void add_vector_division(Table& table);
void add_vector_compare(Table& table);
void add_vector_convert(Table& table);
void add_narrow_convert(Table& table);
void add_packed(Table& table);
void add_dot(Table& table);
void add_cross_lane(Table& table);
void add_register_moves(Table& table);
void add_scalar_memory(Table& table);
void add_vector_memory(Table& table);
void add_formatted(Table& table);
void add_lds(Table& table);
void add_lds_to_lds(Table& table);
void add_global_wave_sync(Table& table);
void add_tensor_mover(Table& table);
void add_matrix(Table& table);

}  // namespace gfxsim::isa
