#include "tests/oracle/generator.h"

#include <fmt/format.h>

#include <array>
#include <random>
#include <span>

#include "tests/support/support.h"

namespace gfxsim::oracle {
namespace {

/// The standard fixes the engine's output but not that of its distributions, so none is used.
class Random {
 public:
  explicit Random(u32 seed) : engine_(seed) {}

  u64 word() { return engine_(); }
  u32 below(std::size_t limit) { return static_cast<u32>(engine_() % limit); }
  bool one_in(u32 count) { return below(count) == 0; }
  const auto& pick(const auto& choices) { return choices[below(choices.size())]; }

 private:
  std::mt19937_64 engine_;
};

struct Type {
  char kind;  // u, i or f
  u32 bits;
  u32 count = 1;

  bool is_float() const { return kind == 'f'; }
  Type element() const { return {kind, bits}; }
  /// One in which arithmetic wraps.
  Type wrapping() const { return {'u', count == 1 ? std::max(bits, 32U) : bits, count}; }
  std::string name() const {
    return count == 1 ? fmt::format("{}{}", kind, bits) : fmt::format("vec<{}{}, {}>", kind, bits, count);
  }
  bool operator==(const Type&) const = default;
};

constexpr auto kScalars = std::to_array<Type>({{'u', 8},
                                               {'i', 8},
                                               {'u', 16},
                                               {'i', 16},
                                               {'u', 32},
                                               {'i', 32},
                                               {'u', 64},
                                               {'i', 64},
                                               {'f', 16},
                                               {'f', 16},
                                               {'f', 32},
                                               {'f', 32},
                                               {'f', 64}});
constexpr auto kVectors = std::to_array<Type>({{'u', 8, 4},
                                               {'i', 8, 4},
                                               {'u', 16, 2},
                                               {'i', 16, 2},
                                               {'i', 32, 2},
                                               {'u', 32, 8},
                                               {'f', 16, 2},
                                               {'f', 16, 4},
                                               {'f', 32, 2},
                                               {'f', 32, 4},
                                               {'f', 64, 2}});

// In a pattern, $ is an expression of the type, @ one of any type, ` a condition and # a constant.
// T is the type, E its element, U its wrapping type, and B its width in bits.
using Patterns = std::vector<std::string_view>;

const Patterns kAnyType = {"(` ? $ : $)",
                           "min<T>($, $)",
                           "max<T>($, $)",
                           "convert<T>(@)",
                           "convert<T>(@)",
                           "min<T>(max<T>($, #), #)",
                           "max<T>(max<T>($, $), $)",
                           "min<T>(max<T>($, $), $)",
                           "T(`)"};
const Patterns kIntegers = {"T(U($) + U($))",
                            "T(U($) - U($))",
                            "T(U($) * U($))",
                            "T(U($) * U($) + U($))",
                            "T(U($) + U($) + U($))",
                            "T($ & $)",
                            "T($ | $)",
                            "T($ ^ $)",
                            "T(~$)",
                            "T(($ & $) | ($ & ~$))",
                            "T(($ ^ $) | $)",
                            "T(U($) << U($ & T(B - 1)))",
                            "T($ >> ($ & T(B - 1)))",
                            "T(($ >> (# & T(B - 1))) & T(0x7f))",
                            "T((U($) << U(# & T(B - 1))) + U($))",
                            "T(__builtin_elementwise_add_sat($, $))",
                            "T(__builtin_elementwise_sub_sat($, $))",
                            "T(__builtin_elementwise_popcount($))",
                            "T(__builtin_elementwise_bitreverse($))",
                            "T(__builtin_elementwise_fshl($, $, $))",
                            "T(__builtin_elementwise_fshr($, $, $))",
                            "T(__builtin_elementwise_clzg($, T(B)))",
                            "T(__builtin_elementwise_ctzg($, T(-1)))"};
// The divisor is never 0, and -1 only under an odd dividend.
const Patterns kScalarIntegers = {"T(T($ | 1) / T($ | 1))",
                                  "T($ / T(($ & ~1) | 2))",
                                  "T($ % T(($ & ~1) | 2))",
                                  "T($ / T(7))",
                                  "T($ % T(10))",
                                  "T(bits(@))",
                                  "T(bits(@) >> 8)",
                                  "T(bits(@) >> 16)",
                                  "T(__builtin_bswap32(u32($)))",
                                  "T(u64(u32($)) * u32($) >> 32)",
                                  "T(i64(i32($)) * i32($) >> 32)",
                                  "T(u64(u32($)) * u32($) + u64($))",
                                  "T((u32($) & 0xffffff) * (u32($) & 0xffffff) + u32($))",
                                  "T(i32(i16($)) * i8($))",
                                  "T(i32(u32($) << 9) >> 20)",
                                  "T(U($) + U(`))",
                                  "T(U($) - U(`))",
                                  "T(__builtin_abs(i32($) | 1))"};
const Patterns kFloats = {"T($ + $)",
                          "T($ - $)",
                          "T($ * $)",
                          "T($ / $)",
                          "T(T($ * $) + $)",
                          "fma<T>($, $, $)",
                          "fma<T>($, #, $)",
                          "fma<T>($, $, #)",
                          "T(-$)",
                          "__builtin_elementwise_abs($)",
                          "__builtin_elementwise_sqrt($)",
                          "__builtin_elementwise_floor($)",
                          "__builtin_elementwise_ceil($)",
                          "__builtin_elementwise_trunc($)",
                          "__builtin_elementwise_roundeven($)",
                          "__builtin_elementwise_round($)",
                          "__builtin_elementwise_minimum($, $)",
                          "__builtin_elementwise_maximum($, $)",
                          "with_sign<T>($, `)",
                          "min<T>(max<T>(T($ * $), T(0)), T(1))"};
const Patterns kScalarFloats = {"T(__builtin_ldexp(f64($), i8(bits(@))))",
                                "T(__builtin_ldexpf(f32($), i8(bits(@))))",
                                "T(fma<f32>(f32($), f32($), convert<f32>(@)))"};
const Patterns kVectorsOnly = {"insert<T>($, u32(bits(@)), convert<E>(@))", "T(extract<T>($, u32(bits(@))))",
                               "insert<T>($, 1, extract<T>($, 0))", "insert<T>($, 0, extract<T>($, 1))"};
const Patterns kRelations = {"($ < $)", "($ <= $)", "($ == $)", "($ != $)",
                             "($ > $)", "($ >= $)", "!($ < $)", "!($ >= $)"};
const Patterns kClasses = {"__builtin_isnan($)", "__builtin_isinf($)", "__builtin_isnormal($)",
                           "__builtin_isfpclass($, 0x198)"};
const Patterns kReals = {"0.0", "0.5", "1.0",      "-1.0", "2.0", "-4.0", "0.15915494309189532",
                         "3.0", "0.1", "-1000.25", "1e-6"};

struct Variable {
  Type type;
  std::string name;
  bool uniform;  // it starts the same in every lane, so that scalar instructions get work
};

class Generator {
 public:
  explicit Generator(u32 seed) : random_(seed), seed_(seed) {
    types_ = {random_.pick(kScalars), random_.pick(kScalars),
              random_.one_in(2) ? random_.pick(kVectors) : random_.pick(kScalars)};
  }

