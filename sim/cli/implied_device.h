// A target that is named by a product also says which device is meant.
#pragma once

#include "sim/cli/command.h"
#include "sim/timing/device.h"

namespace gfxsim::cli {

/// For a command with one `--target` and a `--device` that is not given.
inline void imply_device(const po::options_description& known, po::variables_map& options) {
  const auto* target = boost::any_cast<std::string>(&options["target"].value());
  if (target == nullptr || known.find_nothrow("device", false) == nullptr) return;
  if (const timing::Device* device = timing::find_product(*target))
    options.insert({"device", {device->name, false}});
}

}  // namespace gfxsim::cli
