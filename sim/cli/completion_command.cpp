// `completion`: scripts for bash, zsh and fish, written from the commands' option tables.
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "sim/check/finding.h"
#include "sim/cli/option_values.h"
#include "sim/cli/registry.h"
#include "sim/launch/selection.h"
#include "sim/support/errors.h"
#include "sim/timing/device.h"

namespace gfxsim::cli {
namespace {

/// What may stand as an option's value, or as an operand.
struct Choices {
  std::vector<std::string> words;
  bool files = false;

  std::string text() const { return llvm::join(words, " "); }
};

/// From a value's name in the help, such as "FILE|stand-in": what is in lower case stands for itself.
Choices choices_named(llvm::StringRef name) {
  Choices choices;
  for (const llvm::StringRef part : llvm::split(name, '|')) {
    if (part == "FILE" || part == "DIR" || part == "PATH" || part.ends_with(".json")) choices.files = true;
    if (!part.empty() && llvm::isLower(part.front())) choices.words.push_back(part.str());
  }
  return choices;
}

OptionText option_of_run(const std::string& flag) {
  const std::vector<OptionText> options = describe_options(commands().at("run"));
  const auto found = std::ranges::find(options, flag, &OptionText::flag);
  return found == options.end() ? OptionText{} : *found;
}

Choices choices_of(const OptionText& option) {
  // A sweep's lists hold what `run` takes.
  Choices choices = choices_named(option.value == "X,..." ? option_of_run(option.flag).value : option.value);
  std::vector<std::string>& words = choices.words;
  if (option.flag == "--target") {
    for (const isa::Target& target : isa::all_targets()) words.push_back(target.name);
  } else if (option.flag == "--device") {
    for (const auto& [name, device] : timing::bundled_devices()) words.push_back(name);
  } else if (option.flag == "--type" || option.flag == "--out-type") {
    const std::string listing = option_of_run("--type").description;
    for (const llvm::StringRef type : llvm::split(llvm::StringRef(listing).split(": ").second, ' '))
      words.push_back(type.str());
  } else if (option.flag == "--trans") {
    words = {"NN", "NT", "TN", "TT"};
  } else if (option.flag == "--kinds") {
    words.assign(kFindingKinds.begin(), kFindingKinds.end());
  }
  return choices;
}

Choices operands_of(const Command& command) {
  const std::string_view operand = command.operand;
  if (operand == "SHELL") return {{"bash", "zsh", "fish"}};
  if (operand == "[NAME]") return choices_of(option_of_run("--target"));
  Choices choices{.files = !operand.empty()};
  if (operand == "[LAUNCH]" || operand == "FILE") {
    for (const auto& [name, file] : bundled_kernels()) choices.words.push_back(name);
  }
  return choices;
}

/// In single quotes, with a backslash before each of `special`. A quote inside becomes `quote`.
std::string in_quotes(std::string_view text, std::string_view quote, std::string_view special = "") {
  std::string result = "'";
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) result += '\\';
    result += letter == '\'' ? quote : std::string_view(&letter, 1);
  }
  return result + "'";
}

std::string bash_script() {
  const auto offer = [](const Choices& choices) {
    return fmt::format("words='{}'{}", choices.text(), choices.files ? " files=-f" : "");
  };
  std::string names;
  std::string cases;
  for (const auto& [name, command] : commands()) {
    names += name + " ";
    Choices flags;
    for (const OptionText& option : describe_options(command)) {
      flags.words.push_back(option.flag);
      if (!option.value.empty())
        cases += fmt::format("    '{} {}') {} ;;\n", name, option.flag, offer(choices_of(option)));
    }
    cases += fmt::format("    '{} '*) if [[ $word == -* ]]; then {}; else {}; fi ;;\n", name, offer(flags),
                         offer(operands_of(command)));
  }
  return fmt::format(R"sh(# bash completion for gfxsim
_gfxsim() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} words='' files=''
  # bash splits --target=gfx942 into three words.
  if [[ $word == = ]]; then word=''; elif [[ $before == = ]]; then before=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  if ((COMP_CWORD == 1)); then
    words='{}--help --version'
  else
    case "${{COMP_WORDS[1]}} $before" in
{}    esac
  fi
  [[ $files ]] && compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen $files -W "$words" -- "$word")
}}
complete -F _gfxsim gfxsim
)sh",
                     names, cases);
}

std::string zsh_script() {
  const auto quote = [](const std::string& text) { return in_quotes(text, "'\\''"); };
  const auto action = [](const Choices& choices) -> std::string {
    if (choices.words.empty()) return choices.files ? "_files" : " ";
    return choices.files ? "{compadd " + choices.text() + "; _files}" : "(" + choices.text() + ")";
  };
  std::string names;
  std::string cases;
  for (const auto& [name, command] : commands()) {
    names += "\n    " + quote(name + ":" + command.summary);
    cases += fmt::format("  {}) _arguments -S", name);
    for (const OptionText& option : describe_options(command)) {
      const bool has_value = !option.value.empty();
      // Adjacent quoted parts are one word.
      cases += " \\\n    " +
               quote("*" + option.flag + (has_value && option.flag.starts_with("--") ? "=[" : "[")) +
               in_quotes(option.description, "'\\''", "[]:\\") +
               quote(has_value ? "]:value:" + action(choices_of(option)) : "]");
    }
    cases += " \\\n    " + quote("*:operand:" + action(operands_of(command))) + " ;;\n";
  }
  return fmt::format(R"sh(#compdef gfxsim
_gfxsim() {{
  local -a names=({}
    '--help:list the commands' '--version:say which build this is')
  if ((CURRENT == 2)); then
    _describe command names
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $funcstack[1] == _gfxsim ]]; then _gfxsim "$@"; else compdef _gfxsim gfxsim; fi
)sh",
                     names, cases);
}

std::string fish_script() {
  const auto quote = [](const std::string& text) { return in_quotes(text, "\\'", "\\"); };
  const auto offer = [&](const Choices& choices) {
    return (choices.files ? " -F" : " -f") + (choices.words.empty() ? "" : " -a " + quote(choices.text()));
  };
  const std::string first = "complete -c gfxsim -n __fish_use_subcommand -f";
  std::string script = "# fish completion for gfxsim\n" + first + " -l help\n" + first + " -l version\n";
  for (const auto& [name, command] : commands()) {
    const std::string within = fmt::format("complete -c gfxsim -n '__fish_seen_subcommand_from {}'", name);
    script += fmt::format("{} -a {} -d {}\n{}{}\n", first, name, quote(command.summary), within,
                          offer(operands_of(command)));
    for (const OptionText& option : describe_options(command)) {
      const bool is_long = option.flag.starts_with("--");
      script += fmt::format(
          "{} {} {}{} -d {}\n", within, is_long ? "-l" : "-s", option.flag.substr(is_long ? 2 : 1),
          option.value.empty() ? "" : " -r" + offer(choices_of(option)), quote(option.description));
    }
  }
  return script;
}

void completion_command(const po::variables_map& options, Report& report) {
  const std::string shell = lower_case(text_of(options, "operand"));
  if (shell != "bash" && shell != "zsh" && shell != "fish")
    throw InputError("the shell must be bash, zsh or fish, as in: gfxsim completion bash");
  report.text = shell == "bash" ? bash_script() : shell == "zsh" ? zsh_script() : fish_script();
  report.details["script"] = report.text;
}

const Registration kCompletion({"completion", "SHELL", "print a completion script for bash, zsh or fish",
                                "gfxsim completion bash > gfxsim.bash",
                                [](po::options_description& /*options*/) {}, completion_command});

}  // namespace
}  // namespace gfxsim::cli
