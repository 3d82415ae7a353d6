#include "sim/cli/check_options.h"
#include "sim/cli/option_values.h"

namespace gfxsim::cli {

void add_debug_options(po::options_description& options, const char* element, const char* explained) {
  auto add = options.add_options();
  add("schedule", text("early|late"),
      "late lands loads and LDS accesses as late as the waits allow, and runs waves in reverse order");
  add("explain", texts(element), explained);
  add("log-wave", texts("WG:WAVE"), "print each instruction of a wave, with the values that it writes");
  add("dump-at", texts("PC|FILE:LINE"), "save a workgroup's registers and LDS there, as .npy files");
  add("dump-dir", text("DIR"), "where to save them; by default gfxsim-dump");
  add("dump-workgroup", text("WG"), "by default the first that gets there");
  add("dump-visit", text("N"), "each wave's Nth time there; by default the first");
}

debug::Options read_debug_options(const po::variables_map& options) {
  const std::string schedule = lower_case(text_of(options, "schedule", "early"));
  if (schedule != "early" && schedule != "late")
    throw InputError("--schedule " + schedule + ": it is early or late");
  debug::Options read{
      schedule == "late",           texts_of(options, "log-wave"),      texts_of(options, "dump-at"),
      text_of(options, "dump-dir"), text_of(options, "dump-workgroup"), text_of(options, "dump-visit"),
      texts_of(options, "explain")};
  // A malformed one is refused before any work is done.
  const debug::Debugger trial(read);
  return read;
}

}  // namespace gfxsim::cli
