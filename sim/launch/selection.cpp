#include "sim/launch/selection.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "sim/launch/name_pattern.h"
#include "sim/launch/tensile/convention.h"
#include "sim/launch/tensile/library_file.h"
#include "sim/launch/variant.h"
#include "sim/support/errors.h"
#include "sim/support/lists.h"

namespace gfxsim {
namespace {

bool is_yaml(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".yaml" || extension == ".yml";
}

std::map<std::string, fs::path> launch_files_in(const fs::path& folder) {
  std::map<std::string, fs::path> files;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (is_yaml(entry.path())) files[entry.path().stem().string()] = entry.path();
  }
  if (error) throw InputError("{}: cannot read the folder: {}", folder.string(), error.message());
  return files;
}

void add_conventions(const fs::path& folder, std::vector<LaunchFile>& files) {
  for (const auto& entry : launch_files_in(folder)) files.push_back(LaunchFile::load(entry.second));
}

std::vector<LaunchFile> users_conventions() {
  const char* own = std::getenv("GFXSIM_CONVENTIONS");
  std::vector<LaunchFile> files;
  std::istringstream list(own == nullptr ? "" : own);
  for (std::string folder; std::getline(list, folder, ':');) add_conventions(folder, files);
  return files;
}

/// The user's go before the bundled ones.
std::vector<LaunchFile> all_conventions(ref::DataVersion version) {
  std::vector<LaunchFile> files = users_conventions();
  const fs::path folder = bundled_folder() / "conventions";
  add_conventions(folder, files);
  if (version == ref::DataVersion::first) add_conventions(folder / "first_version", files);
  return files;
}

bool is_matched(const std::vector<LaunchFile>& conventions, const Kernel& kernel) {
  const auto matches = [&](const Node& layer) {
    const auto patterns = layer.find("match");
    return !patterns || std::ranges::any_of(patterns->items(), [&](const Node& pattern) {
      return match_name(pattern.text(), kernel.name).has_value();
    });
  };
  return std::ranges::any_of(conventions, [&](const LaunchFile& file) {
    return matches(file.root()) &&
           std::ranges::any_of(file.variants(), [&](const LaunchFile& each) { return matches(each.top()); });
  });
}

bool is_for_tensile(const Request& request, const LoadedFile& file, const LoadedKernel& kernel) {
  return request.data_version != ref::DataVersion::first && tensile::recognises(file, kernel) &&
         !is_matched(users_conventions(), *kernel.kernel);
}

bool names_code(const Request& request) {
  std::error_code absent;
  return !request.launch.empty() && !names_a_launch(request.launch) && fs::exists(request.launch, absent);
}

Request with_loaded_file(Request request) {
  if (request.loaded == nullptr) request.loaded = std::make_shared<const LoadedFile>(load_file(request));
  return request;
}

/// The bundled kernels that have a priority, the highest first.
std::vector<LaunchFile> default_kernels() {
  std::multimap<i64, LaunchFile, std::greater<>> ranked;
  for (const auto& entry : bundled_kernels()) {
    LaunchFile file = LaunchFile::load(entry.second);
    if (const auto priority = file.find("priority"))
      ranked.emplace(Scope().value(*priority), std::move(file));
  }
  return values_of(ranked);
}

/// What a launch file can take from the code, with dots for the rest.
std::string launch_outline(const LoadedKernel& loaded) {
  const std::vector<u32> sizes = transformed(loaded.kernel->explicit_arguments(), &KernelArgument::size);
  return fmt::format(
      "  code: {}\n  kernel: {}\n  gemm: {{a: ..., d: ..., order: row, trans: NN}}\n"
      "  grid: [...]   # workgroups, such as \"cdiv(n, 16)\"\n  block: [...]  # work-items\n"
      "  args: [...]   # such as a, b, d, m, n, k{}",
      fs::path(loaded.object->name()).filename().string(), loaded.kernel->name,
      sizes.empty() ? ""
                    : fmt::format("; it takes {}, of these sizes: {}", sizes.size(), fmt::join(sizes, " ")));
}

Selection first_that_fits(const std::vector<LaunchFile>& files, const Request& request,
                          const LoadedKernel* recognised, const std::string& subject, Loading loading) {
  Refusal furthest{
      Refusal::Stage::kernel_name,
      recognised == nullptr ? "none of its `match` patterns applies; a convention needs a code object" : ""};
  for (const LaunchFile& file : files) {
    for (const LaunchFile& variant : file.variants()) {
      auto outcome = fit_variant(variant, request, recognised, loading);
      if (auto* selection = std::get_if<Selection>(&outcome)) return std::move(*selection);
      const Refusal& refusal = std::get<Refusal>(outcome);
      // A variant of the right input type says more than one of another.
      if (refusal.stage > furthest.stage ||
          (refusal.stage == furthest.stage && furthest.why.find("--type") != std::string::npos))
        furthest = refusal;
    }
  }
  if (furthest.stage == Refusal::Stage::kernel_name && recognised != nullptr)
    furthest.why =
        "its calling convention is not known; write a launch file for it, as docs/own-kernel.md shows, "
        "starting from:\n" +
        launch_outline(*recognised);
  if (furthest.stage == Refusal::Stage::target) throw NotApplicable(subject + ": " + furthest.why);
  throw InputError(subject + ": " + furthest.why);
}

}  // namespace

