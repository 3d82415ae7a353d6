// Two predictions side by side: which stalls, traffic and instructions differ.
#pragma once

#include "sim/report/report.h"
#include "sim/timing/prediction.h"

namespace gfxsim {

/// It needs a detailed replay.
struct NamedPrediction {
  std::string name;  // as the user asked for it
  const timing::Prediction& prediction;
};

/// Its JSON is that of the first, with the second and the differences under "against".
Report report_difference(const NamedPrediction& first, const NamedPrediction& second);
/// One self-contained page.
std::string difference_page(const NamedPrediction& first, const NamedPrediction& second);

}  // namespace gfxsim
