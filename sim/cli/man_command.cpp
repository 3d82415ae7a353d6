// `man`: the man page, written from the commands' option tables.
#include <fmt/format.h>

#include "sim/cli/registry.h"

namespace gfxsim::cli {
namespace {

constexpr std::string_view kDescription = R"(.SH DESCRIPTION
.B gfxsim
runs the machine code of AMD GPU kernels on a CPU.
It compares a GEMM's result with a reference from Eigen,
finds races, missing waits and other bugs that a GPU shows only now and then,
and predicts how long a kernel takes.
It needs no GPU and no ROCm.
.PP
.I LAUNCH
is a launch file, which is a YAML file that says how to call your kernel and what it should compute.
It may also be the name of a bundled kernel, or a code object of Tensile or AITER.
If it is left out, gfxsim runs the best bundled kernel for the target and the problem.
.PP
A GEMM computes D = alpha * A * B + beta * C, where A has m rows and k columns, and B has k rows and n columns.
.PP
.B gfxsim \-\-version
prints the version, the library that is in use, the CPU that it was built for, and the folder of bundled files.
)";

constexpr std::string_view kEnd = R"(.SH EXIT STATUS
.TP
.B 0
The kernel ran, and its result is right.
.TP
.B 1
The kernel is at fault. It gave a wrong result, made a bad memory access or hung, or a check found an error.
.TP
.B 2
The input is wrong. An option or a file is invalid, a source does not compile, or a limit is exceeded.
.TP
.B 3
The kernel reached an instruction or a modifier that gfxsim does not model.
.TP
.B 77
The target lacks a feature that the kernel needs, or
.B compare
found no GPU.
.SH ENVIRONMENT
.TP
.B GFXSIM_CACHE
Compiled kernels are kept in this folder, which is
.I \(ti/.cache/gfxsim
by default.
An empty value turns the cache off.
.TP
.B GFXSIM_CONVENTIONS
These folders, separated by colons, are searched for further calling conventions.
.TP
.B GFXSIM_JIT
gfxsim compiles a kernel's busiest code for the host when that is likely to save time.
With
.B off
it compiles nothing, and with
.B eager
it compiles all that it can.
.TP
.B GFXSIM_MEMORY_MIB
A run may fill this many MiB of memory. The default is half of the host's memory.
.TP
.B GFXSIM_PYTHON
Sweeps of tune_gemm files use this Python, which must have Triton.
.TP
.B ROCM_PATH
.B compare
also looks for a HIP runtime under this folder.
.SH FILES
These folders lie under the prefix of the install, such as
.IR /usr .
.TP
.I share/doc/gfxsim
This folder has the full manual and the examples. Start with
.IR docs/README.md .
.TP
.I share/gfxsim
This folder has the bundled kernels, and the devices whose times gfxsim can predict.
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

std::string options_section(const Command& command) {
  std::string text;
  for (const OptionText& option : describe_options(command)) {
    text += fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", roff(option.flag),
                        option.value.empty() ? "" : " \\fI" + roff(option.value) + "\\fR",
                        roff(option.description));
  }
  return text;
}

void man_command(const po::variables_map& /*options*/, Report& report) {
  std::string& page = report.text;
  page = ".TH GFXSIM 1 \"\" \"gfxsim " GFXSIM_VERSION
         "\"\n.nh\n.ad l\n.SH NAME\ngfxsim \\- run AMD GPU kernels on a CPU\n.SH SYNOPSIS\n.nf\n";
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
