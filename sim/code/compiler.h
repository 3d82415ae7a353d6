// Builds code objects from sources, and keeps them in a cache keyed by content.
#pragma once

#include <map>
#include <string>

#include "sim/code/target_id.h"
#include "sim/support/files.h"

namespace gfxsim {

/// What clang builds unless it is told otherwise.
constexpr u32 kUsualCodeObjectVersion = 6;

struct BuildOptions {
  std::map<std::string, std::string> macros;
  u32 lanes = 0;  // 0 for the target's usual wave size
  u32 optimization = 3;
  u32 code_object_version = kUsualCodeObjectVersion;
};

/// Whether the extension is that of HIP, OpenCL, assembly or LLVM IR.
bool is_source(const fs::path& path);

/// The target that an assembly source names in `.amdgcn_target`.
std::optional<TargetId> declared_target(const fs::path& source);

/// Where compiled code is kept, unless the cache is off.
std::optional<fs::path> cache_folder();
/// Nothing if the entry is missing or damaged.
std::optional<std::string> read_cache_entry(const fs::path& entry);
void write_cache_entry(const fs::path& entry, const std::string& object);

/// While one exists, sources are taken not to change: each build is looked up once, and its outcome is
/// remembered. That saves a run of the preprocessor for each later use.
class FrozenSources {
 public:
  FrozenSources();
  FrozenSources(const FrozenSources&) = delete;
  FrozenSources& operator=(const FrozenSources&) = delete;
  ~FrozenSources();
};

/// The bytes of the code object. Throws `InputError` with the compiler's messages.
std::string compile(const fs::path& source, const TargetId& target, const BuildOptions& options);

}  // namespace gfxsim
