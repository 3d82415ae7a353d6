// What the program says of itself: the examples in its help, its man page and its completions.
#include <llvm/ADT/StringExtras.h>

#include <boost/program_options/parsers.hpp>

#include "sim/cli/registry.h"
#include "sim/code/rocm.h"
#include "tests/install/steps.h"

namespace gfxsim::test {
namespace {

/// What the shell offers for the last word of `line`, one on each line.
std::string completions(const std::string& shell, const std::string& line) {
  const Folder folder;
  const std::string script = folder.write("script", output_of({GFXSIM_PROGRAM, "completion", shell}));
  if (shell == "fish")
    return output_of(
        {"fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2] | cut -f1", script, line});
  const char* complete = R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _gfxsim
                            printf '%s\n' "${COMPREPLY[@]}")";
  return output_of(Words{"bash", "-c", complete, script} + split(line) + Words(line.ends_with(' ') ? 1 : 0));
}

TEST_CASE("each command's help has an example, which runs") {
  const Folder folder;
  fs::copy(hip_program(), folder / "gemm_test");
  fs::copy(source_folder() / "examples/cmake-hip/reduce.hip", folder / "reduce.hip");
  for (const auto& [name, command] : cli::commands()) {
    const std::string help = output_of({GFXSIM_PROGRAM, name, "--help"});
    CHECK(help == output_of({GFXSIM_PROGRAM, "help", name}));
    const llvm::StringRef example = llvm::StringRef(help).split("Example:\n").second.trim();
    INFO(example.str());
    Words words = boost::program_options::split_unix(example.substr(0, example.find_first_of("|>")).str());
    REQUIRE(words.size() > 1);
    CHECK(words[1] == name);
    words[0] = GFXSIM_PROGRAM;
    const Outcome outcome = start(Words{"env", "-C", folder / ""} + words);
    const bool lacks_a_gpu = name == "compare" && outcome.exit_code == 77;
    const bool lacks_headers = name == "hipcc" && !find_rocm();
    CHECK_MESSAGE((outcome.exit_code == 0 || lacks_a_gpu || lacks_headers),
                  outcome.output << outcome.message);
  }
}

TEST_CASE("options are taken in any letter case, and a wrong one gets a suggestion") {
  const Outcome folded = gfxsim({"RUN"}, "--TARGET=gfx942 -M 16 --n 8 --K=32 --alpha -2");
  expect(folded, 0);
  CHECK(folded.number("/stats/flops") == 2 * 16 * 8 * 32);
  expect(gfxsim({"run"}, "--targte=gfx942"), 2, {"'--targte'", "did you mean '--target'?"});
  CHECK(output_of({GFXSIM_PROGRAM, "exec", "--target", "gfx942", "--", "echo", "--M", "--JSON"}) ==
        "--M --JSON\n");
}

TEST_CASE("the man page and the completions have every option") {
  const Folder folder;
  const std::string page = output_of({GFXSIM_PROGRAM, "man"});
  const std::string zsh = output_of({GFXSIM_PROGRAM, "completion", "zsh"});
  for (const auto& [name, command] : cli::commands()) {
    const std::string offered = completions("bash", "gfxsim " + name + " -");
    const auto section = llvm::StringRef(page).split(".SS " + name + "\n").second.split("Example:").first;
    for (const cli::OptionText& option : cli::describe_options(command)) {
      INFO(name << " " << option.flag);
      CHECK(section.contains("\\fB" + llvm::join(llvm::split(option.flag, '-'), "\\-") + "\\fR"));
      CHECK(has(offered, option.flag + "\n"));
      CHECK(has(zsh, "'*" + option.flag));
    }
  }
  SKIP_UNLESS(has_program("groff") && has_program("zsh"), "groff and zsh");
  CHECK(start({"groff", "-man", "-ww", "-z", folder.write("gfxsim.1", page)}).message.empty());
  output_of({"zsh", "-n", folder.write("_gfxsim", zsh)});
}

TEST_CASE("commands, kernels, values and files are completed") {
  expect(gfxsim({"completion", "csh"}), 2, {"bash, zsh or fish"});
  const Folder folder;
  const std::string file = folder.write("my gemm.yaml", "");
  for (const std::string shell : {"bash", "fish"}) {
    SKIP_UNLESS(has_program(shell.c_str()), shell);
    INFO(shell);
    CHECK(completions(shell, "gfxsim ins") == "inspect\n");
    CHECK(completions(shell, "gfxsim run --target gfx95") == "gfx950\n");
    CHECK(completions(shell, "gfxsim time --device mi355") == "mi355x\n");
    CHECK(completions(shell, "gfxsim run --numerics ").size() == std::string("fast\nexact\n").size());
    CHECK(completions(shell, "gfxsim sweep --order co") == "col\n");
    CHECK(completions(shell, "gfxsim check --json spar") == "sparse\n");
    CHECK(completions(shell, "gfxsim run " + folder / "my") == file + "\n");
    const Words types = split(completions(shell, "gfxsim run --type "));
    CHECK(types.size() > 10);
    for (const std::string& type : types) CHECK_NOTHROW(DataType::parse(type));
  }
}

}  // namespace
}  // namespace gfxsim::test
