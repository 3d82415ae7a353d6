// Decides what a request runs: the launch file and its variant, the parameters, the device and the kernels.
#pragma once

#include "sim/launch/launch_file.h"
#include "sim/launch/request.h"
#include "sim/launch/scope.h"

namespace gfxsim {

struct GemmForm {
  DataType a;
  DataType b;
  DataType c;
  DataType d;
  DataType compute;
  std::string trans = "NN";
  bool row_major = true;
};

struct SelectedLaunch {
  LaunchFile file;
  LoadedKernel kernel;
};

struct Selection {
  LaunchFile file;
  Scope scope;
  std::optional<GemmForm> gemm;
  std::vector<SelectedLaunch> launches;
  /// "NAME=VALUE" for each parameter that the kernel's file cannot tell and the user did not set.
  std::vector<std::string> assumed;
};

/// With `none`, nothing is compiled and the selection has no launches: it only shows that the request fits.
enum class Loading : u8 { code, none };

/// Throws `InputError`, or `NotApplicable` if the target lacks what the kernel needs.
Selection select(const Request& request, Loading loading = Loading::code);

/// The launch files of the bundled kernels, by name.
std::map<std::string, fs::path> bundled_kernels();
/// Whether the argument is a launch file or a bundled kernel, and not code.
bool names_a_launch(const std::string& argument);
/// The features that the launch needs and the target lacks.
std::vector<std::string> missing_features(const LaunchFile& file, const isa::Target& target);

}  // namespace gfxsim
