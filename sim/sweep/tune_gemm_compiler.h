// Real Triton, in worker processes that stay alive from one compile to the next.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "sim/support/scratch_folder.h"
#include "sim/sweep/tune_gemm_space.h"

namespace gfxsim::sweep::tune_gemm {

struct Compiled {
  fs::path launch;
  u64 lds_bytes = 0;
};

/// Each thread that calls it at once gets a worker of its own.
class Compiler {
 public:
  Compiler();
  ~Compiler();

  /// Throws `NotApplicable` without Triton, and `Unusable` if the compile fails.
  Compiled compile(const Config& config, const std::string& schedule_hint, const Request& problem);

 private:
  class Worker;

  std::unique_ptr<Worker> take_worker(const std::string& target);

  std::mutex mutex_;
  std::optional<ScratchFolder> temporary_cache_;
  /// By target, since Triton keeps the first target's fp8 conversions for the life of its process.
  std::multimap<std::string, std::unique_ptr<Worker>> idle_;
  std::optional<std::string> why_absent_;
  std::optional<fs::path> cache_;
};

}  // namespace gfxsim::sweep::tune_gemm
