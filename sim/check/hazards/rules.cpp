#include "sim/check/hazards/rules.h"

#include <algorithm>

namespace gfxsim::hazards {
namespace {

using enum Role;
using enum Condition;

constexpr Generations kCdna34 = kCdna3 | kCdna4;
constexpr Generations kCdna234 = kCdna2 | kCdna34;
constexpr Generations kGfx9 = kVega | kCdna1 | kCdna234;

constexpr const char* kGeneral = "ISA guide, section 4.5";
constexpr const char* kMatrix1 = "CDNA 1 ISA guide, table 29";
constexpr const char* kMatrix2 = "CDNA 2 ISA guide, table 26; LLVM's checkMAIHazards90A";
constexpr const char* kMatrixValu2 = "CDNA 2 ISA guide, table 26; LLVM's checkMAIVALUHazards";
constexpr const char* kMatrix3 = "CDNA 3 ISA guide, table 37";
constexpr const char* kMatrix4 = "CDNA 4 ISA guide, table 38";
constexpr const char* kMatrix = "ISA guide, chapter 7, table of required NOPs";
constexpr const char* kDependencies5 = "CDNA 5 ISA guide, section 5.7.2";
constexpr const char* kExpertMode = "LLVM's SIInsertWaitcnts, in expert scheduling mode";
constexpr const char* kWideStoreFix = "LLVM's pull request 197267, from runs on gfx950";
constexpr const char* kCoexecution = "CDNA 5 ISA guide, section 7.12.1; LLVM's checkWMMACoexecutionHazards";

constexpr const char* kNotInGuide = "the ISA guide does not ask for this";
constexpr const char* kGuideGivesNone = "the ISA guide says that none is needed";
constexpr const char* kInterlocked =
    "the ISA guide says that hardware waits by itself, and no failure is on record";
constexpr const char* kOnlyPackedSeen =
    "the ISA guide does not ask for this, and only packed arithmetic is known to fail";
constexpr const char* kRarelyOvertakes = "a load seldom returns that soon, and LLVM 22 does not wait for it";
constexpr const char* kLoadLatency = "the ISA guide does not ask for this, and a load takes longer than that";
constexpr const char* kLlvm22 = "later versions of LLVM ask for fewer";

constexpr Party kValuResult{kValu, result};
constexpr Party kValuScalar{kValu, scalar_result};
constexpr Party kReader{kValu | kMemory, source};
constexpr Party kPlainResult{kValu, result, kTranscendental, kDual};
constexpr Party kPlainReader{kValu, source, kTranscendental};
constexpr Party kLoad{kMemory, result};
constexpr Party kFactors{kMfma, factor};
constexpr Party kXdlResult{kXdl, result};
constexpr Party kSgemmResult{kSgemm, result};
constexpr Party kDgemm4Result{kDgemm4, result};
constexpr Party kDgemm16Result{kDgemm16, result};
constexpr Party kDenseResult{kDenseWmma, result};
constexpr Party kSparseResult{kSparseWmma, result};
constexpr Party kBesideReader{kValu, source, 0, kTranscendental};
constexpr Party kBesideWriter{kValu, result, 0, kTranscendental | kDual};
constexpr Party kWmmaFactors{kDenseWmma | kSparseWmma, factor};

constexpr Unit kStates = Unit::wait_state;
constexpr Unit kAluWait = Unit::dependency_wait;
constexpr Unit kVectors = Unit::vector_instruction;

constexpr Need kXdlDone{5, 7, 11, 19};
constexpr Need kXdlDone4{5, 8, 12, 20};
constexpr Need kSgemmDone{4, 6, 10, 18};
constexpr Need kPasses{2, 4, 8, 16};
constexpr Need kAddendRead{1, 3, 7, 15};
/// An LDS read takes some 14 wait states, of which 8 are counted on.
constexpr Need kAddendReadBeforeLds{0, 0, 0, 7};
constexpr Need kDenseToValu{0, 1, 4, 8};
constexpr Need kDenseToWmma{0, 2, 5, 9};
constexpr Need kSparseToValu{0, 0, 2, 4};

// clang-format off
constexpr Rule kRules[] = {
    // Vega and CDNA 1 to 4
    {kGfx9, {kSetRegister}, {kGetRegister | kSetRegister}, 2, kGeneral, same_hardware_register},
    {kGfx9, {kSetsSkipping}, {kVector | kMemory | kSkipped}, 2, kGeneral},
    {kGfx9, kValuScalar, {kValu, zero_flag}, 5, kGeneral},
    {kGfx9, kValuScalar, {kValu, lane_select}, 4, kGeneral},
    {kGfx9, kValuScalar, {kDivFmas, mask}, 4, kGeneral},
    {kGfx9, kValuScalar, {kVectorMemory, scalar_source}, 5, kGeneral},
    {kGfx9, kValuScalar, {kVectorMemory, exec}, 5, "LLVM's checkVMEMHazards", always, kStates, kNotInGuide},
    {kGfx9, kValuResult, {kDpp, source}, 2, kGeneral},
    {kGfx9, kValuScalar, {kDpp, exec}, 5, kGeneral},
    {kGfx9, {kSalu, scalar_result}, {kReadsM0Early, m0, kBuffer}, 1, kGeneral},
    {kGfx9, {kSalu, scalar_result}, {kReadsM0Early, m0}, 1, "LLVM's checkReadM0Hazards", always, kStates, kNotInGuide},
    {kGfx9 & ~kCdna34, {kWideStore, stored, kScalarOffset}, {kVector, result}, 1, kGeneral},
    {kCdna34, {kWideStore, stored, kScalarOffset}, {kVector, result}, 2, kGeneral},
    {kCdna34, {kWideStore, stored}, {kPackedF32, result}, 1, kWideStoreFix},
    {kCdna34, {kWideStore, stored}, {kVector, result}, 1, kWideStoreFix, always, kStates, kOnlyPackedSeen},
    {kCdna34, kValuScalar, {kValu, scalar_constant}, 2, kGeneral},
    {kCdna34, kValuScalar, {kValu, mask}, 2, "LLVM's checkVALUHazards", always, kStates, kGuideGivesNone},
    {kCdna34, kValuScalar, {kReadLane | kWriteLane, exec}, 4, kGeneral},
    {kCdna34, kValuResult, {kReadLane, source}, 1, kGeneral},
    {kCdna34, {kShiftsResult, result}, {kValu, source}, 1, kGeneral},
    {kCdna34, {kShiftsResult, result}, kValuResult, 1, "LLVM's checkVALUHazards", always, kStates, kNotInGuide},
    {kCdna34, {kTranscendental, result}, kPlainReader, 1, kGeneral},
    {kCdna4, kValuScalar, {kPermlane, exec}, 4, kGeneral},
    {kCdna4, kValuResult, {kPermlane, source}, 2, kGeneral},

    // MFMA on CDNA 1, where only moves reach the accumulation registers
    {kCdna1, kValuResult, {kMfma | kAccumulatorWrite, source}, 2, kMatrix1, not_accumulator},
    {kCdna1, kValuScalar, {kMfma | kAccumulatorWrite, exec}, 4, kMatrix1},
    {kCdna1, kXdlResult, {kMfma, addend}, 2, kMatrix1, other_registers},
    {kCdna1, kXdlResult, kFactors, 4, kMatrix1},
    {kCdna1, kXdlResult, {kAccumulatorRead, source}, kSgemmDone, kMatrix1},
    {kCdna1, kXdlResult, {kAccumulatorWrite, result}, {1, 3, 7, 15}, kMatrix1},
    {kCdna1, {kXdl, addend}, {kAccumulatorWrite, result}, {0, 1, 5, 13}, kMatrix1},
    {kCdna1, {kAccumulatorWrite, result}, {kMfma, addend}, 1, kMatrix1},
    {kCdna1, {kAccumulatorWrite, result}, kFactors, 3, kMatrix1},
    {kCdna1, {kAccumulatorWrite, result}, {kAccumulatorRead, source}, 3, kMatrix1},
    {kCdna1, {kAccumulatorRead, result}, {kMemory, source}, 2, "LLVM's checkMAILdStHazards"},
    {kCdna1, {kValu, result, kAccumulatorRead | kAccumulatorWrite}, {kMemory, source}, 2,
     "LLVM's checkMAILdStHazards", always, kStates, nullptr, 0, kAccumulatorRead | kAccumulatorWrite},

    // MFMA and dot products on CDNA 2 to 4
    {kCdna234, {kValu, result, kDot}, {kMfma, source}, 2, kMatrix},
    {kCdna234, kValuScalar, {kMfma, exec}, 4, kMatrix},
    {kCdna234, {kDot, result}, {kDot, factor}, 3, kMatrix, same_opcode},
    {kCdna234, {kDot, result}, kReader, 3, kMatrix, other_opcode},
    {kCdna234, {kDot, result}, kValuResult, 3, kMatrix, other_opcode},

    {kCdna2, kXdlResult, {kXdl, addend}, kPasses, kMatrix2, other_registers},
    {kCdna2, kXdlResult, {kDgemm, addend}, {3, 5, 9, 17}, kMatrix2, other_registers},
    {kCdna2, kXdlResult, kFactors, kXdlDone, kMatrix2},
    {kCdna2, kXdlResult, kReader, kXdlDone, kMatrixValu2},
    {kCdna2, kXdlResult, kValuResult, kXdlDone, kMatrixValu2},
    {kCdna2, kValuResult, {kMemory, source}, 2, "LLVM's checkMAIVALUHazards", always, kStates, nullptr, 0, kDgemm},

    {kCdna3, kXdlResult, {kMfma, addend}, {3, 5, 9, 17}, kMatrix3, other_registers},
    {kCdna3, kXdlResult, kFactors, kXdlDone, kMatrix3},
    {kCdna3, kXdlResult, kReader, kXdlDone, kMatrix3},
    {kCdna3, kXdlResult, kValuResult, kXdlDone, kMatrix3},

    {kCdna4, kXdlResult, {kXdl, addend}, {4, 6, 10, 18}, kMatrix4, other_registers},
    {kCdna4, kXdlResult, {kSgemm | kDgemm, addend}, {3, 6, 10, 18}, kMatrix4, other_registers},
    {kCdna4, kXdlResult, kFactors, kXdlDone4, kMatrix4},
    {kCdna4, kXdlResult, kReader, kXdlDone4, kMatrix4},
    {kCdna4, kXdlResult, kValuResult, kXdlDone4, kMatrix4},

    {kCdna34, {kXdl | kSgemm, result}, {kMfma, addend}, {2, 0, 0, 0}, kMatrix, same_registers},
    {kCdna34, kSgemmResult, {kSgemm | kDgemm, addend}, kPasses, kMatrix, other_registers},
    {kCdna34, kSgemmResult, kFactors, kSgemmDone, kMatrix},
    {kCdna34, kSgemmResult, kReader, kSgemmDone, kMatrix},
    {kCdna34, kSgemmResult, kValuResult, kSgemmDone, kMatrix},

    {kCdna234, {kXdl, addend}, kValuResult, kAddendRead, kMatrix},
    {kCdna234, {kXdl, addend}, kLoad, kAddendRead, "LLVM's checkMAIVALUHazards", always, kStates, kLoadLatency},
    {kCdna234, {kXdl, addend}, {kLds, result}, kAddendReadBeforeLds, "LLVM's checkMAIVALUHazards"},
    {kCdna2 | kCdna3, kXdlResult, kLoad, kXdlDone, "LLVM's checkMAIVALUHazards"},
    {kCdna4, kXdlResult, kLoad, kXdlDone4, "LLVM's checkMAIVALUHazards"},
    {kCdna34, kSgemmResult, kLoad, kSgemmDone, "LLVM's checkMAIVALUHazards"},

    {kCdna234, kDgemm4Result, {kDgemm4, addend}, 4, kMatrix, same_registers},
    {kCdna234, kDgemm4Result, {kSgemm | kDgemm, addend}, 4, kMatrix, other_registers},
    {kCdna234, kDgemm4Result, kFactors, 6, kMatrix},
    {kCdna234, kDgemm4Result, {kValu, source}, 6, kMatrix},
    {kCdna234, kDgemm4Result, {kValu | kMemory, result}, 6, kMatrix},
    {kCdna234, kDgemm4Result, {kMemory, source}, 9, kMatrix},
    {kCdna2 | kCdna3, kDgemm16Result, {kSgemm | kDgemm, addend}, 9, kMatrix, other_registers},
    {kCdna2 | kCdna3, kDgemm16Result, kFactors, 11, kMatrix},
    {kCdna2 | kCdna3, kDgemm16Result, {kValu, source}, 11, kMatrix},
    {kCdna4, kDgemm16Result, {kSgemm | kDgemm, addend}, 17, kMatrix4, other_registers},
    {kCdna4, kDgemm16Result, kFactors, 19, kMatrix4},
    {kCdna4, kDgemm16Result, {kValu, source}, 19, kMatrix4},
    {kCdna4, kDgemm16Result, {kValu, result, 0, kValu}, 19, kMatrix4},
    {kCdna234, kDgemm16Result, {kValu | kMemory, result}, 11, kMatrix},
    {kCdna234, kDgemm16Result, {kMemory, source}, 18, kMatrix},
    {kCdna234, {kDgemm}, {kFma64}, 2, "LLVM's checkMAIVALUHazards"},

    // RDNA
    {kRdna1 | kRdna2, {kFloatAtomic}, {kDenormalMode}, 3, "LLVM's checkFPAtomicToDenormModeHazard", always, kStates, nullptr,
     kValu | kWait},
    {kRdna3, {kWmma, result}, {kWmma, factor}, 1, "RDNA 3 ISA guide, section 7.9", always, kVectors},
    {kRdna4 | kCdna5, {kWmma, result}, {kWmma, factor}, 1, "ISA guide, section 7.12.1", always, kVectors},
    {kRdna3 | kRdna4 | kCdna5, kValuScalar, {kPermlane, exec}, 1, "ISA guide, on V_PERMLANE", always, kVectors},
    {kEarlyRdna3, {kTranscendental, result}, {kVector, source}, 6, "LLVM's fixVALUTransUseHazard",
     one_transcendental_between, Unit::dependency_wait, kInterlocked, kMemory | kWaitsVaVdst},
    {kRdna3, kValuResult, {kVector, source}, 8, "LLVM's fixVALUPartialForwardingHazard", partial_forwarding,
     Unit::dependency_wait, nullptr, kMemory | kWaitsVaVdst, kSaluWritesExec, 64},
    {kRdna4 | kCdna5, {kSetPriority}, {kGetRegister}, 1, "ISA guide, section 5.7.2", priority_register},
    {kRdna3 | kRdna4, {kVector | kMemory}, {kFreesVgprs}, 1, "LLVM's requiresNopBeforeDeallocVGPRs"},

    // Expert scheduling mode. The counter holds no more than 15 results.
    {kRdna4 | kCdna5, {kVector, result}, {kMemory, source}, 15, kExpertMode, expert_mode, kAluWait, nullptr, kWaitsVaVdst},
    {kRdna4 | kCdna5, {kVector, result}, kLoad, 15, kExpertMode, expert_mode, kAluWait, nullptr, kWaitsVaVdst},
    {kRdna4 | kCdna5, {kVector, source}, kLoad, 15, "LLVM's pull request 201619, on expert scheduling mode", expert_mode,
     kAluWait, kRarelyOvertakes, kWaitsVaVdst},

    // CDNA 5, where WMMA and transcendental instructions run beside the others
    {kCdna5, {kTranscendental, result}, kPlainReader, 1, kDependencies5, always, kVectors},
    {kCdna5, {kTranscendental, source}, kPlainResult, 1, kDependencies5, always, kVectors},
    {kCdna5, {kSetRegister}, {kSetBanks, none, 0, kSetBanks}, 1, kDependencies5, mode_register},
    {kCdna5, kDenseResult, kWmmaFactors, kDenseToWmma, kCoexecution, always, kVectors},
    {kCdna5, kDenseResult, kBesideReader, kDenseToValu, kCoexecution, always, kVectors},
    {kCdna5, kDenseResult, kBesideWriter, kDenseToValu, kCoexecution, always, kVectors},
    {kCdna5, {kDenseWmma, factor}, kBesideWriter, kDenseToValu, kCoexecution, always, kVectors},
    {kCdna5, kDenseResult, kWmmaFactors, kDenseToWmma, kCoexecution, cautious_passes, kVectors, kLlvm22},
    {kCdna5, kDenseResult, kBesideReader, kDenseToValu, kCoexecution, cautious_passes, kVectors, kLlvm22},
    {kCdna5, kDenseResult, kBesideWriter, kDenseToValu, kCoexecution, cautious_passes, kVectors, kLlvm22},
    {kCdna5, {kDenseWmma, factor}, kBesideWriter, kDenseToValu, kCoexecution, cautious_passes, kVectors, kLlvm22},
    {kCdna5, kSparseResult, kWmmaFactors, {0, 0, 3, 5}, kCoexecution, always, kVectors},
    {kCdna5, kSparseResult, kBesideReader, kSparseToValu, kCoexecution, always, kVectors},
    {kCdna5, kSparseResult, kBesideWriter, kSparseToValu, kCoexecution, always, kVectors},
    {kCdna5, {kSparseWmma, factor}, kBesideWriter, kSparseToValu, kCoexecution, always, kVectors},
};
// clang-format on

}  // namespace

Generations generations_of(const isa::Target& target) {
  return only(target.generation) | (target.has(isa::Feature::transcendental_hazard) ? kEarlyRdna3 : 0);
}

u32 Rule::needed_after(const Instruction& instruction) const {
  const isa::MatrixRate& rate = instruction.matrix_rate;
  const u32 passes = condition == cautious_passes ? rate.cautious_passes : rate.passes;
  return need.by_passes[std::bit_width(std::clamp(passes, 2U, 16U)) - 2];
}

std::span<const Rule> all_rules() { return kRules; }

}  // namespace gfxsim::hazards
