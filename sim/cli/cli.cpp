#include "sim/cli/cli.h"
#include "isa_models/errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/positional_options.hpp>
#include <iostream>
#include <sstream>

#include "sim/check/suppression.h"
#include "sim/cli/execute.h"
#include "sim/cli/implied_device.h"
#include "sim/cli/option_values.h"
#include "sim/cli/registry.h"
#include "sim/report/delivery.h"
#include "sim/support/errors.h"
#include "sim/support/file_use.h"
#include "sim/support/host_limits.h"
#include "sim/support/installation.h"
#include "sim/support/node.h"

namespace gfxsim::cli {
namespace {

std::map<std::string, Command>& registered() {
  static std::map<std::string, Command> by_name;
  return by_name;
}

std::string usage() {
  std::string text = "gfxsim runs AMD GPU kernels on a CPU, and checks their results.\n\n";
  for (const auto& [name, command] : commands())
    text += fmt::format("  gfxsim {:<18} {}\n", name + " " + command.operand, command.summary);
  return text +
         "\nLAUNCH is a launch file, which is a YAML file that says how to call your kernel. It may also be\n"
         "the name of a bundled kernel, or a code object of Tensile or AITER.\n"
         "\n`gfxsim COMMAND --help` lists a command's options, and `gfxsim --version` describes this build.\n"
         "\nThe exit code is 0 for a pass, 1 if the kernel is at fault, 2 if the input is wrong, 3 if an\n"
         "instruction is not modelled, and 77 if the target lacks a feature that the kernel needs.\n"
         "\nExample:\n  " +
         commands().at("run").example + "\n";
}

void report_version(Report& report) {
  const Installation& here = installation();
  report.text = fmt::format("gfxsim {}\ncode  {}, built for {}\ndata  {}\nclang {}\n", GFXSIM_VERSION,
                            here.code_file.string(), here.cpu == "native" ? "the builder's CPU" : here.cpu,
                            here.data_folder.string(), here.clang.string());
  report.details = {{"version", GFXSIM_VERSION},         {"code", here.code_file.string()},
                    {"library", here.library.string()},  {"cpu", here.cpu},
                    {"data", here.data_folder.string()}, {"clang", here.clang.string()}};
  if (const auto cache = cache_folder()) report.details["cache"] = cache->string();
}

/// Options are taken in any letter case, and `--m` as `-m`. What follows `--` is not ours.
std::vector<std::string> respelled(std::vector<std::string> arguments) {
  for (std::string& word : arguments) {
    if (word == "--") break;
    if (word.size() == 2 && word.starts_with('-')) word = lower_case(word);
    if (!word.starts_with("--")) continue;
    const std::string name = lower_case(word.substr(0, word.find('=')));
    const std::string rest = word.substr(name.size());
    word = name.size() == 3 ? name.substr(1) + rest.substr(rest.empty() ? 0 : 1) : name + rest;
  }
  return arguments;
}

std::string unknown_option(const std::string& word, const Command& command) {
  const std::string flag = word.substr(0, word.find('='));
  std::vector<std::string> flags;
  for (const OptionText& option : describe_options(command)) flags.push_back(option.flag);
  return fmt::format("gfxsim {} has no option '{}'{}", command.name, flag, suggest(flag, flags));
}

void note_outputs(const po::options_description& listed, const po::variables_map& options) {
  for (const auto& option : listed.options()) {
    if (dynamic_cast<const OutputFile*>(option->semantic().get()) == nullptr) continue;
    read_option(options, option->long_name(), [&](const std::string& file) {
      if (std::error_code ignored; fs::is_directory(file, ignored))
        throw std::invalid_argument("it is a folder");
      note_output("--" + option->long_name(), file);
    });
  }
}

/// So that commands need only know `--suppress`.
void read_suppression_files(po::variables_map& options) {
  if (!options.contains("suppressions")) return;
  std::vector<std::string> all = texts_of(options, "suppress");
  for (const std::string& file : texts_of(options, "suppressions"))
    std::ranges::move(read_suppressions(file), std::back_inserter(all));
  options.insert_or_assign("suppress", po::variable_value(all, false));
}

po::variables_map parse(const Command& command, const std::vector<std::string>& arguments) {
  const po::options_description listed = options_of(command);
  po::options_description all;
  all.add(listed).add_options()("operand", po::value<std::string>());
  po::positional_options_description positional;
  if (command.takes_words) {
    all.add_options()("words", po::value<std::vector<std::string>>());
    positional.add("words", -1);
  } else if (*command.operand != '\0') {
    positional.add("operand", 1);
  }

  po::variables_map options;
  try {
    // An abbreviation that works today could become ambiguous tomorrow.
    const int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    po::store(po::command_line_parser(arguments).options(all).positional(positional).style(style).run(),
              options);
  } catch (const po::unknown_option& error) {
    throw InputError(unknown_option(error.get_option_name(), command));
  } catch (const po::error& error) {
    throw InputError(fmt::format("{}; see gfxsim {} --help", error.what(), command.name));
  }
  if (options.contains("help")) return options;
  note_outputs(listed, options);
  imply_device(listed, options);
  read_suppression_files(options);
  return options;
}

void run_command(const Command& command, const std::vector<std::string>& arguments, Report& report) {
  const FileGuard guard;
  const po::variables_map options = parse(command, arguments);
  if (options.contains("help")) {
    std::ostringstream help;
    help << fmt::format("gfxsim {} {}: {}\n\n", command.name, command.operand, command.summary)
         << options_of(command) << "\nExample:\n  " << command.example << '\n';
    report.text = help.str();
    return;
  }
  command.run(options, report);
  guard.repeat_refusal();
}

void dispatch(const std::vector<std::string>& arguments, Report& report) {
  if (arguments.empty()) throw InputError("a command is missing\n\n" + usage());
  const std::string name = lower_case(arguments.front());
  if (name == "--version") return report_version(report);
  if (name == "--help" || name == "-h" || name == "help") {
    if (arguments.size() > 1 && !arguments[1].starts_with('-'))
      return dispatch({arguments[1], "--help"}, report);
    report.text = usage();
    return;
  }
  std::vector<std::string> names;
  for (const auto& [known, command] : commands()) {
    if (known == name) return run_command(command, {arguments.begin() + 1, arguments.end()}, report);
    names.push_back(known);
  }
  throw InputError(fmt::format("the command '{}' is unknown{}", name, suggest(name, names)));
}

bool wants_json(const std::vector<std::string>& arguments) {
  const std::vector<std::string> words = respelled(arguments);
  return std::ranges::find(words, "--json") < std::ranges::find(words, "--");
}

}  // namespace

Registration::Registration(const Command& command) noexcept { registered().emplace(command.name, command); }

const std::map<std::string, Command>& commands() { return registered(); }

po::options_description options_of(const Command& command) {
  po::options_description options("Options", 110, 80);
  command.add_options(options);
  options.add_options()("json", "print one JSON object and nothing else")("help,h", "print this help");
  return options;
}

po::variables_map parse_options(const Command& command, const std::vector<std::string>& arguments) {
  return parse(command, respelled(arguments));
}

std::vector<OptionText> describe_options(const Command& command) {
  const po::options_description options = options_of(command);
  std::vector<OptionText> texts;
  for (const auto& option : options.options()) {
    texts.push_back({option->long_name().empty() ? option->key("") : "--" + option->long_name(),
                     option->format_parameter(), option->description()});
  }
  return texts;
}

Report execute_command(const std::vector<std::string>& arguments) {
  return report_of([&](Report& report) { dispatch(respelled(arguments), report); });
}

int run_program(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& errors) {
  return deliver(execute_command(arguments), wants_json(arguments), out, errors);
}

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  handle_signals();
  report_fatal_lack_of_memory(wants_json(arguments));
  return run_program(arguments, std::cout, std::cerr);
}

}  // namespace gfxsim::cli
