#include "sim/report/delivery.h"

#include <llvm/Support/ErrorHandling.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <system_error>

#include "sim/report/printable.h"
#include "sim/support/host_limits.h"
#include "sim/support/text.h"

namespace gfxsim {
namespace {

void announce_and_die(int signal) {
  constexpr std::string_view kWords = "\nerror: interrupted; no file is left half-written\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kWords.data(), kWords.size());
  // Only a death by the signal stops the shell script that called us.
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

int deliver(const Report& report, bool as_json, std::ostream& out, std::ostream& errors) {
  const std::string verdict =
      report.message.empty() ? ""
                             : printable(std::string(name_of(report.status)) + ": " + report.message + '\n');
  const bool is_error = report.status == Status::error;
  out << (as_json ? report.json() + '\n' : printable(report.text) + (is_error ? "" : verdict)) << std::flush;
  const int failure = errno;
  if (is_error && (!as_json || !out)) errors << verdict;
  if (!out) {
    errors << "error: cannot write the report to standard output: "
           << std::generic_category().message(failure) << '\n';
    return static_cast<int>(Status::error);
  }
  if (report.once_delivered) report.once_delivered();
  return report.exit_code.value_or(static_cast<int>(report.status));
}

void handle_signals() {
  const auto handle = [](int signal, void (*handler)(int)) {
    // nohup and a shell's background jobs ignore some.
    if (std::signal(signal, SIG_IGN) != SIG_IGN) std::signal(signal, handler);
  };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) handle(signal, announce_and_die);
  // Unlike SIG_IGN, a handler is not passed on to the program that `exec` starts.
  handle(SIGXFSZ, [](int /*signal*/) {});
}

void report_fatal_lack_of_memory(bool as_json) {
  // It is made beforehand, since then there will be no memory for it.
  const std::string why = lack_of_memory("this problem or its threads");
  static const std::string report = (as_json ? Report{Status::error, why}.json() : "error: " + why) + '\n';
  static const int stream = as_json ? STDOUT_FILENO : STDERR_FILENO;
  static constexpr auto kEnd = [](auto...) {
    static std::mutex first_thread;
    first_thread.lock();
    std::ignore = write(stream, report.data(), report.size());
    _exit(static_cast<int>(Status::error));
  };
  llvm::install_bad_alloc_error_handler(kEnd);
  static const std::terminate_handler otherwise = std::set_terminate([] {
    try {
      if (const std::exception_ptr thrown = std::current_exception()) std::rethrow_exception(thrown);
    } catch (const std::exception& error) {
      // TBB has no type for a thread that cannot start.
      if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr || mentions(error.what(), "pthread_create"))
        kEnd();
    }
    otherwise();
  });
}

}  // namespace gfxsim
