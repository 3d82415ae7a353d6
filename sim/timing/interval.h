// How far a measured time may lie from a predicted one.
#pragma once

#include "sim/timing/recording.h"

namespace gfxsim::timing {

/// Kernels whose errors are counted together, on one device.
constexpr auto kErrorKinds = std::to_array<std::string_view>({"short", "compiled", "matrix", "vector"});

/// Where nothing was measured. It is a little wider than the errors of devices before they were fitted.
constexpr ErrorRange kUnmeasuredErrors = {0.7, 1.5};

/// Predictions for one problem that differ by less than this share are as often in the wrong order as not.
constexpr f64 kTieMargin = 0.1;

/// One of `kErrorKinds`, for work that takes `us` and most of that in this launch.
std::string_view error_kind(const Recording& launch, f64 us);

ErrorRange errors_of(const Device& device, std::string_view kind);

/// The range that holds the middle 90% of these ratios of measured to predicted time. Empty for too few.
std::optional<ErrorRange> range_of(std::vector<f64> ratios);

}  // namespace gfxsim::timing
