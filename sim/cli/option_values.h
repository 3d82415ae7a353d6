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

/// "-m" for "m", as the options are stored.
std::string option_for(std::string_view key);
/// Throws `std::invalid_argument`, which names the form.
std::pair<std::string, std::string> split_at(char mark, const std::string& word,
                                             const char* form = "NAME=VALUE");

}  // namespace gfxsim::cli