std::map<std::string, fs::path> bundled_kernels() { return launch_files_in(bundled_folder()); }

bool names_a_launch(const std::string& argument) {
  std::error_code ignored;
  return is_yaml(argument) ||
         (!fs::is_regular_file(argument, ignored) && bundled_kernels().contains(lower_case(argument)));
}

std::vector<std::string> missing_features(const LaunchFile& file, const isa::Target& target) {
  std::vector<std::string> missing;
  for (const Node& need : file.all("needs")) {
    const auto feature = isa::find_feature(need.word());
    if (!feature) {
      std::vector<std::string> names;
      for (auto each = isa::Feature{}; isa::is_capability(each);
           each = static_cast<isa::Feature>(static_cast<u32>(each) + 1))
        names.emplace_back(isa::name_of(each));
      need.fail("the feature '{}' is unknown{}", need.text(), suggest(need.text(), names));
    }
    if (!target.has(*feature)) missing.push_back(need.word());
  }
  return missing;
}

Selection select(const Request& request, Loading loading) {
  const std::string& launch = request.launch;
  if (launch.empty()) {
    if (!request.target)
      throw InputError(
          "name a launch file or a kernel, or choose a target for the bundled ones with --target: " +
          list_targets());
    Request usual = request;
    if (!usual.type) usual.type = DataType::parse("f16");
    return first_that_fits(default_kernels(), usual, nullptr, "the bundled GEMM for " + usual.type->name,
                           loading);
  }
  if (names_a_launch(launch)) {
    return first_that_fits(
        {LaunchFile::load(is_yaml(launch) ? fs::path(launch) : bundled_kernels().at(lower_case(launch)))},
        request, nullptr, launch, loading);
  }
  if (!names_code(request)) {
    throw InputError("{}: there is no such file, and no such bundled kernel{}", launch,
                     suggest(launch, keys_of(bundled_kernels())));
  }
  const Request loaded = with_loaded_file(request);
  const LoadedKernel kernel = find_kernel(loaded.loaded->kernels, request.kernel);
  if (is_for_tensile(request, *loaded.loaded, kernel))
    return tensile::select(*loaded.loaded, kernel, loaded, loading);
  return first_that_fits(all_conventions(request.data_version), request, &kernel,
                         fmt::format("{}: the kernel {}", launch, kernel.kernel->name), loading);
}

Request with_default_problem(Request request) {
  if (!names_code(request)) return request;
  request = with_loaded_file(std::move(request));
  const LoadedKernel kernel = find_kernel(request.loaded->kernels, request.kernel);
  if (!request.default_size || !is_for_tensile(request, *request.loaded, kernel)) return request;
  return tensile::with_first_problem(*request.loaded, kernel, request);
}

LoadedFile load_file(const Request& request) {
  LoadedFile file{
      load_kernels(request.launch, request.target, {.code_object_version = request.code_object_version})};
  const bool is_tensiles = std::ranges::any_of(
      file.kernels, [&](const LoadedKernel& each) { return tensile::recognises(file, each); });
  if (request.solution && lower_case(request.solution->extension().string()) == ".dat") {
    file.library = std::make_shared<const tensile::LibraryFile>(*request.solution);
  } else {
    file.library = tensile::LibraryFile::beside(request.launch, is_tensiles);
  }
  return file;
}

std::vector<std::size_t> recognised_kernels(const LoadedFile& file) {
  const std::vector<LaunchFile> conventions = all_conventions(ref::DataVersion::present);
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < file.kernels.size(); ++place) {
    const LoadedKernel& each = file.kernels[place];
    if (tensile::recognises(file, each) || is_matched(conventions, *each.kernel)) places.push_back(place);
  }
  return places;
}

}  // namespace gfxsim
