#include "sim/sweep/journal.h"

#include <nlohmann/json.hpp>
#include <sstream>

#include "sim/errors.h"
#include "sim/sweep/results_json.h"

namespace gfxsim::sweep {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kFirstLine = R"({"journal":"gfxsim sweep","schema":1})";

}  // namespace

Journal::Journal(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;  // opening reports it
  const std::string text = fs::exists(path_, ignored) ? read_file(path_) : "";
  if (!text.empty() && !text.starts_with(kFirstLine))
    throw InputError(path_.string() + ": it is not the journal of a sweep, and is left as it is");
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    try {
      const Json entry = Json::parse(line);
      if (entry.contains("key")) earlier_[entry.at("key")] = read_result(entry.at("case"));
    } catch (const std::exception&) {
      continue;  // a line that a kill cut short: its case runs again
    }
  }
  fs::create_directories(path_.parent_path(), ignored);
  file_.open(path_, std::ios::app);
  if (!text.ends_with('\n')) append(text.empty() ? std::string(kFirstLine) : "");
  if (!file_)
    throw InputError(path_.string() + ": cannot write it: " + std::generic_category().message(errno));
}

const Result* Journal::find(const std::string& key) const {
  const auto found = earlier_.find(key);
  return found == earlier_.end() ? nullptr : &found->second;
}

void Journal::add(const std::string& key, const Result& result) {
  append(Json{{"key", key}, {"case", as_json(result)}}.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void Journal::append(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  file_ << line + '\n' << std::flush;
}

void Journal::remove() {
  std::error_code ignored;
  fs::remove(path_, ignored);
}

}  // namespace gfxsim::sweep
