#include "sim/cli/last_resort.h"

#include <llvm/Support/ErrorHandling.h>
#include <unistd.h>

#include <cstring>
#include <exception>
#include <mutex>

#include "sim/report/report.h"
#include "sim/support/host_limits.h"

namespace gfxsim::cli {
namespace {

// The reports are made beforehand, since then there will be no memory for them.
struct {
  int stream = STDERR_FILENO;
  std::string no_memory;
  std::string no_thread;
  std::terminate_handler otherwise = nullptr;
} resort;

[[noreturn]] void end_with(const std::string& report) {
  static std::mutex first_thread;
  first_thread.lock();
  [[maybe_unused]] const ssize_t written = write(resort.stream, report.data(), report.size());
  _exit(static_cast<int>(Status::error));
}

void on_terminate() {
  try {
    if (const std::exception_ptr thrown = std::current_exception()) std::rethrow_exception(thrown);
  } catch (const std::bad_alloc&) {
    end_with(resort.no_memory);
  } catch (const std::exception& error) {
    // TBB has no type for this.
    if (std::strstr(error.what(), "pthread_create") != nullptr) end_with(resort.no_thread);
  }
  resort.otherwise();
}

}  // namespace

void install_last_resort(bool as_json) {
  const auto report = [&](const std::string& message) {
    return (as_json ? Report{Status::error, message}.json() : "error: " + message) + '\n';
  };
  resort = {as_json ? STDOUT_FILENO : STDERR_FILENO, report(lack_of_memory()),
            report(lack_of_memory("another thread") + "; --threads sets how many start"),
            std::set_terminate(on_terminate)};
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { end_with(resort.no_memory); });
}

}  // namespace gfxsim::cli
