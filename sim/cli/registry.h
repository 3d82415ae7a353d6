// The commands that have registered themselves, for what runs them and what describes them.
#pragma once

#include "sim/cli/command.h"

namespace gfxsim::cli {

/// By name.
const std::map<std::string, Command>& commands();

/// Its own, and those that every command has.
po::options_description options_of(const Command& command);
/// Throws `InputError`.
po::variables_map parse_options(const Command& command, const std::vector<std::string>& arguments);

struct OptionText {
  std::string flag;   // "--target" or "-m"
  std::string value;  // what help calls its value; empty if it takes none
  std::string description;
};

std::vector<OptionText> describe_options(const Command& command);

}  // namespace gfxsim::cli
