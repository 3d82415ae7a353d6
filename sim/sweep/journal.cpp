#include "sim/sweep/journal.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>
#include <sys/file.h>
#include <unistd.h>

#include "sim/support/errors.h"
#include "sim/support/file_set.h"
#include "sim/support/json.h"
#include "sim/support/spelling.h"
#include "sim/sweep/results_json.h"

namespace gfxsim::sweep {
namespace {

constexpr std::string_view kFirstLine = R"({"journal":"gfxsim sweep","schema":1})";

std::string checksum_of(const Json& entry) {
  return fmt::format("{:016x}", llvm::xxh3_64bits(json_text(entry.at("key")) + json_text(entry.at("case"))));
}

}  // namespace

Journal::Journal(fs::path path) : path_(std::move(path)) {
  try {
    const std::string text = fs::exists(path_) ? read_unnoted_file(path_, kMostResultBytes) : "";
    // A kill may have cut even the first line short.
    const bool is_new = kFirstLine.starts_with(text);
    if (!is_new) read(without_byte_order_mark(text));
    fs::create_directories(fs::absolute(path_).parent_path());
    file_.emplace(open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
    flock(file_->number(), LOCK_SH | LOCK_NB);
    if (!text.ends_with('\n')) append(std::string(is_new ? kFirstLine.substr(text.size()) : ""));
  } catch (const std::system_error& error) {
    failure_ = cannot_write(path_, error);
  } catch (const std::invalid_argument& error) {
    failure_ = fmt::format("{}: {}; it is left as it is", path_.string(), error.what());
  }
  if (!failure_.empty()) throw InputError(failure_);
}

void Journal::read(std::string_view text) {
  const Json first =
      Json::parse(text.substr(0, std::min(text.find('\n'), 4 * kFirstLine.size())), nullptr, false);
  if (!first.is_object() || first.value("journal", Json()) != "gfxsim sweep")
    throw std::invalid_argument("it is not the journal of a sweep");
  require_format_version("schema", json_text(first.value("schema", Json(1))));
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    try {
      const Json entry = parse_json(line);
      // The first release wrote no checksums.
      if (entry.size() == 2 || entry.at("checksum") == checksum_of(entry))
        earlier_[entry.at("key")] = read_result(entry.at("case"));
    } catch (const std::exception&) {
      continue;  // a line that is damaged, or that a kill cut short: its case runs again
    }
  }
}

const Result* Journal::find(const std::string& key) const {
  const auto found = earlier_.find(key);
  return found == earlier_.end() ? nullptr : &found->second;
}

void Journal::add(const std::string& key, const Result& result) {
  Json entry = {{"key", key}, {"case", as_json(result)}};
  entry["checksum"] = checksum_of(entry);
  append(json_text(entry));
}

std::string Journal::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

void Journal::append(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  const off_t size = lseek(file_->number(), 0, SEEK_END);
  try {
    write_all(*file_, line + '\n');
  } catch (const std::system_error& error) {
    failure_ = cannot_write(path_, error);
    [[maybe_unused]] const int cut = ftruncate(file_->number(), size);
  }
}

void Journal::clear() {
  earlier_.clear();
  if (ftruncate(file_->number(), 0) == 0) append(std::string(kFirstLine));
}

void Journal::remove() {
  const bool is_shared = flock(file_->number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (!is_shared) unlink(path_.c_str());
}

}  // namespace gfxsim::sweep
