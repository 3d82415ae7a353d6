// Decides what a request runs: the launch file and its variant, the parameters, the device and the kernels.
#pragma once

#include "sim/engine/program.h"
#include "sim/launch/launch_file.h"
#include "sim/launch/request.h"
#include "sim/launch/scope.h"

namespace gfxsim {

namespace tensile {
class LibraryFile;
}

/// The kernels of a file that comes with no launch file.
struct LoadedFile {
  std::vector<LoadedKernel> kernels;
  /// Tensile's description of them, if there is one.
  std::shared_ptr<const tensile::LibraryFile> library;
};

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
  /// Why the kernel's library would not call it for this problem, and the conditions that we cannot test.
  std::vector<std::string> broken_conditions;
  std::vector<std::string> unknown_conditions;
  /// Those of a convention that chooses its own.
  std::vector<Request> awkward_problems;
  std::shared_ptr<ProgramCache> programs = std::make_shared<ProgramCache>();
};

/// With `none`, nothing is compiled and the selection has no launches: it only shows that the request fits.
enum class Loading : u8 { code, none };

/// Throws `InputError`, or `NotApplicable` if the target lacks what the kernel needs.
Selection select(const Request& request, Loading loading = Loading::code);
/// Where no size is given, a library's kernel may need another problem than the usual one. The result keeps
/// what had to be loaded.
Request with_default_problem(Request request);

/// The file of code that the request names.
LoadedFile load_file(const Request& request);
/// The places of those of its kernels that a calling convention knows.
std::vector<std::size_t> recognised_kernels(const LoadedFile& file);

/// The launch files of the bundled kernels, by name.
std::map<std::string, fs::path> bundled_kernels();
/// Whether the argument is a launch file or a bundled kernel, and not code.
bool names_a_launch(const std::string& argument);
/// The features that the launch needs and the target lacks.
std::vector<std::string> missing_features(const LaunchFile& file, const isa::Target& target);

}  // namespace gfxsim
