// The .dat file beside a library's code object: MessagePack, with the solution of each kernel.
#pragma once

#include <memory>

#include "sim/launch/tensile/solution.h"

namespace gfxsim::tensile {

class LibraryFile {
 public:
  /// Throws `InputError` if it is not such a file.
  explicit LibraryFile(fs::path path);
  LibraryFile(const LibraryFile&) = delete;
  LibraryFile& operator=(const LibraryFile&) = delete;
  ~LibraryFile();

  /// Null if there is none. Unless one `is_expected`, a .dat file of another kind is passed over.
  static std::shared_ptr<const LibraryFile> beside(const fs::path& code, bool is_expected);

  const fs::path& path() const { return path_; }
  bool has(const Kernel& kernel) const;
  /// The first that names the kernel, which one must. Throws `InputError` and `Refused`.
  Solution solution_of(const LoadedKernel& kernel) const;

 private:
  struct Index;

  fs::path path_;
  std::string bytes_;
  std::unique_ptr<Index> index_;
};

}  // namespace gfxsim::tensile
