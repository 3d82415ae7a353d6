// Predicts how long a request takes on a device. No result is validated.
#pragma once

#include "sim/launch/run.h"
#include "sim/launch/setup.h"

namespace gfxsim {

// These throw `InputError` and `NotApplicable`.

/// `device` is a name, a file, or empty for the target's default. It also gives a source its target. If a
/// workgroup that is traced faults or hangs, that is the result's `stop`, and there is no prediction.
RunResult predict(Request request, const std::string& device = "", const timing::Conditions& conditions = {});
/// This one throws the `KernelStop`. The setup's buffers must not have been filled.
timing::Prediction predict(Setup& setup, const timing::Device& device,
                           const timing::Conditions& conditions = {});

/// The request's selection, for the device's target if it is a source that names none.
std::unique_ptr<Setup> set_up(Request& request, const std::string& device);

}  // namespace gfxsim
