// A lane operation as a table row, and the one routine that applies EXEC, modifiers, DPP, SDWA and op_sel.
#pragma once

#include "isa_models/decode/table.h"
#include "isa_models/vector/lanes.h"
#include "isa_models/vector/operands.h"

namespace gfxsim::isa {

/// What an operation's signature does not say.
enum OperationFlag : u32 {
  kAccumulates = 1 << 0,  // the destination is also the last source
  kTranscendental = 1 << 1,
  kConstantFactor = 1 << 2,  // fmamk: the literal stands between the two registers
  kWritesExec = 1 << 3,
  kKeepsOtherHalf = 1 << 4,  // even on targets where 16-bit results clear it
  kClearsOtherHalf = 1 << 5,
  kIgnoresClamp = 1 << 6,
  kRepeatsConstants = 1 << 7,  // an inline constant fills both halves of a pair
  kSwapsSources = 1 << 8,      // hardware does so before DPP, which therefore moves the second source
  kAbsNegatesHigh = 1 << 9,    // and neg only the low half of a pair
  kKeepsPairs = 1 << 10,       // op_sel does not choose the halves of a pair
  // These hold whatever MODE says.
  kKeepsDenormalSources = 1 << 11,
  kKeepsFirstDenormal = 1 << 12,
  kKeepsDenormalResult = 1 << 13,
  kKeepsDenormals = kKeepsDenormalSources | kKeepsDenormalResult,
  kFlushesDenormals = 1 << 14,
  kRoundsToNearest = 1 << 15,
  kRoundsTowardZero = 1 << 16,
  kRoundsBySource = 1 << 17,  // an integer result follows the rounding mode of the first source's type
  kAlwaysIeee = 1 << 18,
};

struct Operation {
  Step::Run run = nullptr;
  Step::Run saturating = nullptr;  // for an integer result under `clamp`
  Type result = Type::none;
  std::array<Type, 5> sources{};
  bool carries = false;
  u32 flags = 0;
  bool ruled = false;  // it takes `FloatRules`
  /// Does what `run` does when the sources with a bit in `scalars` are the same in every lane.
  Step::Run with_scalars = nullptr;
  u32 scalars = 0;
  Opcode opcode = Opcode::opaque;  // of `run`

  bool is(OperationFlag flag) const { return (flags & flag) != 0; }
};

/// For `operation`: the sources that the address arithmetic of inner loops often takes from scalars.
constexpr u32 kFirstScalar = 1;
constexpr u32 kLastTwoScalars = 6;

template <u32 Scalars = 0, class Function>
Operation operation(Function /*function*/, u32 flags = 0) {
  using Loop = lane_loop::Loop<Function>;
  using Result = typename Loop::ResultType;
  Operation made{&Loop::template run<false>, nullptr, kTypeOf<Result>, Loop::kSources,
                 kCarries<Result>,           flags,   Loop::kRuled};
  if constexpr (kSaturates<Result>) made.saturating = &Loop::template run<true>;
  if constexpr (Scalars != 0) {
    made.with_scalars = &Loop::template run<false, Scalars>;
    made.scalars = Scalars;
  }
  return made;
}

inline Operation with_opcode(Opcode opcode, Operation operation) {
  operation.opcode = opcode;
  return operation;
}

/// What a row decides for itself before `lower_operation` does the rest.
struct Overrides {
  u32 immediate = 0;
  std::array<std::optional<Row>, 3> sources = {};  // already fetched and modified
  std::optional<Placement> placement = {};
  u32 enabled = slot::kExec;  // the lanes that DPP on a given source leaves to be written
};

void lower_operation(Lowering& lowering, const Operation& operation, const Overrides& overrides = {});

/// Whether the operand is the same in every lane, and nothing modifies the instruction.
bool is_plain_scalar(const Lowering& lowering, u32 index);

/// Emits the step that clamps a float result to [0, 1].
void emit_clamp(Lowering& lowering, Row row, Type type);

Rule rule_for(const Operation& operation);
/// The operation has `flags` too, on targets with the feature.
Rule rule_for(const Operation& operation, Feature feature, u32 flags);

/// Adds a row whose meaning is one lane function.
template <u32 Scalars = 0, class Function>
TableRow& add_lanewise(Table& table, std::string_view spellings, Function function, u32 flags = 0) {
  return table.add(spellings, rule_for(operation<Scalars>(function, flags)));
}

}  // namespace gfxsim::isa
