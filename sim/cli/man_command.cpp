// `man`: the man page, written from the commands' option tables.
#include <fmt/format.h>

#include "sim/cli/registry.h"

namespace gfxsim::cli {
namespace {

constexpr std::string_view kDescription = R"(.SH DESCRIPTION
.B gfxsim
executes the machine code of AMD GPU kernels, checks a GEMM's result against Eigen,
finds the bugs that hardware hides, and predicts the time.
It needs no GPU and no ROCm.
.PP
.I LAUNCH
is a launch file, the name of a bundled kernel, or a code object of Tensile or AITER.
Without it, the best bundled kernel for the target and problem runs.
.PP
.B \-\-version
prints the version, the library in use with the CPU that it was built for, and the folder with the bundled files.
)";

constexpr std::string_view kEnd = R"(.SH EXIT STATUS
.TP
.B 0
It ran and is right.
.TP
.B 1
The kernel is at fault: a wrong result, a memory fault, a hang, or a finding of severity error.
.TP
.B 2
The input is at fault: usage, a bad file, a compile error, a limit.
.TP
.B 3
An instruction or modifier is not modelled.
.TP
.B 77
The target lacks a feature that the kernel needs, or there is no device.
.SH ENVIRONMENT
.TP
.B GFXSIM_CACHE
The folder for compiled kernels, by default
.IR \(ti/.cache/gfxsim .
An empty value turns the cache off.
.TP
.B GFXSIM_CONVENTIONS
Folders with further calling conventions, separated by colons.
.TP
.B GFXSIM_JIT
With
.BR off ,
no hot code is compiled for the host. With
.BR eager ,
all is, whether that pays or not.
.TP
.B GFXSIM_MEMORY_MIB
The most memory that a run may fill, by default half of the host's.
.TP
.B GFXSIM_PYTHON
The Python that has Triton, for sweeps of tune_gemm files.
.TP
.B ROCM_PATH
Where
.B compare
also looks for a HIP runtime.
.SH FILES
These lie under the prefix of the install, such as
.IR /usr .
.TP
.I share/doc/gfxsim
The full manual, and examples.
.TP
.I share/gfxsim
The bundled kernels, and the devices of the timing model.
)";

std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    escaped += letter == '-'    ? "\\-"
               : letter == '\\' ? "\\e"
               : letter == '\'' ? "\\(aq"
               : letter == '^'  ? "\\(ha"
                                : std::string(1, letter);
  }
  return escaped;
}

std::string synopsis(const Command& command) {
  return fmt::format("\\fBgfxsim {}\\fR [\\fIoptions\\fR]{}{}", command.name,
                     *command.operand == '\0' ? "" : " ", roff(command.operand));
}

/// An option without a description shares that of the one before it.
std::string options_section(const Command& command) {
  std::vector<OptionText> entries;
  for (const OptionText& option : describe_options(command)) {
    const std::string tag = fmt::format("\\fB{}\\fR{}", roff(option.flag),
                                        option.value.empty() ? "" : " \\fI" + roff(option.value) + "\\fR");
    if (option.description.empty() && !entries.empty()) {
      entries.back().flag += ", " + tag;
    } else {
      entries.push_back({.flag = tag, .description = roff(option.description)});
    }
  }
  std::string text;
  for (const OptionText& entry : entries) text += fmt::format(".TP\n{}\n{}\n", entry.flag, entry.description);
  return text;
}

void man_command(const po::variables_map& /*options*/, Report& report) {
  std::string& page = report.text;
  page = ".TH GFXSIM 1 \"\" \"gfxsim " GFXSIM_VERSION
         "\"\n.nh\n.ad l\n.SH NAME\ngfxsim \\- run AMD GPU GEMM kernels on a CPU\n.SH SYNOPSIS\n.nf\n";
  for (const auto& [name, command] : commands()) page += synopsis(command) + "\n";
  page +=
      fmt::format("\\fBgfxsim \\-\\-help\\fR | \\fB\\-\\-version\\fR\n.fi\n{}.SH COMMANDS\n", kDescription);
  for (const auto& [name, command] : commands()) {
    page += fmt::format(".SS {}\n{}: {}\n{}.PP\nExample:\n.IP\n{}\n", name, synopsis(command),
                        roff(command.summary), options_section(command), roff(command.example));
  }
  page += kEnd;
  report.details["page"] = page;
}

const Registration kMan({"man", "", "print the man page, in roff", "gfxsim man | man -l -",
                         [](po::options_description& /*options*/) {}, man_command});

}  // namespace
}  // namespace gfxsim::cli
