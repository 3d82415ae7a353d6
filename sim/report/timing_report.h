// The reports of a prediction, and of the model's score against measured times.
#pragma once

#include "sim/device/scoring.h"
#include "sim/report/report.h"
#include "sim/timing/prediction.h"

namespace gfxsim {

Figures::Timing timing_figures(const timing::Prediction& prediction);
/// What a report has under the key "timing".
Json timing_json(const timing::Prediction& prediction);
/// It lists the hottest instructions if the replay was detailed.
Report report_prediction(const timing::Prediction& prediction);

// These two need a detailed replay.

/// One self-contained page.
std::string timing_page(const timing::Prediction& prediction);
/// In the trace event format, which Perfetto opens.
std::string timing_trace(const timing::Prediction& prediction);

/// Scores the table. With `page`, it also writes a page with the plot there.
Report report_score(const timing::ScoreOptions& options, const std::optional<fs::path>& page = std::nullopt);

}  // namespace gfxsim
