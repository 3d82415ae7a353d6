#include "sim/cli/check_options.h"
#include "sim/cli/option_values.h"

namespace gfxsim::cli {

void add_debug_options(po::options_description& options, const char* element, const char* explained) {
  auto add = options.add_options();
  add("schedule", text("early|late"),
      "with late, delay loads and LDS accesses for as long as the waits allow, and run the waves in reverse "
      "order, so that a missing wait gives a wrong result");
  add("explain", texts(element), explained);
  add("log-wave", texts("WG:WAVE"),
      "print each instruction that this wave of workgroup WG runs, with the values that it writes");
  add("dump-at", texts("PC|FILE:LINE"),
      "save a workgroup's registers and LDS as .npy files when it reaches this address or line");
  add("dump-dir", text("DIR"), "save the dump in this folder (default: gfxsim-dump)");
  add("dump-workgroup", text("WG"), "dump this workgroup (default: the first that reaches the place)");
  add("dump-visit", text("N"), "dump each wave when it reaches the place for the Nth time (default: 1)");
}

debug::Options read_debug_options(const po::variables_map& options) {
  const std::string schedule = lower_case(text_of(options, "schedule", "early"));
  if (schedule != "early" && schedule != "late")
    throw InputError("--schedule " + schedule + ": it must be early or late");
  debug::Options read{
      schedule == "late",           texts_of(options, "log-wave"),      texts_of(options, "dump-at"),
      text_of(options, "dump-dir"), text_of(options, "dump-workgroup"), text_of(options, "dump-visit"),
      texts_of(options, "explain")};
  // A malformed one is refused before any work is done.
  const debug::Debugger trial(read);
  return read;
}

}  // namespace gfxsim::cli
