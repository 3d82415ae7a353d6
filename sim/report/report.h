// What a command has to say, in both of its forms.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "sim/check/finding.h"
#include "sim/support/json.h"

namespace gfxsim {

/// The values are the exit codes.
enum class Status : u8 { pass = 0, fail = 1, error = 2, unsupported = 3, skip = 77 };

/// What a report's JSON says of a run, for callers in C++.
struct Figures {
  struct Validation {
    u64 checked = 0;
    u64 mismatches = 0;
    f64 max_error = 0;
  };
  struct Timing {
    std::string device;
    bool calibrated = false;
    f64 us = 0;
    u64 cycles = 0;
    f64 tflops = 0;
    std::string bound;
    std::array<f64, 2> interval_us{};
  };

  std::string target;
  std::string kernel;
  u64 wave_instructions = 0;
  u64 workgroups = 0;
  u64 flops = 0;
  f64 sim_seconds = 0;
  std::optional<Validation> validation;
  std::optional<Timing> timing;
  std::vector<Finding> findings;
};

struct Report {
  Status status = Status::pass;
  std::string message;            // why, for any status
  std::string text;               // for people, before the message
  Json details = Json::object();  // the keys besides schema, status and message

  Figures figures;

  std::optional<int> exit_code;  // a program's own, in place of the status's
  /// Removes what would be needed to make the report again.
  std::function<void()> once_delivered;

  /// One object. Bytes that are not UTF-8 are replaced.
  std::string json() const;
};

std::string_view name_of(Status status);

/// What `work` makes of a report, or the status and message of what it throws.
Report report_of(const std::function<void(Report&)>& work);

}  // namespace gfxsim
