// LLVM's canonical text for an instruction, parsed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "isa_models/types.h"

namespace gfxsim::isa {

struct Operand {
  enum class Kind : u8 {
    vgpr,
    agpr,
    scalar,   // `index` is a slot
    null,     // also `off`
    integer,  // an inline constant or a whole 64-bit literal
    literal,  // 32 bits, which a 64-bit operand widens by its type
    real,     // an inline constant
    symbol,   // src_shared_base, hwreg(...) and the like
  };
  enum class Half : u8 { whole, low, high };

  Kind kind = Kind::null;
  u32 index = 0;
  u32 count = 1;
  u64 value = 0;
  f64 real = 0;
  std::string text;
  Half half = Half::whole;
  bool negate = false;
  bool absolute = false;
  bool sign_extend = false;

  bool is_vector() const { return kind == Kind::vgpr || kind == Kind::agpr; }
  bool is_trap_register() const { return text.starts_with("ttmp"); }
  bool is_inline() const { return kind == Kind::integer || kind == Kind::real; }
  bool is_constant() const { return is_inline() || kind == Kind::literal; }
  bool has_modifiers() const { return negate || absolute || sign_extend; }
};

struct Modifier {
  std::string name;
  std::string value;  // empty for a flag
};

struct Syntax {
  std::string mnemonic;  // without _e32, _e64, _dpp or _sdwa
  bool dpp = false;
  bool sdwa = false;
  std::vector<Operand> operands;
  std::vector<Modifier> modifiers;
};

/// One operation, or the two of a dual-issue instruction. Throws `Unsupported` for text it cannot read.
std::vector<Syntax> parse_instruction(std::string_view text);

/// A decimal or 0x number, with an optional minus sign.
i64 parse_integer(std::string_view text);

}  // namespace gfxsim::isa
