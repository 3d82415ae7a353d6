#include "isa_models/decode/table.h"

#include <stdexcept>

namespace gfxsim::isa {
namespace {

template <class Visit>
void for_each_part(std::string_view text, char separator, Visit visit) {
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    visit(std::string(text.substr(start, end - start)));
    start = end + 1;
  }
}

}  // namespace

TableRow& Table::add_prefixed(const std::string& prefix, std::string_view spellings, const Rule& rule) {
  TableRow& row = rows_.emplace_back(TableRow{rule, low_word(rows_.size())});
  for_each_part(spellings, ' ', [&](const std::string& spelling) {
    if (!spelling.empty()) add_expanded(prefix + spelling, row.number);
  });
  return row;
}

void Table::add_expanded(const std::string& spelling, u32 row) {
  const std::size_t open = spelling.find('{');
  if (open == std::string::npos) {
    if (!by_mnemonic_.emplace(spelling, row).second) throw std::logic_error(spelling + " has two table rows");
    return;
  }
  const std::size_t close = spelling.find('}');
  for_each_part(std::string_view(spelling).substr(open + 1, close - open - 1), ',',
                [&](const std::string& choice) {
                  add_expanded(spelling.substr(0, open) + choice + spelling.substr(close + 1), row);
                });
}

const TableRow* Table::find(const std::string& mnemonic) const {
  const auto found = by_mnemonic_.find(mnemonic);
  return found == by_mnemonic_.end() ? nullptr : &rows_[found->second];
}

const Table& instruction_table() {
  static const Table table = [] {
    Table rows;
    for (const auto add_family : {add_scalar_alu,         add_control,        add_mask_branches,
                                  add_hardware_registers, add_vector_integer, add_vector_float,
                                  add_vector_division,    add_vector_compare, add_vector_convert,
                                  add_narrow_convert,     add_packed,         add_dot,
                                  add_cross_lane,         add_register_moves, add_scalar_memory,
                                  add_vector_memory,      add_formatted,      add_lds,
                                  add_lds_to_lds,         add_tensor_mover,   add_matrix,
                                  add_global_wave_sync}) {
      add_family(rows);
    }
    return rows;
  }();
  return table;
}

}  // namespace gfxsim::isa
