#include "sim/support/yaml_document.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <istream>
#include <map>
#include <utility>

#include "sim/support/errors.h"
#include "sim/support/host_limits.h"
#include "sim/support/text.h"

namespace gfxsim {
namespace {

constexpr u32 kMostYamlNesting = 64;
constexpr const char* kTooDeep = "it is nested deeper than the limit of 64 levels";
constexpr std::size_t kMostKeys = 10'000;
constexpr u64 kMostAliasedBytes = 16 << 20;  // or the file's own limit, if that is more
constexpr std::size_t kMostUnbrokenBytes = 2 << 20;
constexpr i64 kMostUnclosedBrackets = 10'000;

/// It is both the parser's input and its output.
class YamlReader final : std::streambuf, YAML::EventHandler {
 public:
  YamlReader(YamlDocument& document, u64 most_bytes)
      : document_(document),
        text_(read_file(document.file, most_bytes)),
        most_aliased_bytes_(std::max(most_bytes, kMostAliasedBytes)) {}

  void read() try {
    std::istream stream(this);
    // Empty documents may follow, as a closing `---` makes one.
    for (YAML::Parser parser(stream); parser.HandleNextDocument(*this);) is_past_first_document_ = true;
  } catch (const YAML::Exception& error) {
    line_ = error.mark.line;
    fail("this is not valid YAML: " + error.msg + invisible_cause());
  }

 private:
  using Kind = YamlValue::Kind;
  using Tag = const std::string&;

  struct Open {
    YamlValue value;
    YAML::anchor_t anchor;
    std::vector<YamlValue> children;
  };

  /// Stops the parser if it reads far without giving a value. It keeps all that follows an opening bracket
  /// until that is closed, at hundreds of bytes for each token.
  int_type underflow() override {
    const std::span piece =
        std::span(text_).subspan(read_, std::min<std::size_t>(4096, text_.size() - read_));
    if (piece.empty()) return traits_type::eof();
    if (unbroken_bytes_ > kMostUnbrokenBytes)
      fail("a single value, or a list or map in brackets, is longer than the limit of 2 MiB");
    if (unclosed_ > kMostUnclosedBrackets) fail(kTooDeep);
    for (const char letter : piece)
      unclosed_ += i64{letter == '[' || letter == '{'} - i64{letter == ']' || letter == '}'};
    setg(piece.data(), piece.data(), piece.data() + piece.size());
    read_ += piece.size();
    unbroken_bytes_ += piece.size();
    return traits_type::to_int_type(piece.front());
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // The parser makes empty documents without end of a token that cannot start one.
    if (std::exchange(document_start_, mark.pos) == mark.pos)
      throw YAML::ParserException(mark, "this cannot start a value");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { finish(start(mark, {}), anchor); }
  void OnScalar(const YAML::Mark& mark, Tag, YAML::anchor_t anchor, const std::string& text) override {
    const YamlValue scalar = start(mark, {.kind = Kind::scalar, .bytes = low_word(text.size() + 2)});
    refuse_split_number(mark, text);
    finish(document_.filled(scalar, text), anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, Tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open_.push_back({start(mark, {.kind = Kind::list, .height = 1}), anchor});
  }
  void OnMapStart(const YAML::Mark& mark, Tag, YAML::anchor_t anchor, YAML::EmitterStyle::value) override {
    open_.push_back({start(mark, {.kind = Kind::map, .height = 1}), anchor});
  }
  void OnSequenceEnd() override {
    const Open closed = std::move(open_.back());
    open_.pop_back();
    finish(document_.filled(closed.value, closed.children), closed.anchor);
  }

  /// `<<` with a map, or a list of maps, stands for those of their entries that are not given otherwise.
  void OnMapEnd() override {
    Open& map = open_.back();
    const std::vector<YamlValue> written = std::exchange(map.children, {});
    llvm::StringSet<> given;
    for (std::size_t key = 0; key < written.size(); key += 2) {
      const bool is_new = given.insert(written[key].text()).second || written[key].text() == "<<";
      map.value.has_bad_key |= !is_new || written[key].kind != Kind::scalar;
    }
    for (std::size_t key = 0; key < written.size(); key += 2) {
      const YamlValue& value = written[key + 1];
      if (written[key].text() != "<<") {
        map.children.insert(map.children.end(), {written[key], value});
        continue;
      }
      for (const YamlValue& merged : value.kind == Kind::list ? value.children() : std::span(&value, 1)) {
        if (merged.kind != Kind::map) fail("`<<` takes a map, or a list of maps");
        map.value.has_bad_key |= merged.has_bad_key;
        for (auto more = merged.children(); !more.empty(); more = more.subspan(2)) {
          if (given.insert(more[0].text()).second)
            map.children.insert(map.children.end(), {more[0], more[1]});
        }
      }
    }
    if (map.children.size() > 2 * kMostKeys)
      fail(fmt::format("a map has more than the limit of {} keys", kMostKeys));
    OnSequenceEnd();
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    start(mark, found == anchors_.end() ? YamlValue() : found->second);
    if (found == anchors_.end()) fail("an alias stands inside the value that it names");
    aliased_bytes_ += found->second.bytes;
    if (aliased_bytes_ > most_aliased_bytes_)
      fail(fmt::format("its aliases stand for more than the limit of {} MiB", most_aliased_bytes_ >> 20));
    finish(found->second, YAML::NullAnchor);
  }

  YamlValue start(const YAML::Mark& mark, YamlValue value) {
    value.line = line_ = std::max(mark.line, 0);
    unbroken_bytes_ = unclosed_ = 0;
    if (open_.size() + value.height > kMostYamlNesting) fail(kTooDeep);
    if (is_past_first_document_ && value.kind != Kind::null) {
      fail(
          "a second YAML document starts here, after `---` or the end of the first one's brackets or indent; "
          "give each document a file of its own");
    }
    return value;
  }

  void finish(const YamlValue& value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = value;
    if (open_.empty() && !is_past_first_document_) document_.root = value;
    if (open_.empty()) return;
    Open& parent = open_.back();
    parent.children.push_back(value);
    parent.value.height = std::max<u8>(parent.value.height, value.height + 1);
    parent.value.bytes += value.bytes;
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

  /// What an editor does not show.
  const char* invisible_cause() const {
    if (mentions(text_, "\xc2\xa0")) return "; it has a no-break space, which is not a space to YAML";
    if (mentions(text_, "\n\t")) return "; a line starts with a tab, and YAML indents with spaces";
    return mentions(text_, "\r") && !mentions(text_, "\n") ? "; its lines end in CR, and need LF or CRLF"
                                                           : "";
  }

  [[noreturn]] void fail(const std::string& why) const {
    throw InputError("{}:{}: {}", document_.file.string(), line_ + 1, why);
  }

  YamlDocument& document_;
  std::string text_;
  u64 most_aliased_bytes_;
  u64 aliased_bytes_ = 0;
  std::size_t read_ = 0;
  std::size_t unbroken_bytes_ = 0;  // this and `unclosed_` count from the last value
  i64 unclosed_ = 0;
  u32 line_ = 0;
  int document_start_ = -1;
  bool is_past_first_document_ = false;
  std::string group_;  // the last scalar, if it is of one to three digits
  i64 group_end_ = 0;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlValue> anchors_;  // those whose values are whole
};

}  // namespace

void YamlDocument::read(u64 most_bytes) try {
  has_lines = true;
  YamlReader(*this, most_bytes).read();
} catch (const std::bad_alloc&) {
  throw InputError(file.string() + ": " + lack_of_memory("its values"));
}

}  // namespace gfxsim
