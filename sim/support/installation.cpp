#include "sim/support/installation.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include "sim/support/errors.h"

namespace gfxsim {
namespace {

fs::path find_code_file() {
  Dl_info symbol;
  link_map* library = nullptr;
  dladdr1(reinterpret_cast<void*>(&find_code_file), &symbol, reinterpret_cast<void**>(&library),
          RTLD_DL_LINKMAP);
  const bool is_program = library == nullptr || *library->l_name == '\0';
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const char* name = is_program ? reinterpret_cast<const char*>(getauxval(AT_EXECFN)) : library->l_name;
  std::error_code ignored;
  return fs::canonical(name, ignored);
}

Installation find_installation() {
  Installation found{find_code_file(), GFXSIM_BUILD_LIBRARY, GFXSIM_CPU, GFXSIM_SOURCE_DIR,
                     GFXSIM_BUILD_HIP_DIR};
  found.clang = GFXSIM_BUILD_CLANG;
  const fs::path own_folder = found.code_file.parent_path();
  std::error_code ignored;
  // A build folder may itself lie under a prefix with another gfxsim in it.
  for (fs::path prefix = own_folder; !fs::equivalent(prefix, GFXSIM_BUILD_DIR, ignored);
       prefix = prefix.parent_path()) {
    if (fs::is_directory(prefix / GFXSIM_INSTALL_DATA_DIR / "kernels", ignored)) {
      found.data_folder = prefix / GFXSIM_INSTALL_DATA_DIR;
      found.library = prefix / GFXSIM_INSTALL_LIBRARY;
      found.hip_folder = prefix / GFXSIM_INSTALL_HIP_DIR;
      found.clang = prefix / GFXSIM_INSTALL_CLANG;
      break;
    }
    if (!prefix.has_relative_path()) break;
  }
  fs::path stand_in_folder = found.hip_folder;
  if (own_folder.parent_path().filename() == "glibc-hwcaps") {
    found.cpu = own_folder.filename();
    stand_in_folder /= "glibc-hwcaps/" + found.cpu;
    found.library = found.library.parent_path() / "glibc-hwcaps" / found.cpu / found.library.filename();
  }
  found.stand_in = stand_in_folder / "libamdhip64.so.7";
  return found;
}

// The loader's paths may be relative, so they are read before a program can change its folder.
[[maybe_unused]] const Installation& kFoundAtStart = installation();

}  // namespace

const Installation& installation() {
  static const Installation found = find_installation();
  return found;
}

fs::path bundled_folder() {
  fs::path folder = installation().data_folder / "kernels";
  if (!fs::is_directory(folder)) {
    throw InputError(installation().code_file.string() + ": its files are neither in " GFXSIM_INSTALL_DATA_DIR
                                                         " of a folder above it, nor in " GFXSIM_SOURCE_DIR
                                                         "; install gfxsim again");
  }
  return folder;
}

}  // namespace gfxsim
