#include "sim/code/compiler.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>

#include <cstdlib>
#include <future>
#include <mutex>
#include <vector>

#include "sim/errors.h"

namespace gfxsim {
namespace {

constexpr u64 kMostSourceBytes = u64{1} << 30;
constexpr u32 kMostCompileSeconds = 600;

using Arguments = std::vector<std::string>;

enum class Language : u8 { none, hip, opencl, assembly, ir };

Language language_of(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".hip") return Language::hip;
  if (extension == ".cl") return Language::opencl;
  if (extension == ".s" || extension == ".amdgcn") return Language::assembly;
  return extension == ".ll" ? Language::ir : Language::none;
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    llvm::SmallString<128> made;
    if (const auto error = llvm::sys::fs::createUniqueDirectory("gfxsim", made))
      throw InputError("cannot make a temporary folder: " + error.message());
    path_ = made.str().str();
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string operator/(const char* name) const { return (path_ / name).string(); }

 private:
  fs::path path_;
};

/// Runs clang, and returns what it wrote.
std::string run_clang(const fs::path& source, const Arguments& arguments) {
  const TemporaryFolder folder;
  const std::string output = folder / "output";
  const std::string log = folder / "log";
  std::vector<llvm::StringRef> words = {GFXSIM_CLANG};
  words.insert(words.end(), arguments.begin(), arguments.end());
  words.insert(words.end(), {"-o", output});
  std::string failure;
  const int status = llvm::sys::ExecuteAndWait(GFXSIM_CLANG, words, std::nullopt, {{"", log, log}},
                                               kMostCompileSeconds, 0, &failure);
  if (status < 0)
    throw InputError(fmt::format("{}: {} did not finish: {}", source.string(), GFXSIM_CLANG, failure));
  if (status != 0)
    throw InputError(fmt::format("{}: it does not compile:\n{}", source.string(),
                                 llvm::StringRef(read_file(log)).rtrim().str()));
  return read_file(output);
}

std::string preprocess(const fs::path& source, Arguments arguments) {
  arguments.emplace_back("-E");
  return run_clang(source, arguments);
}

Arguments clang_arguments(Language language, const TargetId& target, const BuildOptions& options) {
  Arguments arguments;
  const auto add = [&](std::initializer_list<std::string> more) { arguments.insert(arguments.end(), more); };
  const u32 lanes = options.lanes;
  if (language == Language::hip) {
    add({"-x", "hip", "-std=c++20", "--offload-arch=" + target.text(), "--cuda-device-only",
         "--no-gpu-bundle-output", "-nogpuinc", "-isystem", (bundled_folder() / "include").string()});
  } else {
    add({"--target=amdgcn-amd-amdhsa", "-mcpu=" + target.text(), "-x",
         language == Language::opencl ? "cl"
         : language == Language::ir   ? "ir"
                                      : "assembler"});
  }
  if (language == Language::opencl)
    add({"-cl-std=CL2.0", "-include", (bundled_folder() / "include/opencl.h").string()});
  if (lanes == 64) add({"-mwavefrontsize64"});
  if (language != Language::assembly)
    add({"-nogpulib", fmt::format("-O{}", options.optimization), "-gline-tables-only"});
  if (language == Language::hip || language == Language::opencl)
    add({fmt::format("-DGFXSIM_WAVE_SIZE={}", lanes)});
  for (const auto& [name, value] : options.macros) {
    i64 number = 0;
    if (language != Language::assembly) {
      if (language != Language::ir) add({fmt::format("-D{}={}", name, value)});
    } else if (!llvm::StringRef(value).getAsInteger(10, number)) {
      add({fmt::format("-Wa,-defsym,{}={}", name, number)});
    }
  }
  return arguments;
}

std::string digest(const Arguments& arguments, const std::string& contents) {
  llvm::BLAKE3 hash;
  hash.update(fmt::format("{} {} {}\n", LLVM_VERSION_STRING, arguments.size(),
                          fmt::join(arguments, std::string(1, '\0'))));
  hash.update(contents);
  return llvm::toHex(hash.final<16>(), true);
}

std::string build(const fs::path& source, const TargetId& target, const BuildOptions& options) {
  const Language language = language_of(source);
  std::string contents = read_file(source, kMostSourceBytes);
  Arguments arguments = clang_arguments(language, target, options);
  const fs::path whole = fs::absolute(source).lexically_normal();
  if (language == Language::assembly) {
    // Source lines come from the assembler, unless the source brings its own.
    if (contents.find(".loc") == std::string::npos) arguments.emplace_back("-g");
    arguments.push_back("-I" + whole.parent_path().string());
  }
  arguments.push_back(whole.string());
  // The key must cover included files. The preprocessor shows them, but nothing shows the assembler's.
  const bool cacheable = language != Language::assembly || contents.find(".inc") == std::string::npos;
  if (language == Language::hip || language == Language::opencl) {
    contents = preprocess(source, arguments);
  }
  // A source that brings its own definitions may clash with ours, so only one that lacks them gets the
  // header.
  if (language == Language::hip && contents.find("__global__") != std::string::npos) {
    arguments.insert(arguments.end(), {"-include", "hip/hip_runtime.h"});
    contents = preprocess(source, arguments);
  }
  const auto folder = cacheable ? cache_folder() : std::nullopt;
  const fs::path entry = folder.value_or("") / (digest(arguments, contents) + ".hsaco");
  std::error_code ignored;
  if (folder && fs::exists(entry, ignored)) return read_file(entry);
  std::string object = run_clang(source, arguments);
  try {
    if (folder) write_file(entry, object);
  } catch (const InputError&) {
    return object;  // a cache that cannot be written only costs time
  }
  return object;
}

struct {
  std::mutex mutex;
  u32 users = 0;
  std::map<std::string, std::shared_future<std::string>> builds;
} remembered;

}  // namespace

bool is_source(const fs::path& path) { return language_of(path) != Language::none; }

std::optional<TargetId> declared_target(const fs::path& source) {
  if (language_of(source) != Language::assembly) return std::nullopt;
  const std::string text = read_file(source, kMostSourceBytes);
  const llvm::StringRef triple = llvm::StringRef(text)
                                     .split(".amdgcn_target")
                                     .second.split('\n')
                                     .first.split('"')
                                     .second.split('"')
                                     .first;
  const auto start = triple.find("gfx");
  return start == llvm::StringRef::npos ? std::nullopt : std::optional(TargetId::parse(triple.substr(start)));
}

std::optional<fs::path> cache_folder() {
  if (const char* chosen = std::getenv("GFXSIM_CACHE"))
    return *chosen == '\0' ? std::nullopt : std::optional<fs::path>(chosen);
  llvm::SmallString<128> folder;
  if (!llvm::sys::path::cache_directory(folder)) return std::nullopt;
  return fs::path(folder.str().str()) / "gfxsim";
}

FrozenSources::FrozenSources() {
  const std::scoped_lock lock(remembered.mutex);
  ++remembered.users;
}

FrozenSources::~FrozenSources() {
  const std::scoped_lock lock(remembered.mutex);
  if (--remembered.users == 0) remembered.builds.clear();
}

std::string compile(const fs::path& source, const TargetId& target, const BuildOptions& options) {
  std::shared_future<std::string> outcome =
      std::async(std::launch::deferred, build, source, target, options).share();
  if (const std::scoped_lock lock(remembered.mutex); remembered.users != 0) {
    const std::string key = digest(clang_arguments(language_of(source), target, options), source.string());
    outcome = remembered.builds.try_emplace(key, outcome).first->second;
  }
  return outcome.get();
}

}  // namespace gfxsim
