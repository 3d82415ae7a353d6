// A CSV table of measured times.
#pragma once

#include "sim/launch/request.h"
#include "sim/timing/estimate.h"

namespace gfxsim::timing {

struct TimedRow {
  u32 line = 0;
  Request request;
  std::string code_object;  // as the table names it
  std::string family;
  std::string device;     // a name, or empty
  u32 compute_units = 0;  // or 0
  f64 measured_us = 0;
  Conditions conditions;
};

/// Code objects are found under `root`. Throws `InputError`, with the line and the column.
std::vector<TimedRow> read_time_table(const fs::path& file, const fs::path& root);

}  // namespace gfxsim::timing
