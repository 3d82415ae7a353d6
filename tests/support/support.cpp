#include "tests/support/support.h"

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <sstream>

#include "sim/cli/cli.h"
#include "sim/support/files.h"

namespace gfxsim::test {

std::string Outcome::at(const std::string& pointer) const {
  const auto json = nlohmann::json::parse(output);
  const nlohmann::json::json_pointer place(pointer);
  return json.contains(place) ? json.at(place).dump() : "";
}

Outcome gfxsim(std::vector<std::string> arguments, const std::string& words) {
  std::istringstream split(words + " --json");
  for (std::string word; split >> word;) arguments.push_back(word);
  std::ostringstream output;
  const int exit_code = cli::run_program(arguments, output, output);
  return {exit_code, output.str(), nlohmann::json::parse(output.str()).at("message")};
}

void expect(const Outcome& outcome, int exit_code, const std::vector<std::string>& phrases) {
  INFO(outcome.message);
  CHECK(outcome.exit_code == exit_code);
  for (const std::string& phrase : phrases)
    CHECK_MESSAGE(outcome.says(phrase), "the message lacks: " << phrase);
}

fs::path source_folder() { return GFXSIM_SOURCE_DIR; }

std::optional<fs::path> shared_data(const std::string& name) {
  const fs::path folder = source_folder().parent_path() / "shared/data" / name;
  return fs::exists(folder) ? std::optional(folder) : std::nullopt;
}

Folder::Folder() {
  std::string pattern = (fs::temp_directory_path() / "gfxsim-test-XXXXXX").string();
  REQUIRE(mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string Folder::write(const std::string& name, const std::string& contents) const {
  write_file(path_ / name, contents);
  return *this / name;
}

}  // namespace gfxsim::test
