#include "sim/support/host_limits.h"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>
#include <malloc.h>
#include <sys/resource.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <thread>
#include <vector>

#include "sim/support/errors.h"

namespace gfxsim {
namespace {

struct MemoryLimit {
  u64 bytes;
  const char* origin;
};

MemoryLimit find_memory_limit() {
  if (const char* chosen = std::getenv("GFXSIM_MEMORY_MIB")) {
    u32 mebibytes = 0;
    if (llvm::StringRef(chosen).getAsInteger(10, mebibytes) || mebibytes == 0)
      throw InputError("GFXSIM_MEMORY_MIB is '{}', and must be a positive whole number", chosen);
    return {u64{mebibytes} << 20, "set by GFXSIM_MEMORY_MIB"};
  }
  MemoryLimit limit{static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(sysconf(_SC_PAGESIZE)) / 2,
                    "half of the host's memory; GFXSIM_MEMORY_MIB sets another"};
  // Past its own limit a container is killed, with no message.
  for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (u64 bytes = 0; std::ifstream(file) >> bytes && bytes / 4 * 3 < limit.bytes)
      limit = {bytes / 4 * 3, "three quarters of the container's memory; GFXSIM_MEMORY_MIB sets another"};
  }
  return limit;
}

const MemoryLimit& the_memory_limit() {
  static const MemoryLimit limit = find_memory_limit();
  return limit;
}

/// How many of `wanted` further threads can exist at once.
int count_startable(int wanted) {
  std::mutex gate;
  std::vector<std::jthread> started;
  const std::scoped_lock closed(gate);
  try {
    while (std::ssize(started) < wanted) started.emplace_back([&] { const std::scoped_lock passed(gate); });
  } catch (const std::system_error&) {
    return static_cast<int>(started.size());
  }
  return wanted;
}

}  // namespace

u64 memory_limit() { return the_memory_limit().bytes; }

std::string describe_memory_limit() {
  return fmt::format("the limit of {} MiB ({})", memory_limit() >> 20, the_memory_limit().origin);
}

std::optional<u64> address_space_limit() {
  rlimit space{};
  rlimit data{};
  getrlimit(RLIMIT_AS, &space);
  getrlimit(RLIMIT_DATA, &data);
  const u64 least = std::min(space.rlim_cur, data.rlim_cur);
  return least == RLIM_INFINITY ? std::nullopt : std::optional(least);
}

std::string lack_of_memory(std::string_view what) {
  const std::optional<u64> limit = address_space_limit();
  return fmt::format("the host has not enough memory for {}{}", what,
                     limit ? fmt::format(", under the limit of {} MiB that ulimit sets", *limit >> 20) : "");
}

int usable_threads(int wanted) {
  if (const std::optional<u64> space = address_space_limit()) {
    // Threads get about a third of it: each has a stack, and malloc reserves 64 MiB for each of its arenas.
    mallopt(M_ARENA_MAX, static_cast<int>(std::clamp<u64>(*space >> 29, 1, 1024)));
    wanted = static_cast<int>(std::clamp<u64>(*space >> 26, 1, wanted));
  }
  static std::atomic<int> known_to_start = 1;
  // A sweep has threads of its own beside TBB's, and starts compilers.
  if (wanted > known_to_start) known_to_start = std::max(count_startable(2 * wanted) / 2, 1);
  return std::min<int>(wanted, known_to_start);
}

void with_threads(std::optional<int> wanted, const std::function<void()>& work) {
  const int threads = usable_threads(wanted.value_or(tbb::this_task_arena::max_concurrency()));
  const tbb::global_control parallelism(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute(work);
}

}  // namespace gfxsim
