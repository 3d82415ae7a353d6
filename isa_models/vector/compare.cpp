// Vector compares: every relation of every type, and the class tests.
#include <fmt/format.h>

#include "isa_models/numbers/arithmetic.h"
#include "isa_models/vector/operation.h"

namespace gfxsim::isa {
namespace {

using namespace op;

void add_both_forms(Table& table, const std::string& name, Operation compare, u32 outcomes = 0) {
  for (const char* prefix : {"v_cmp_", "v_cmpx_"}) {
    table.add(prefix + name, [=](Lowering& lowering) { lower_operation(lowering, compare, {outcomes}); });
    compare.flags |= kWritesExec;
  }
}

template <class T, u32 Outcomes>
struct Relation {
  bool operator()(T a, T b) const { return holds(a, b, Outcomes); }
};

/// Inner loops compare 32-bit integers with a scalar, so each relation of those has a step of its own.
template <class T>
constexpr auto kWithScalar = []<u32... Outcomes>(std::integer_sequence<u32, Outcomes...>) {
  return std::array<Step::Run, sizeof...(Outcomes)>{
      &lane_loop::Loop<Relation<T, Outcomes>>::template run<false, kFirstScalar>...};
}(std::make_integer_sequence<u32, kIntegerRelations.size()>{});

template <class T, std::size_t Count>
void add_relations(Table& table, std::string_view type, const std::array<const char*, Count>& relations) {
  Operation compare = operation([](T a, T b, Immediate outcomes) { return holds(a, b, outcomes.value); });
  for (u32 outcomes = 0; outcomes < Count; ++outcomes) {
    if constexpr (std::is_integral_v<T> && sizeof(T) == 4) {
      compare.with_scalars = kWithScalar<T>[outcomes];
      compare.scalars = kFirstScalar;
    }
    add_both_forms(table, fmt::format("{}_{}", relations[outcomes], type), compare, outcomes);
  }
}

/// The bit of the class mask: signalling NaN, quiet NaN, then from -infinity up to +infinity.
template <class T>
u32 class_of(T value) {
  using Bits = FloatBits<T>;
  const u64 magnitude = bits_of(value) & ~Bits::kSign;
  if (magnitude > Bits::kExponent) return (magnitude & Bits::kQuiet) != 0 ? 1 : 0;
  const u32 rank = magnitude == 0                 ? 0
                   : magnitude <= Bits::kMantissa ? 1
                   : magnitude < Bits::kExponent  ? 2
                                                  : 3;
  return (bits_of(value) & Bits::kSign) != 0 ? 5 - rank : 6 + rank;
}

template <class T>
void add_float_compares(Table& table, const std::string& type) {
  add_relations<T>(table, type, kFloatRelations);
  add_both_forms(table, "class_" + type,
                 operation([](T a, u16 classes) { return bit(classes, class_of(a)); }, kKeepsDenormals));
}

}  // namespace

void add_vector_compare(Table& table) {
  add_float_compares<F16>(table, "f16");
  add_float_compares<f32>(table, "f32");
  add_float_compares<f64>(table, "f64");
  add_relations<i16>(table, "i16", kIntegerRelations);
  add_relations<u16>(table, "u16", kIntegerRelations);
  add_relations<i32>(table, "i32", kIntegerRelations);
  add_relations<u32>(table, "u32", kIntegerRelations);
  add_relations<i64>(table, "i64", kIntegerRelations);
  add_relations<u64>(table, "u64", kIntegerRelations);
}

}  // namespace gfxsim::isa
