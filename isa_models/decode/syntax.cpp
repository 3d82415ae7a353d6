#include "isa_models/decode/syntax.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <numbers>
#include <utility>

#include "isa_models/errors.h"
#include "isa_models/wave.h"

namespace gfxsim::isa {
namespace {

using Kind = Operand::Kind;

struct NamedRegister {
  std::string_view name;
  u32 slot;
  u32 count;
};

constexpr auto kNamedRegisters = std::to_array<NamedRegister>({
    {"vcc", slot::kVcc, 2},
    {"vcc_lo", slot::kVcc, 1},
    {"vcc_hi", slot::kVcc + 1, 1},
    {"exec", slot::kExec, 2},
    {"exec_lo", slot::kExec, 1},
    {"exec_hi", slot::kExec + 1, 1},
    {"m0", slot::kM0, 1},
    {"src_scc", slot::kScc, 1},
    {"flat_scratch", slot::kFlatScratch, 2},
    {"flat_scratch_lo", slot::kFlatScratch, 1},
    {"flat_scratch_hi", slot::kFlatScratch + 1, 1},
    {"xnack_mask", slot::kXnackMask, 2},
    {"xnack_mask_lo", slot::kXnackMask, 1},
    {"xnack_mask_hi", slot::kXnackMask + 1, 1},
});

bool is_digit(char letter) { return std::isdigit(static_cast<unsigned char>(letter)) != 0; }

bool strip(std::string_view& text, std::string_view prefix, std::string_view suffix = {}) {
  if (text.size() <= prefix.size() + suffix.size() || !text.starts_with(prefix) || !text.ends_with(suffix)) {
    return false;
  }
  text = text.substr(prefix.size(), text.size() - prefix.size() - suffix.size());
  return true;
}

/// Reads `v5` or `v[4:7]`, and the like for other prefixes.
bool parse_register(std::string_view text, std::string_view prefix, u32 limit, Operand& operand) {
  if (!strip(text, prefix) || !(is_digit(text.front()) || strip(text, "[", "]"))) return false;
  const auto colon = text.find(':');
  const i64 first = parse_integer(text.substr(0, colon));
  const i64 last = colon == std::string_view::npos ? first : parse_integer(text.substr(colon + 1));
  if (first < 0 || last < first || last - first >= 32 || std::cmp_greater_equal(last, limit)) {
    throw Unsupported("the register " + operand.text + " is not modelled");
  }
  operand.index = static_cast<u32>(first);
  operand.count = static_cast<u32>(last - first + 1);
  return true;
}

void parse_number(std::string_view text, Operand& operand) {
  if (text.find('.') != std::string_view::npos) {
    operand.kind = Kind::real;
    std::from_chars(text.data(), text.data() + text.size(), operand.real);
    // LLVM prints 1/(2 pi) with too few digits; the hardware's f64 value is one place below it.
    if (text.starts_with("0.159"))
      operand.real = std::bit_cast<f64>(std::bit_cast<u64>(std::numbers::inv_pi / 2) - 1);
    return;
  }
  operand.value = static_cast<u64>(parse_integer(text));
  operand.kind = text.starts_with("0x") && high_word(operand.value) == 0 ? Kind::literal : Kind::integer;
}

Operand parse_operand(std::string_view text) {
  Operand operand;
  operand.sign_extend = strip(text, "sext(", ")");
  operand.negate = strip(text, "neg(", ")") || (text.size() > 1 && !is_digit(text[1]) && strip(text, "-"));
  operand.absolute = strip(text, "|", "|") || strip(text, "abs(", ")");
  if (strip(text, "", ".l")) operand.half = Operand::Half::low;
  if (strip(text, "", ".h")) operand.half = Operand::Half::high;
  operand.text = text;

  const auto* named = std::ranges::find(kNamedRegisters, text, &NamedRegister::name);
  if (named != kNamedRegisters.end()) {
    operand.kind = Kind::scalar;
    operand.index = named->slot;
    operand.count = named->count;
  } else if (text == "null" || text == "off") {
    operand.kind = Kind::null;
  } else if (parse_register(text, "v", 1024 + 32, operand)) {
    operand.kind = Kind::vgpr;
  } else if (parse_register(text, "a", 256 + 32, operand)) {
    operand.kind = Kind::agpr;
  } else if (parse_register(text, "s", slot::kTtmp, operand)) {
    operand.kind = Kind::scalar;
  } else if (parse_register(text, "ttmp", 16, operand)) {
    operand.kind = Kind::scalar;
    operand.index += slot::kTtmp;
  } else if (strip(text, "lit64(", ")")) {
    operand.kind = Kind::integer;
    operand.value = static_cast<u64>(parse_integer(text));
  } else if (strip(text, "lit(", ")") || is_digit(text.front()) || text.front() == '-') {
    parse_number(text, operand);
  } else {
    operand.kind = Kind::symbol;
  }
  return operand;
}

struct Token {
  std::string_view text;
  bool after_comma = false;
};

/// Splits at spaces and commas outside brackets, and skips comments.
std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  bool after_comma = false;
  while (!text.empty()) {
    if (text.starts_with("/*")) {
      text.remove_prefix(std::min(text.find("*/"), text.size() - 2) + 2);
    } else if (text.front() == ' ' || text.front() == '\t' || text.front() == ',') {
      after_comma |= text.front() == ',';
      text.remove_prefix(1);
    } else {
      std::size_t length = 0;
      for (int depth = 0; length < text.size(); ++length) {
        const char letter = text[length];
        if (depth == 0 && (letter == ' ' || letter == ',')) break;
        depth += static_cast<int>(letter == '(' || letter == '[') -
                 static_cast<int>(letter == ')' || letter == ']');
      }
      tokens.push_back({text.substr(0, length), std::exchange(after_comma, false)});
      text.remove_prefix(length);
    }
  }
  return tokens;
}

Modifier parse_modifier(std::string_view text) {
  const auto end = text.find_first_of(":(");
  if (end == std::string_view::npos) return {std::string(text), ""};
  return {std::string(text.substr(0, end)), std::string(text.substr(text[end] == ':' ? end + 1 : end))};
}

/// Whether the token after the mnemonic is a modifier, as in `buffer_inv sc1` or `global_wb scope:SCOPE_SYS`.
bool is_leading_modifier(std::string_view text) {
  const auto colon = text.find(':');
  return (colon != std::string_view::npos && colon < text.find_first_of("[(")) || text == "sc0" ||
         text == "sc1" || text == "nt" || text == "nv";
}

Syntax parse_operation(std::string_view text) {
  const std::vector<Token> tokens = tokenize(text);
  if (tokens.empty()) throw Unsupported("an empty instruction is not modelled");
  Syntax syntax;
  std::string_view mnemonic = tokens.front().text;
  strip(mnemonic, "", "_dpp");
  strip(mnemonic, "", "_sdwa");
  if (!strip(mnemonic, "", "_e32")) strip(mnemonic, "", "_e64");
  syntax.mnemonic = mnemonic;
  for (std::size_t index = 1; index < tokens.size(); ++index) {
    const Token& token = tokens[index];
    if (token.after_comma || (index == 1 && !is_leading_modifier(token.text))) {
      syntax.operands.push_back(parse_operand(token.text));
    } else {
      syntax.modifiers.push_back(parse_modifier(token.text));
    }
  }
  // The suffix does not tell, since LLVM prints some compares without it.
  for (const Modifier& modifier : syntax.modifiers) {
    syntax.dpp |= modifier.name == "row_mask" || modifier.name == "dpp8";
    syntax.sdwa |= modifier.name == "src0_sel";
  }
  return syntax;
}

}  // namespace

i64 parse_integer(std::string_view text) {
  std::string_view digits = text;
  const bool negative = strip(digits, "-");
  const int base = strip(digits, "0x") ? 16 : 10;
  u64 value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error != std::errc() || end != digits.data() + digits.size()) {
    throw Unsupported("the value '" + std::string(text) + "' is not modelled");
  }
  return static_cast<i64>(negative ? 0 - value : value);
}

std::vector<Syntax> parse_instruction(std::string_view text) {
  const auto separator = text.find("::");
  if (separator == std::string_view::npos) return {parse_operation(text)};
  return {parse_operation(text.substr(0, separator)), parse_operation(text.substr(separator + 2))};
}

}  // namespace gfxsim::isa
