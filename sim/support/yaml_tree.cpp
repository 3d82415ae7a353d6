#include "sim/support/yaml_tree.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <istream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "sim/support/errors.h"
#include "sim/support/host_limits.h"
#include "sim/support/text.h"

namespace gfxsim {
namespace {

constexpr u32 kMostYamlNesting = 64;
constexpr std::size_t kMostKeys = 10'000;
constexpr u64 kMostAliasedBytes = 16 << 20;  // or the file's own limit, if that is more
constexpr std::size_t kMostUnbrokenBytes = 2 << 20;
constexpr std::size_t kMostUnclosedBrackets = 10'000;

/// Hands the text to the parser, and stops it if it reads far without giving a value. It keeps all that
/// follows an opening bracket until that is closed, at hundreds of bytes for each token.
class Feed final : public std::streambuf {
 public:
  Feed(std::string text, const fs::path& file) : text_(std::move(text)), file_(file) {}

  void note_value(u32 line) {
    line_ = line;
    read_at_value_ = read_;
    unclosed_ = 0;
  }

 private:
  int_type underflow() override {
    constexpr std::size_t kPiece = 4096;
    if (read_ == text_.size()) return traits_type::eof();
    if (read_ - read_at_value_ > kMostUnbrokenBytes)
      refuse("a single value, or a list or map in brackets, is longer than the limit of 2 MiB");
    if (std::cmp_greater(unclosed_, kMostUnclosedBrackets))
      refuse(fmt::format("it is nested deeper than the limit of {} levels", kMostYamlNesting));
    const std::span<char> piece = std::span(text_).subspan(read_, std::min(kPiece, text_.size() - read_));
    for (const char letter : piece)
      unclosed_ += i64{letter == '[' || letter == '{'} - i64{letter == ']' || letter == '}'};
    setg(piece.data(), piece.data(), piece.data() + piece.size());
    read_ += piece.size();
    return traits_type::to_int_type(piece.front());
  }

  [[noreturn]] void refuse(const std::string& why) const {
    throw InputError(fmt::format("{}:{}: {}", file_.string(), line_ + 1, why));
  }

  std::string text_;
  const fs::path& file_;
  std::size_t read_ = 0;
  std::size_t read_at_value_ = 0;
  i64 unclosed_ = 0;
  u32 line_ = 0;
};

/// What an editor does not show.
std::string_view hidden_cause(std::string_view text) {
  if (mentions(text, "\xc2\xa0")) return "; it has a no-break space, which is not a space to YAML";
  if (mentions(text, "\n\t")) return "; a line starts with a tab, and YAML indents with spaces";
  return mentions(text, "\r") && !mentions(text, "\n") ? "; its lines end in CR, and need LF or CRLF" : "";
}

}  // namespace

class YamlTree::Builder final : public YAML::EventHandler {
 public:
  Builder(YamlTree& tree, u64 most_bytes)
      : tree_(tree),
        feed_(read_file(tree.file_, most_bytes), tree.file_),
        most_aliased_bytes_(std::max(most_bytes, kMostAliasedBytes)) {}

  void build() {
    std::istream stream(&feed_);
    YAML::Parser parser(stream);
    if (!parser.HandleNextDocument(*this)) tree_.values_.emplace_back();
    // Empty documents may follow, as a closing `---` makes one.
    const u32 root = tree_.root_;
    is_past_first_document_ = true;
    while (parser.HandleNextDocument(*this)) tree_.values_.pop_back();
    tree_.root_ = root;
  }

 private:
  using Kind = YamlValue::Kind;

  /// A value, with its measures as if its aliases were written out.
  struct Measured {
    u32 index = 0;
    u32 height = 0;
    u64 bytes = 0;
  };

  struct Open {
    Measured measured;
    YAML::anchor_t anchor;
    std::vector<u32> children;
  };

