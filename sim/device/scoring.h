// Holds the model to a table of measured times.
#pragma once

#include <functional>

#include "sim/device/time_table.h"
#include "sim/timing/device.h"

namespace gfxsim::timing {

struct ScoreOptions {
  fs::path table;
  fs::path root;
  /// For every row. By default each row's `device`, or the one with its target and `cu_num`.
  std::string device;
  /// With 2 or more, each row is predicted by a device that was refitted without its kernel.
  u32 folds = 0;
  /// Where the device is written after it is refitted to the table. With several, their names are added.
  std::optional<fs::path> fit;
  /// Called from one thread at a time.
  std::function<void(u64 done, u64 total)> on_progress;
};

struct ScoredRow {
  TimedRow row;  // with its device's name
  f64 predicted_us = 0;
  std::array<f64, 2> interval_us{};
  f64 seconds = 0;      // that the prediction took
  std::string failure;  // why there is none

  void take(const Estimate& estimate) {
    predicted_us = estimate.us;
    interval_us = estimate.interval_us();
  }
  bool is_in_interval() const {
    return row.measured_us >= interval_us[0] && row.measured_us <= interval_us[1];
  }
  f64 error() const { return predicted_us / row.measured_us - 1; }
};

struct Score {
  std::vector<ScoredRow> rows;
  std::map<std::string, Device> devices;  // as they predicted
  std::vector<fs::path> fitted_files;
};

/// Uses the threads of the current TBB arena. Throws `InputError` if the table is at fault.
Score score(const ScoreOptions& options);

}  // namespace gfxsim::timing
