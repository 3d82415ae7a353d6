// Results as JSON, in which they are reported, journalled, merged and kept as a baseline.
#pragma once

#include "sim/support/files.h"
#include "sim/support/json.h"
#include "sim/sweep/results.h"

namespace gfxsim::sweep {

/// Of a file of results, or a journal.
constexpr u64 kMostResultBytes = u64{1} << 30;

Json as_json(const Result& result);
Json as_json(const Results& results);

/// Throws if it is not one.
Result read_result(const Json& json);
/// Throws `InputError`.
Results read_results(const fs::path& file);

}  // namespace gfxsim::sweep
