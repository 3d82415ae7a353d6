#include "sim/cli/option_values.h"

#include <fmt/format.h>

#include "sim/support/errors.h"

namespace gfxsim::cli {

std::vector<std::string> texts_of(const po::variables_map& options, const std::string& name) {
  if (!options.contains(name)) return {};
  const auto* single = boost::any_cast<std::string>(&options[name].value());
  return single != nullptr ? std::vector{*single} : options[name].as<std::vector<std::string>>();
}

std::string text_of(const po::variables_map& options, const std::string& name, const std::string& otherwise) {
  return options.contains(name) ? options[name].as<std::string>() : otherwise;
}

void read_option(const po::variables_map& options, const std::string& name,
                 const std::function<void(const std::string&)>& take) {
  for (const std::string& word : texts_of(options, name))
    at_input(fmt::format("{}{} {}", name.starts_with('-') ? "" : "--", name, word), [&] { take(word); });
}

std::string option_for(std::string_view key) { return fmt::format("{}{}", key.size() == 1 ? "-" : "", key); }

std::pair<std::string, std::string> split_at(char mark, const std::string& word, const char* form) {
  const auto place = word.find(mark);
  if (place == std::string::npos || place == 0)
    throw std::invalid_argument(fmt::format("it must have the form {}", form));
  return {word.substr(0, place), word.substr(place + 1)};
}

}  // namespace gfxsim::cli
