#include <fmt/format.h>
#include <llvm/Support/Program.h>
#include <sys/mman.h>
#include <unistd.h>

#include <iostream>

#include "sim/cli/check_options.h"
#include "sim/cli/option_values.h"
#include "sim/hip/summary.h"
#include "sim/report/printable.h"
#include "sim/support/errors.h"
#include "sim/support/file_use.h"
#include "sim/timing/device.h"

namespace gfxsim::cli {
namespace {

void add_exec_options(po::options_description& options) {
  auto add = options.add_options();
  add("target", text("T"), "give the program this GPU, such as gfx942 or MI300X");
  add("device", text("NAME|FILE"), "give the GPU the properties and times of this device, such as mi300x");
  add("gpus", po::value<int>()->value_name("N"), "give the program this many GPUs (default: 1)");
  add("check", "check each launch, and the program's use of streams and memory");
  add("time", "predict each launch's time, and make the program's events report it");
  add("capture", text("DIR"), "save launches in this folder as launch files, with their buffers");
  add("captures", po::value<int>()->value_name("N"), "save at most N launches of each process (default: 32)");
  add("capture-failing", "save only the launches that stop, or in which --check finds an error");
  add("kernel", text("TEXT"), "check, debug and capture only the kernels whose names contain this text");
  add("lockstep", "make the waves of a workgroup take turns at every wait, as some AITER kernels need");
  add("numerics", text("fast|exact"),
      "round the sums of matrix instructions as IEEE f32 does (fast, the default) or as the hardware does");
  add("max-instructions", text("N"),
      "report a hang if a workgroup runs more than N wave instructions (default: 2^29)");
  add_check_options(options);
  add_debug_options(options, "BUFFER:BYTE[,BYTES]",
                    "list the instructions that produced these bytes; buffers are numbered from 1 in the "
                    "order of their allocation");
  add_threads_option(options);
}

hip::Settings read_settings(const po::variables_map& options) {
  const Request request = read_request(options);
  hip::Settings settings{.device = text_of(options, "device"),
                         .check = options.contains("check"),
                         .time = options.contains("time"),
                         .exact_numerics = request.exact_numerics,
                         .lockstep = options.contains("lockstep"),
                         .only = request.kernel};
  if (!request.target && settings.device.empty())
    throw InputError("--target is missing; it is one of " + list_targets());
  const TargetId target =
      request.target ? *request.target : TargetId{timing::load_device(settings.device).target->name};
  timing::choose_device(settings.device, *target.model());
  settings.target = target.text();
  for (const FindingKind kind : read_check_options(options).kinds)
    settings.checks.emplace_back(name_of(kind));
  settings.suppressions = texts_of(options, "suppress");
  if (!settings.check &&
      !(settings.checks.empty() && settings.suppressions.empty() && !options.contains("write-suppressions")))
    throw InputError("--kinds and --suppress need --check, as do the files of suppressions");
  if (options.contains("gpus")) {
    settings.gpus = options["gpus"].as<int>();
    if (settings.gpus < 1 || settings.gpus > hip::kMostGpus)
      throw InputError(fmt::format("--gpus: it must be from 1 to {}", hip::kMostGpus));
  }
  debug::Options& debugging = settings.debugging = read_debug_options(options);
  for (const std::string& element : debugging.explain) debug::raw_element(element);
  // The program may change its folder.
  if (!debugging.dump_at.empty())
    debugging.dump_folder =
        fs::absolute(debugging.dump_folder.empty() ? "gfxsim-dump" : debugging.dump_folder);
  if (fs::is_regular_file(settings.device)) settings.device = fs::absolute(settings.device);
  if (options.contains("capture")) {
    const std::string folder = text_of(options, "capture");
    std::error_code error;
    fs::create_directories(folder, error);
    if (error) throw InputError(fmt::format("--capture {}: {}", folder, error.message()));
    settings.capture = fs::absolute(folder);
  }
  if (options.contains("captures")) {
    if (options["captures"].as<int>() < 1) throw InputError("--captures: it must be at least 1");
    settings.most_captures = options["captures"].as<int>();
  }
  settings.captures_only_failures = options.contains("capture-failing");
  if (settings.captures_only_failures && (!settings.check || settings.capture.empty()))
    throw InputError("--capture-failing needs --capture and --check");
  settings.threads = read_threads(options).value_or(0);
  settings.most_instructions = request.max_instructions.value_or(settings.most_instructions);
  return settings;
}

void exec_command(const po::variables_map& options, Report& report) {
  if (!options.contains("words"))
    throw InputError("a program is missing, as in: gfxsim exec --target gfx942 -- ./program");
  hip::Settings settings = read_settings(options);
  if (!fs::exists(hip::runtime_folder() / "libamdhip64.so"))
    throw InputError(hip::runtime_folder().string() +
                     ": the stand-in HIP runtime is not there; build gfxsim again");
  const Descriptor journal(memfd_create("gfxsim-journal", MFD_CLOEXEC));
  settings.journal = fmt::format("/proc/{}/fd/{}", getpid(), journal.number());

  // Standard output is the program's alone, or with --json ours alone.
  const bool json = options.contains("json");
  Process::Options start{settings.environment()};
  if (json) start.descriptors[STDOUT_FILENO] = STDERR_FILENO;
  const std::vector<std::string> words = texts_of(options, "words");
  // Any word may be a file that the program reads.
  for (const std::string& word : words) note_input(word);
  if (const auto program = llvm::sys::findProgramByName(words[0].empty() ? "." : words[0]))
    note_input(*program);
  report = hip::summarize(settings, Process(words, start).wait());
  write_finding_files(options, report.figures.findings, words[0]);
  if (json) return;
  std::cerr << printable(std::exchange(report.text, "") + "gfxsim: " + std::exchange(report.message, ""))
            << '\n';
}

const Registration kExec({"exec", "-- PROGRAM", "run an unmodified HIP program on the simulator",
                          "gfxsim exec --target gfx942 --check -- ./gemm_test 256", add_exec_options,
                          exec_command, true});

}  // namespace
}  // namespace gfxsim::cli
