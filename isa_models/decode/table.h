// The one table from mnemonics to their meaning. LLVM decides which mnemonics a target has.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "isa_models/decode/lowering.h"

namespace gfxsim::isa {

using Rule = std::function<void(Lowering&)>;

class Table {
 public:
  /// `spellings` lists the mnemonic of each generation, with spaces between. Braces give alternatives:
  /// "v_max_{,num_}f32".
  void add(std::string_view spellings, const Rule& rule);
  /// As `add`, with `prefix` before each of the spellings, of which there may be none.
  void add_prefixed(const std::string& prefix, std::string_view spellings, const Rule& rule);
  const Rule* find(const std::string& mnemonic) const;

 private:
  void add_expanded(const std::string& spelling, const Rule& rule);

  std::unordered_map<std::string, Rule> rules_;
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
void add_tensor_mover(Table& table);
void add_matrix(Table& table);

}  // namespace gfxsim::isa