  std::string program() {
    std::string text = fmt::format("namespace oracle::p{} {{\n", seed_);
    has_calls_ = random_.one_in(3);
    if (has_calls_) text += function("first") + function("second");
    text +=
        "[[gnu::always_inline]] FUNCTION void body(const u64* inputs, u32 lane, u64* results, Cell* global, "
        "Cell* shared) {\n";
    variables_.clear();
    for (const Type& type : types_) {
      for (const bool uniform : {false, false, true}) text += declare(type, uniform);
    }
    const bool has_memory = random_.one_in(3);
    if (has_memory)
      text += expand("Cell own = *global = *shared = Cell(lane);\nT array[8] = {$, #, $, #, $, $, $, $};\n",
                     types_[0], 0);
    for (u32 count = 0; count < 8; ++count)
      text += has_memory && random_.one_in(3) ? memory_statement() : statement(2);
    for (u32 index = 0; index < variables_.size(); ++index) {
      text += fmt::format("results[{}] = bits({});\n", index, variables_[index].name);
    }
    return text + fmt::format("}}\n}}\nENTRY({}, oracle::p{}::body)\n", entry_name(seed_), seed_);
  }

 private:
  std::string declare(const Type& type, bool uniform) {
    const Variable& variable =
        variables_.emplace_back(Variable{type, fmt::format("x{}", variables_.size()), uniform});
    const u32 table = type.is_float() ? std::countr_zero(type.bits) - 3 : 0;
    return fmt::format("{0} {1} = load<{0}>(inputs + {2}, {3}{4});\n", type.name(), variable.name,
                       table * 256, random_.below(256), uniform ? "" : " + lane");
  }

