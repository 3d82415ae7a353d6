#include "sim/sweep/library.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <future>
#include <mutex>

#include "sim/launch/selection.h"
#include "sim/support/file_use.h"
#include "sim/sweep/product.h"

namespace gfxsim::sweep {
namespace {

bool is_code_object(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".co" || extension == ".hsaco";
}

/// Holds the file whose kernels are running. Cases come in the order of their files, so each is loaded once.
class CurrentFile {
 public:
  std::shared_ptr<const LoadedFile> load(const Request& request) {
    const std::scoped_lock lock(mutex_);
    const std::string target = request.target ? request.target->text() : "";
    if (request.launch != path_ || !targets_.contains(target)) {
      path_.clear();
      file_.reset();
      // On another thread, so that every case notes the same for the journal, whichever came first.
      std::async(std::launch::async, [&] { read(request, target); }).get();
    }
    FilesRead::add("library", digest_);
    return file_;
  }

 private:
  void read(const Request& request, const std::string& target) {
    const FilesRead files;
    file_ = std::make_shared<const LoadedFile>(load_file(request));
    digest_ = files.digest();
    path_ = request.launch;
    targets_ = {target};
    // Asking for the only target that it has would give the same.
    const std::string only = file_->kernels.front().device.text();
    if (std::ranges::all_of(file_->kernels, [&](const auto& each) { return each.device.text() == only; }))
      targets_.insert(only);
  }

  std::mutex mutex_;
  std::string path_;
  std::set<std::string> targets_;
  std::shared_ptr<const LoadedFile> file_;
  std::string digest_;
};

Runs prepare_kernel(const std::shared_ptr<CurrentFile>& current, bool force, Request request) {
  request.loaded = current->load(request);
  try {
    request = with_default_problem(std::move(request));
    const std::vector<std::string> broken = select(request, Loading::none).broken_conditions;
    if (!broken.empty() && !force) throw Rejection(broken.front());
  } catch (const InputError& error) {
    throw Rejection(error.what());
  }
  return {request};
}

/// Libraries choose their files by the target at the end of the name. It is empty if there is none.
std::string processor_in_name(const fs::path& file) {
  const std::string stem = lower_case(file.stem().string());
  const std::size_t start = std::min(stem.rfind("gfx"), stem.size());
  const std::string name = stem.substr(start, stem.find("-xnack", start) - start);
  const bool is_processor =
      name.size() >= 6 && name.find_first_not_of("0123456789abcdef", 3) == std::string::npos;
  return is_processor ? name : "";
}

class LibraryReader {
 public:
  LibraryReader(const fs::path& path, const Overrides& overrides)
      : path_(path),
        overrides_(overrides),
        problems_(override_problems({Request{.default_size = true}}, overrides, path)) {
    for (const auto& [name, values] : overrides.params)
      settings_.put({.name = name, .listed = values, .size = values.size()});
  }

  Plan read() {
    plan_.time = false;
    std::error_code ignored;
    const bool is_folder = fs::is_directory(path_, ignored);
    if (is_folder) {
      for (const fs::path& file : code_objects_in(path_)) add_from_folder(file);
    } else {
      for (const auto& target : targets()) add_file(path_, target, {});
    }
    if (unknown_kernels_ != 0) {
      plan_.remarks.notes.push_back(fmt::format(
          "kernels that are left out, since their calling convention is not known: {}", unknown_kernels_));
    }
    if (!unmodelled_.empty()) {
      plan_.remarks.notes.push_back(fmt::format("the files for {} are left out, since gfxsim has no model",
                                                fmt::join(unmodelled_, ", ")));
    }
    if (plan_.cases.empty()) {
      throw InputError(
          "{}: the {} has no kernel of a known calling convention{}; sweep takes a launch file for any other",
          path_.string(), is_folder ? "folder" : "file",
          overrides_.targets.empty() ? "" : " for these targets");
    }
    return std::move(plan_);
  }

 private:
  /// Nothing stands for whichever a file has.
  std::vector<std::optional<TargetId>> targets() const {
    if (overrides_.targets.empty()) return {std::nullopt};
    return {overrides_.targets.begin(), overrides_.targets.end()};
  }

  void add_from_folder(const fs::path& file) {
    const std::string named = processor_in_name(file);
    if (!named.empty() && isa::find_target(named) == nullptr) {
      if (overrides_.targets.empty()) unmodelled_.insert(named);
      return;
    }
    for (const auto& target : targets()) {
      if (!target || named.empty() || named == target->processor)
        add_file(file, target, {{"file", file.lexically_relative(path_).string()}});
    }
  }

  void add_file(const fs::path& path, const std::optional<TargetId>& target, const Parameters& place) {
    std::shared_ptr<const LoadedFile> file;
    try {
      file = current_->load({.launch = path.string(), .target = target});
    } catch (const WrongTarget&) {
      if (place.empty() && overrides_.targets.size() <= 1) throw;
      return;
    }
    const std::vector<std::size_t> known = recognised_kernels(*file);
    unknown_kernels_ += file->kernels.size() - known.size();
    const f64 each = settings_.size() * static_cast<f64>(problems_.size());
    check_case_count(static_cast<f64>(plan_.cases.size()) + static_cast<f64>(known.size()) * each, path_);
    for (const std::size_t index : known) {
      for (u64 choice = 0; choice < static_cast<u64>(settings_.size()); ++choice) {
        for (const Request& problem : problems_)
          add_case(path, file->kernels[index], place, settings_[choice], problem);
      }
    }
  }

  void add_case(const fs::path& path, const LoadedKernel& kernel, const Parameters& place,
                const Parameters& settings, const Request& problem) {
    Case& added = plan_.cases.emplace_back(Case{kernel.kernel->name, place, problem});
    added.params.insert(added.params.end(), settings.begin(), settings.end());
    added.request.launch = path.string();
    added.request.kernel = kernel.kernel->name;
    added.request.target = kernel.device;
    added.request.settings = {settings.begin(), settings.end()};
    if (problem.default_size) {
      added.problem = "any size";
      for (const auto& [key, value] : problem_options(problem))
        added.problem += fmt::format(" {}={}", key, value);
    }
    added.tags[kLaunchTag] = kernel.kernel->name;
    added.prepare = std::bind_front(prepare_kernel, current_, overrides_.force);
    added.only_loads = true;
  }

  const fs::path& path_;
  const Overrides& overrides_;
  std::vector<Request> problems_;
  Product settings_;
  std::shared_ptr<CurrentFile> current_ = std::make_shared<CurrentFile>();
  Plan plan_;
  u64 unknown_kernels_ = 0;
  std::set<std::string> unmodelled_;
};

}  // namespace

std::vector<fs::path> code_objects_in(const fs::path& folder) {
  std::vector<fs::path> files;
  try {
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (is_code_object(entry.path()) && !entry.is_directory()) files.push_back(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError("{}: cannot read the folder: {}", folder.string(), error.code().message());
  }
  std::ranges::sort(files);
  return files;
}

bool names_a_library(const fs::path& path) {
  std::error_code ignored;
  return is_code_object(path) || fs::is_directory(path, ignored);
}

Plan read_library(const fs::path& path, const Overrides& overrides) {
  return LibraryReader(path, overrides).read();
}

}  // namespace gfxsim::sweep