  void OnDocumentStart(const YAML::Mark& mark) override {
    // The parser makes empty documents without end of a token that cannot start one.
    if (std::exchange(document_start_, mark.pos) == mark.pos)
      throw YAML::ParserException(mark, "this cannot start a value");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish(add(mark, Kind::null), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    Measured scalar = add(mark, Kind::scalar);
    refuse_split_number(mark, text);
    scalar.bytes += text.size();
    tree_.values_.back().first = low_word(tree_.text_.size());
    tree_.values_.back().size = low_word(text.size());
    tree_.text_ += text;
    finish(scalar, anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({add(mark, Kind::list), anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({add(mark, Kind::map), anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override {
    apply_merge_keys(open_.back().children);
    tree_.values_[open_.back().measured.index].has_bad_key = has_bad_key(open_.back().children);
    close();
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    reach(mark, found == anchors_.end() ? 0 : found->second.height);
    if (found == anchors_.end()) fail("an alias stands inside the value that it names");
    aliased_bytes_ += found->second.bytes;
    if (aliased_bytes_ > most_aliased_bytes_)
      fail(fmt::format("its aliases stand for more than the limit of {} MiB", most_aliased_bytes_ >> 20));
    finish(found->second, YAML::NullAnchor);
  }

  [[noreturn]] void fail(const std::string& why) const {
    throw InputError(fmt::format("{}:{}: {}", tree_.file_.string(), line_ + 1, why));
  }

  /// In brackets, YAML takes 1,024 for 1 and 24.
  void refuse_split_number(const YAML::Mark& mark, const std::string& text) {
    const bool is_group = !text.empty() && text.size() <= 3 && std::ranges::all_of(text, llvm::isDigit);
    if (is_group && text.size() == 3 && text[0] == '0' && !group_.empty() && mark.pos == group_end_ + 1)
      fail(fmt::format("{0},{1} is two numbers to YAML; write {0}{1}, or put a space after the comma", group_,
                       text));
    group_ = is_group ? text : "";
    group_end_ = mark.pos + std::ssize(text);
  }

  void reach(const YAML::Mark& mark, u32 height) {
    line_ = std::max(mark.line, 0);
    feed_.note_value(line_);
    if (open_.size() + height > kMostYamlNesting)
      fail(fmt::format("it is nested deeper than the limit of {} levels", kMostYamlNesting));
  }

  Measured add(const YAML::Mark& mark, Kind kind) {
    const u32 height = kind == Kind::list || kind == Kind::map ? 1 : 0;
    reach(mark, height);
    if (is_past_first_document_ && kind != Kind::null) {
      fail(
          "a second YAML document starts here, after `---` or the end of the first one's brackets or indent; "
          "give each document a file of its own");
    }
    tree_.values_.push_back({.kind = kind, .line = line_});
    return {low_word(tree_.values_.size() - 1), height, 2};
  }

  void finish(Measured value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = value;
    if (open_.empty()) {
      tree_.root_ = value.index;
      return;
    }
    Open& parent = open_.back();
    parent.children.push_back(value.index);
    parent.measured.height = std::max(parent.measured.height, value.height + 1);
    parent.measured.bytes += value.bytes;
    if (tree_[parent.measured.index].kind == Kind::map) check_key_count(parent.children);
  }

  void check_key_count(const std::vector<u32>& entries) const {
    if (entries.size() > 2 * kMostKeys)
      fail(fmt::format("a map has more than the limit of {} keys", kMostKeys));
  }

  void close() {
    const Open closed = std::move(open_.back());
    open_.pop_back();
    YamlValue& value = tree_.values_[closed.measured.index];
    value.first = low_word(tree_.children_.size());
    value.size = low_word(closed.children.size());
    tree_.children_.insert(tree_.children_.end(), closed.children.begin(), closed.children.end());
    finish(closed.measured, closed.anchor);
  }

  std::string_view key_text(u32 key) const {
    return tree_[key].kind == Kind::scalar ? tree_.text(tree_[key]) : "";
  }

  bool has_bad_key(const std::vector<u32>& entries) const {
    std::vector<std::string_view> keys;
    for (std::size_t place = 0; place < entries.size(); place += 2) {
      if (tree_[entries[place]].kind != Kind::scalar) return true;
      keys.push_back(key_text(entries[place]));
    }
    std::ranges::sort(keys);
    return std::ranges::adjacent_find(keys) != keys.end();
  }

  /// `<<` with a map, or a list of maps, stands for those of their entries that are not given otherwise.
  void apply_merge_keys(std::vector<u32>& entries) const {
    if (std::ranges::none_of(entries, [&](u32 each) { return key_text(each) == "<<"; })) return;
    std::set<std::string_view> given;
    for (std::size_t place = 0; place < entries.size(); place += 2) given.insert(key_text(entries[place]));
    const std::vector<u32> written = std::exchange(entries, {});
    for (std::size_t place = 0; place < written.size(); place += 2) {
      if (key_text(written[place]) != "<<") {
        entries.insert(entries.end(), {written[place], written[place + 1]});
        continue;
      }
      const YamlValue& merged = tree_[written[place + 1]];
      for (const u32 map :
           merged.kind == Kind::list ? tree_.children(merged) : std::span(&written[place + 1], 1)) {
        if (tree_[map].kind != Kind::map) fail("`<<` takes a map, or a list of maps");
        const std::span<const u32> more = tree_.children(tree_[map]);
        for (std::size_t key = 0; key < more.size(); key += 2) {
          if (given.insert(key_text(more[key])).second)
            entries.insert(entries.end(), {more[key], more[key + 1]});
        }
      }
    }
    check_key_count(entries);
  }

  YamlTree& tree_;
  Feed feed_;
  u64 most_aliased_bytes_;
  u64 aliased_bytes_ = 0;
  u32 line_ = 0;
  int document_start_ = -1;
  bool is_past_first_document_ = false;
  std::string group_;  // the last scalar, if it is of one to three digits
  i64 group_end_ = 0;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Measured> anchors_;  // those whose values are whole
};

YamlTree::YamlTree(fs::path file, u64 most_bytes) : file_(std::move(file)) {
  try {
    Builder(*this, most_bytes).build();
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format("{}:{}: this is not valid YAML: {}{}", file_.string(), error.mark.line + 1,
                                 error.msg, hidden_cause(read_file(file_, most_bytes))));
  } catch (const std::bad_alloc&) {
    throw InputError(file_.string() + ": " + lack_of_memory("its values"));
  }
}

YamlTree::YamlTree(fs::path file, const nlohmann::ordered_json& description)
    : file_(std::move(file)), has_lines_(false) {
  root_ = add(description);
}

u32 YamlTree::add(const nlohmann::ordered_json& description) {
  if (description.is_structured()) {
    std::vector<u32> children;
    for (auto child = description.begin(); child != description.end(); ++child) {
      if (description.is_object()) children.push_back(add(child.key()));
      children.push_back(add(*child));
    }
    values_.push_back({.kind = description.is_object() ? YamlValue::Kind::map : YamlValue::Kind::list,
                       .first = low_word(children_.size()),
                       .size = low_word(children.size())});
    children_.insert(children_.end(), children.begin(), children.end());
  } else {
    const std::string text = description.is_string() ? description.get<std::string>() : description.dump();
    values_.push_back(
        {.kind = YamlValue::Kind::scalar, .first = low_word(text_.size()), .size = low_word(text.size())});
    text_ += text;
  }
  return low_word(values_.size() - 1);
}

}  // namespace gfxsim