  std::string function(std::string_view name) {
    variables_ = {{types_[0], "a", false}, {types_[1], "b", false}, {types_[2], "c", false}};
    return fmt::format("[[gnu::noinline]] FUNCTION {0} {3}({0} a, {1} b, {2} c) {{ return {4}; }}\n",
                       types_[0].name(), types_[1].name(), types_[2].name(), name, expression(types_[0], 2));
  }

  std::string leaf(const Type& type) {
    std::vector<std::string> names;
    for (const Variable& variable : variables_) {
      if (variable.type == type && (variable.uniform || !uniform_)) names.push_back(variable.name);
    }
    return random_.one_in(8) ? constant(type) : random_.pick(names);
  }

  std::string constant(const Type& type) {
    if (type.is_float())
      return fmt::format("{}({}({}))", type.name(), type.element().name(), random_.pick(kReals));
    const u64 magnitude = random_.word() >> (random_.one_in(2) ? 58 : random_.below(64));
    return fmt::format("{}({}({}ULL))", type.name(), type.element().name(),
                       random_.one_in(4) ? 0 - magnitude : magnitude);
  }

  std::string expression(const Type& type, u32 depth) {
    if (depth == 0) return leaf(type);
    Patterns patterns = kAnyType;
    const auto allow = [&](const Patterns& more) {
      patterns.insert(patterns.end(), more.begin(), more.end());
    };
    allow(type.is_float() ? kFloats : kIntegers);
    allow(type.count > 1 ? kVectorsOnly : type.is_float() ? kScalarFloats : kScalarIntegers);
    return expand(random_.pick(patterns), type, depth - 1);
  }

  std::string condition() {
    const Type type = types_[random_.below(2)];
    if (random_.one_in(6)) return expand(random_.one_in(2) ? "(` && `)" : "(` != `)", type, 0);
    return expand(random_.pick(type.is_float() && random_.one_in(5) ? kClasses : kRelations), type, 0);
  }

  std::string expand(std::string_view pattern, const Type& type, u32 depth) {
    std::string text;
    for (const char letter : pattern) {
      switch (letter) {
        case '$':
          text += expression(type, random_.below(depth + 1));
          break;
        case '@':
          text += expression(random_.pick(types_), random_.below(depth + 1));
          break;
        case '`':
          text += condition();
          break;
        case '#':
          text += constant(type);
          break;
        case 'T':
          text += type.name();
          break;
        case 'E':
          text += type.element().name();
          break;
        case 'U':
          text += type.wrapping().name();
          break;
        case 'B':
          text += std::to_string(type.bits);
          break;
        default:
          text += letter;
      }
    }
    return text;
  }

