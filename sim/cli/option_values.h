// Reading what the user gave for an option that takes text.
#pragma once

#include "sim/cli/command.h"

namespace gfxsim::cli {

/// Every word given for an option made by `text` or `texts`.
std::vector<std::string> texts_of(const po::variables_map& options, const std::string& name);
std::string text_of(const po::variables_map& options, const std::string& name,
                    const std::string& otherwise = "");

/// Gives each word to `take`. Its `std::invalid_argument` becomes an `InputError` that names the option and
/// the word.
void read_option(const po::variables_map& options, const std::string& name,
                 const std::function<void(const std::string&)>& take);

}  // namespace gfxsim::cli
