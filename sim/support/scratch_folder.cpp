#include "sim/support/scratch_folder.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Path.h>
#include <sys/stat.h>

#include <csignal>

#include "sim/support/errors.h"

namespace gfxsim {
namespace {

/// Its input ends only when we die. Then it ends its process group, and removes the folder.
constexpr const char* kCleanUp =
    R"(trap '' HUP INT TERM; read -r _; kill 0; command -p rm -rf "$0"; kill -9 0)";

fs::path new_scratch_path() {
  llvm::SmallString<128> parent;
  llvm::sys::path::system_temp_directory(true, parent);
  return fs::absolute(fs::path(parent.c_str()) / ("gfxsim-" + random_name()));
}

}  // namespace

ScratchFolder::ScratchFolder()
    : path_(new_scratch_path()),
      group_leader_({"/bin/sh", "-c", kCleanUp, path_},
                    {{}, {{0, Process::kSocket}, {1, Process::kNowhere}, {2, Process::kNowhere}}, 0}) {
  if (mkdir(path_.c_str(), S_IRWXU) != 0)
    throw InputError("cannot make a temporary folder, whose place TMPDIR sets: " +
                     std::generic_category().message(errno));
}

ScratchFolder::~ScratchFolder() {
  // Until the leader is reaped, no other group can get its number.
  kill(-group_leader_.id(), SIGKILL);
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Process ScratchFolder::start(const std::vector<std::string>& arguments, int errors) const {
  return {
      arguments,
      {{{"TMPDIR", path_}}, {{0, Process::kSocket}, {1, Process::kSocket}, {2, errors}}, group_leader_.id()}};
}

}  // namespace gfxsim