  std::string statement(u32 nesting) {
    const Variable variable = random_.pick(variables_);
    uniform_ = variable.uniform;
    // Each draw is a statement of its own, since the order in which operands are evaluated is not fixed.
    std::string text;
    const u32 kind = nesting == 0 ? 99 : random_.below(12);
    if (kind == 0) {
      text = expand("if (`) {\n", variable.type, 0);
      text += statement(nesting - 1) + "} else {\n";
      return text + statement(nesting - 1) + "}\n";
    }
    if (kind == 1) {
      text = expand("for (u32 left = bits(@) % 6; left != 0; --left) {\n", variable.type, 0);
      text += statement(nesting - 1);
      text += expand(random_.one_in(2) ? "if (`) break;\n" : "if (`) continue;\n", variable.type, 0);
      return text + statement(nesting - 1) + "}\n";
    }
    if (kind <= 4 && has_calls_) {
      text = expand(kind == 2 ? "first" : "(` ? first : second)", variable.type, 0);
      for (const Type& type : types_) text += (&type == types_.data() ? "(" : ", ") + leaf(type);
      return fmt::format("{} = convert<{}>({}));\n", variable.name, variable.type.name(), text);
    }
    return fmt::format("{} = {};\n", variable.name, expression(variable.type, 2));
  }

  std::string memory_statement() {
    uniform_ = random_.one_in(3);
    const std::string& name = variables_[random_.below(2)].name;
    if (random_.one_in(2))
      return expand("array[bits(@) % 8] = $;\n" + name + " = array[bits(@) % 8];\n", types_[0], 1);
    const std::array<std::string_view, 4> widths = {"u8", "i16", "u32", "u64"};
    return expand(fmt::format("{} = convert<T>(exchange<{}>((char*)(` ? &own : ` ? global : shared) + "
                              "(bits(@) & 8), bits(@)));\n",
                              name, random_.pick(widths)),
                  types_[0], 0);
  }

  Random random_;
  u32 seed_;
  std::array<Type, 3> types_{};  // the first two are scalars
  std::vector<Variable> variables_;
  bool uniform_ = false;
  bool has_calls_ = false;
};

u64 random_integer(Random& random) {
  const u64 power = u64{1} << (8 << random.below(4)) / (1 + random.below(2)) % 64;
  switch (random.below(6)) {
    case 0:
      return u64{random.below(9)} - 4;
    case 1:
      return std::rotr(power, static_cast<int>(random.below(2))) - random.below(2);
    case 2:
      return random.word() >> random.below(64);
    default:
      return random.word();
  }
}

/// A NaN is always quiet, since hosts and GPUs disagree on the minimum of a signalling one.
u64 random_float(Random& random, u32 exponent_bits, u32 mantissa_bits) {
  const u64 top = low_bits(exponent_bits);
  u64 mantissa = random.word() & low_bits(mantissa_bits);
  if (random.one_in(3)) mantissa &= ~low_bits(mantissa_bits - random.below(4));
  const std::array<u64, 4> edges = {0, 1, top - 1, top};
  const u32 kind = random.below(8);
  const u64 exponent = kind == 0   ? random.pick(edges)
                       : kind == 1 ? random.below(top)
                                   : top / 2 - 4 + random.below(14);
  if (exponent == top && mantissa != 0) mantissa |= u64{1} << (mantissa_bits - 1);
  return (u64{random.below(2)} << exponent_bits | exponent) << mantissa_bits | mantissa;
}

}  // namespace

std::string entry_name(u32 seed) { return fmt::format("program_{}", seed); }

std::string generate_source(u32 first_seed, u32 count) {
  std::string text = fmt::format("#define LANES {}\n#define RESULTS {}\n#include \"{}\"\n", kLanes, kResults,
                                 (test::source_folder() / "tests/oracle/prelude.h").string());
  for (u32 seed = first_seed; seed < first_seed + count; ++seed) text += Generator(seed).program();
  return text;
}

std::vector<u64> generate_inputs(u32 seed) {
  Random random(seed);
  std::vector<u64> inputs(1024);
  for (u32 index = 0; index < 256; ++index) {
    inputs[index] = random_integer(random);
    inputs[256 + index] = random_float(random, 5, 10);
    inputs[512 + index] = random_float(random, 8, 23);
    inputs[768 + index] = random_float(random, 11, 52);
  }
  return inputs;
}

}  // namespace gfxsim::oracle
