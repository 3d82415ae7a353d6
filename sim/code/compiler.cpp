#include "sim/code/compiler.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <mutex>
#include <vector>

#include "sim/code/dependencies.h"
#include "sim/code/rocm.h"
#include "sim/support/digest.h"
#include "sim/support/errors.h"
#include "sim/support/file_use.h"
#include "sim/support/installation.h"
#include "sim/support/scratch_folder.h"
#include "sim/support/spelling.h"
#include "sim/support/text.h"

namespace gfxsim {
namespace {

constexpr u64 kMostSourceBytes = u64{1} << 30;
constexpr u64 kMostLogBytes = 1 << 20;
constexpr std::chrono::minutes kMostCompileTime(10);

/// The number is the version of the entries' format.
constexpr const char* kEntrySuffix = ".3.hsaco";

using Arguments = std::vector<std::string>;

enum class Language : u8 { none, hip, opencl, assembly, ir };

Language language_of(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  const auto is_one_of = [&](std::initializer_list<std::string_view> extensions) {
    return std::ranges::count(extensions, extension) != 0;
  };
  if (is_one_of({".hip", ".cpp", ".cc", ".cxx", ".cu"})) return Language::hip;
  if (is_one_of({".s", ".asm", ".amdgcn"})) return Language::assembly;
  if (extension == ".cl") return Language::opencl;
  return extension == ".ll" ? Language::ir : Language::none;
}

/// Returns what it wrote.
std::string run_clang(const fs::path& source, Arguments arguments, const ScratchFolder& folder) {
  const fs::path output = folder.path() / "output";
  arguments.insert(arguments.begin(), installation().clang);
  arguments.insert(arguments.end(), {"-o", output});
  Process clang = folder.start(arguments);
  const auto deadline = std::chrono::steady_clock::now() + kMostCompileTime;
  std::string log;
  for (std::optional<std::string> piece; (piece = clang.receive(deadline)) != "";) {
    if (!piece)
      throw InputError("{}: it did not compile within the limit of {} minutes", source.string(),
                       kMostCompileTime.count());
    if (log.size() < kMostLogBytes) log += *piece;
  }
  const Ending ending = clang.wait();
  if (ending.exit_code == 0) return read_unnoted_file(output);
  throw InputError("{}: it does not compile:\n{}", source.string(),
                   log.empty() ? "clang " + ending.words : llvm::StringRef(log).rtrim().str());
}

/// Adds the files that it read to `files`, even if it fails.
std::string preprocess(const fs::path& source, Arguments arguments, const ScratchFolder& folder,
                       std::set<fs::path>& files) {
  const fs::path rule = folder.path() / "rule";
  const auto add_files = [&] {
    if (fs::exists(rule)) files.merge(prerequisites_in(read_unnoted_file(rule)));
  };
  arguments.emplace_back("-E");
  // The driver drops -MD from a compile for the device alone.
  for (const char* word : {"-dependency-file", rule.c_str(), "-MT", "object", "-sys-header-deps"})
    arguments.insert(arguments.end(), {"-Xclang", word});
  try {
    std::string text = run_clang(source, arguments, folder);
    add_files();
    return text;
  } catch (const InputError&) {
    add_files();
    throw;
  }
}

/// Without `rocm`, HIP gets our own headers.
Arguments clang_arguments(Language language, const TargetId& target, const BuildOptions& options,
                          const Rocm* rocm = nullptr) {
  Arguments arguments;
  const auto add = [&](std::initializer_list<std::string> more) { arguments.insert(arguments.end(), more); };
  const u32 lanes = options.lanes;
  if (language == Language::hip) {
    add({"-x", "hip", "-std=c++20", "--offload-arch=" + target.text(), "--cuda-device-only",
         "--no-gpu-bundle-output"});
    if (rocm == nullptr) {
      add({"-nogpuinc", "-isystem", (bundled_folder() / "include").string()});
    } else {
      std::ranges::move(rocm->flags(), std::back_inserter(arguments));
      add({"-include", "hip/hip_runtime.h", "-Wno-unused-command-line-argument",
           fmt::format("-DGFXSIM_CODE_OBJECT_VERSION={}", options.code_object_version)});
    }
    // By default a symbol's name hashes the temporary output's, so no two builds would be the same.
    add({"-fuse-cuid=none"});
  } else {
    add({"--target=amdgcn-amd-amdhsa", "-mcpu=" + target.text(), "-x",
         language == Language::opencl ? "cl"
         : language == Language::ir   ? "ir"
                                      : "assembler"});
  }
  if (language == Language::opencl)
    add({"-cl-std=CL2.0", "-include", (bundled_folder() / "include/opencl.h").string()});
  if (options.code_object_version != kUsualCodeObjectVersion)
    add({fmt::format("-mcode-object-version={}", options.code_object_version)});
  if (lanes == 64) add({"-mwavefrontsize64"});
  if (language != Language::assembly) add({fmt::format("-O{}", options.optimization), "-gline-tables-only"});
  if (language != Language::assembly && rocm == nullptr) add({"-nogpulib"});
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

/// A source that brings its own definitions may clash with ours, so only one that lacks them gets them.
Arguments missing_headers(llvm::StringRef preprocessed) {
  const auto has_any = [&](std::initializer_list<const char*> words) {
    return std::ranges::any_of(words, [&](const char* word) { return preprocessed.contains(word); });
  };
  Arguments arguments;
  const auto include = [&](const char* header) { arguments.insert(arguments.end(), {"-include", header}); };
  if (has_any({"/cuda_wrappers/new", "/assert.h"})) include("hip/detail/standard.h");
  if (has_any({"__global__"})) include("hip/hip_runtime.h");
  const bool is_ours = has_any({"__global__", "/hip/detail/threads.h"});
  if (is_ours && has_any({"<<<", "hipLaunchKernelGGL", "hipMalloc", "hipError_t", "hipStream_t"}) &&
      !has_any({"struct dim3"}))
    include("hip/detail/host.h");
  return arguments;
}

std::string digest(const Arguments& arguments, std::string_view contents) {
  std::vector<std::string_view> parts(arguments.begin(), arguments.end());
  parts.push_back(contents);
  return digest_of_parts(parts);
}

/// Nothing if one cannot be read.
std::optional<std::string> digest_of_files(const std::set<fs::path>& files) try {
  Arguments digests;
  for (const fs::path& file : files) digests.push_back(digest({file}, read_unnoted_file(file)));
  return digest(digests, "");
} catch (const InputError&) {
  return std::nullopt;
}

/// Where the assembler looks for what it includes.
std::vector<fs::path> include_folders(const fs::path& source) {
  std::vector<fs::path> folders = {".", source.parent_path()};
  const char* path = std::getenv("CPATH");
  for (const llvm::StringRef folder : llvm::split(path == nullptr ? "" : path, ':'))
    folders.emplace_back(folder.str());
  return folders;
}

/// With these, clang takes options or programs that we do not know of.
bool is_compiler_redirected() {
  return std::getenv("CCC_OVERRIDE_OPTIONS") != nullptr || std::getenv("COMPILER_PATH") != nullptr;
}

/// The assembler and the reader of IR refuse a byte order mark, so they get a copy without it.
std::string compile_unmarked_copy(const fs::path& source, std::string_view contents, Arguments arguments,
                                  const ScratchFolder& folder) {
  const fs::path whole = arguments.back();
  const std::string copy = folder.path() / "source" / whole.filename();
  write_file(copy, without_byte_order_mark(contents));
  arguments.back() = copy;
  arguments.push_back(fmt::format("-fdebug-prefix-map={}={}", (folder.path() / "source").string(),
                                  whole.parent_path().string()));
  try {
    return run_clang(source, arguments, folder);
  } catch (const InputError& error) {
    llvm::SmallVector<llvm::StringRef> parts;
    llvm::StringRef(error.what()).split(parts, copy);
    throw InputError(llvm::join(parts, whole.string()));
  }
}

/// From gfx11 on, a 16-bit operand is written either `v1` or `v1.l`. The assembler takes only one of the two
/// at a time, and which one changes with its version. If both fail, the shorter complaint has the real
/// faults.
template <class Assemble>
std::string in_either_syntax(Assemble assemble, const Arguments& arguments) try {
  return assemble(arguments);
} catch (const InputError& error) {
  if (!mentions(error.what(), "operands are not valid for this GPU")) throw;
  std::string complaint = error.what();
  for (const char* feature : {"-real-true16", "+real-true16"}) {
    Arguments other = {"-Xclangas", "-target-feature", "-Xclangas", feature};
    other.insert(other.end(), arguments.begin(), arguments.end());
    try {
      return assemble(other);
    } catch (const InputError& refusal) {
      if (std::string_view(refusal.what()).size() < complaint.size()) complaint = refusal.what();
    }
  }
  throw InputError("{}", complaint);
}

/// Adds the files that the code object is made from to `files`, as far as they are known if it fails.
std::string build(const fs::path& source, const TargetId& target, const BuildOptions& options,
                  const Rocm* rocm, std::set<fs::path>& files) {
  const Language language = language_of(source);
  std::string contents = read_unnoted_file(source, kMostSourceBytes);
  Arguments arguments = clang_arguments(language, target, options, rocm);
  const fs::path whole = fs::absolute(source).lexically_normal();
  if (language == Language::assembly) {
    // Source lines come from the assembler, unless the source brings its own.
    if (!llvm::StringRef(contents).contains_insensitive(".loc")) arguments.emplace_back("-g");
    arguments.push_back("-I" + whole.parent_path().string());
  }
  arguments.push_back(whole.string());
  files.insert(whole);
  if (rocm != nullptr) files.insert(rocm->device_library.begin(), rocm->device_library.end());
  const ScratchFolder scratch;
  const bool is_preprocessed = language == Language::hip || language == Language::opencl;
  if (is_preprocessed) contents = preprocess(source, arguments, scratch, files);
  if (const Arguments more =
          language == Language::hip && rocm == nullptr ? missing_headers(contents) : Arguments{};
      !more.empty()) {
    arguments.insert(arguments.end(), more.begin(), more.end());
    contents = preprocess(source, arguments, scratch, files);
  }
  const auto included = assembler_includes(is_preprocessed            ? plain_c_strings(contents)
                                           : language == Language::ir ? plain_ir_strings(contents)
                                                                      : contents,
                                           include_folders(whole));
  if (included) files.insert(included->begin(), included->end());

  // The preprocessed text shows which files were found, but not a macro's value in a pragma. Nothing shows
  // for certain what the assembler includes.
  const auto folder = included || is_compiler_redirected() ? std::nullopt : cache_folder();
  const auto sources = folder ? digest_of_files(files) : std::nullopt;
  const std::string key =
      digest({digest(arguments, contents), sources.value_or("")}, compiler_stamp(installation().clang));
  const fs::path entry = folder.value_or("") / (key + kEntrySuffix);
  if (const auto cached = sources ? read_cache_entry(entry) : std::nullopt) return *cached;
  const auto translate = [&](const Arguments& words) {
    return without_byte_order_mark(contents).size() == contents.size()
               ? run_clang(source, words, scratch)
               : compile_unmarked_copy(source, contents, words, scratch);
  };
  std::string object =
      language == Language::assembly ? in_either_syntax(translate, arguments) : translate(arguments);
  // A file may have been saved again while clang ran.
  if (sources && sources == digest_of_files(files)) write_cache_entry(entry, object);
  return object;
}

/// Our headers are far quicker to compile, so ROCm's are for the sources that fail with ours.
std::string build_with_either_headers(const fs::path& source, const TargetId& target,
                                      const BuildOptions& options, std::set<fs::path>& files) try {
  return build(source, target, options, nullptr, files);
} catch (const InputError& with_ours) {
  const llvm::StringRef log = with_ours.what();
  if (language_of(source) != Language::hip || !log.contains("error: ") || log.contains("static assertion"))
    throw;
  const bool lacks_header = log.contains("' file not found");
  const std::optional<Rocm> rocm = find_rocm();
  if (!rocm) {
    if (!lacks_header && !log.contains("undeclared identifier") && !log.contains("namespace 'std'")) throw;
    throw InputError("{}\ngfxsim has only the common parts of HIP's headers, and uses ROCm's for more. {}",
                     log.str(), how_to_get_rocm());
  }
  try {
    return build(source, target, options, &*rocm, files);
  } catch (const InputError& with_rocm) {
    // Those with which the source comes further show its true faults.
    if (lacks_header || llvm::StringRef(with_rocm.what()).count("error: ") < log.count("error: ")) throw;
  }
  throw;
}

struct Built {
  std::set<fs::path> files;
  std::string object;
  std::exception_ptr failure;
};

Built try_to_build(const fs::path& source, const TargetId& target, const BuildOptions& options) {
  Built built;
  try {
    built.object = build_with_either_headers(source, target, options, built.files);
  } catch (const InputError&) {
    built.failure = std::current_exception();
  }
  return built;
}

struct {
  std::mutex mutex;
  u32 users = 0;
  std::map<std::string, std::shared_future<Built>> builds;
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

/// An entry is the object, and then a digest of it and of its key.
std::optional<std::string> read_cache_entry(const fs::path& entry) try {
  const std::string bytes = read_unnoted_file(entry);
  std::string object = bytes.substr(0, bytes.size() - std::min(bytes.size(), kDigestLetters));
  if (bytes != object + digest({entry.filename()}, object)) return std::nullopt;
  return object;
} catch (const InputError&) {
  return std::nullopt;
}

void write_cache_entry(const fs::path& entry, const std::string& object) try {
  write_file(entry, object + digest({entry.filename()}, object));
} catch (const InputError&) {
  return;  // a cache that cannot be written only costs time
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
  note_input(source);
  std::shared_future<Built> outcome =
      std::async(std::launch::deferred, try_to_build, source, target, options).share();
  if (const std::scoped_lock lock(remembered.mutex); remembered.users != 0) {
    const std::string key = digest(clang_arguments(language_of(source), target, options), source.string());
    outcome = remembered.builds.try_emplace(key, outcome).first->second;
  }
  const Built& built = outcome.get();
  for (const fs::path& file : built.files) note_input(file);
  if (built.failure) std::rethrow_exception(built.failure);
  FilesRead::add(source, built.object);
  return built.object;
}

}  // namespace gfxsim
