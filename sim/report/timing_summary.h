// What the text, the JSON, the page and the trace of a prediction all draw on.
#pragma once

#include "sim/timing/prediction.h"

namespace gfxsim {

struct Label {
  const char* key;
  const char* words;
};

/// By `timing::Cause`.
constexpr std::array<Label, timing::kCauses> kCauseLabels = {{
    {"issuing", "issuing"},
    {"matrix_pipe", "matrix pipe busy"},
    {"vector_pipe", "vector pipe busy"},
    {"dependency", "operand not ready"},
    {"memory_wait", "waiting for memory"},
    {"memory_queue", "memory queue"},
    {"lds_wait", "waiting for LDS"},
    {"lds_queue", "LDS queue"},
    {"scalar_wait", "waiting for scalar loads"},
    {"barrier", "barrier"},
    {"branch", "branch and fetch"},
    {"nop", "s_nop and s_sleep"},
    {"other_workgroup", "waiting for another workgroup"},
}};

/// By `timing::Resource`.
constexpr std::array<Label, timing::kResources> kResourceLabels = {{
    {"matrix", "matrix pipes"},
    {"vector", "vector pipes"},
    {"lds", "LDS"},
    {"l1", "L1 and addresses"},
    {"l2", "L2"},
    {"llc", "beyond the L2"},
    {"memory", "memory"},
    {"atomics", "atomics"},
}};

/// One instruction, over all the waves of the replayed processor.
struct InstructionTime {
  u64 pc = 0;
  std::string text;
  std::string kind;  // its mnemonic
  timing::OperationCycles cycles;
  f64 total = 0;
  f64 share = 0;  // of all the waves' cycles

  /// The cause of most of its cycles.
  const Label& main_cause() const;
};

/// Of the launch that takes longest.
struct TimingSummary {
  explicit TimingSummary(const timing::Prediction& prediction);

  const timing::Recording& recording;
  const timing::LaunchEstimate& launch;
  const CodeObject& object;
  f64 flops = 0;  // the GEMM's, or else those of the multiply-adds that are executed
  f64 tflops = 0;
  f64 peak_tflops = 0;  // of the instruction that does most of them, at the highest clock
  std::string peak_instruction;
  f64 memory_bytes = 0;
  f64 wave_cycles = 0;
  std::vector<InstructionTime> instructions;  // by address

  std::vector<InstructionTime> hottest(std::size_t count) const;
  /// The causes that occur, the largest first.
  std::vector<std::size_t> causes() const;
  /// Pairs of a heading and a sentence.
  std::vector<std::pair<std::string, std::string>> facts(const timing::Prediction& prediction) const;
};

}  // namespace gfxsim
