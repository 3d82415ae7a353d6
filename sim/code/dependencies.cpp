#include "sim/code/dependencies.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <charconv>

#include "sim/support/errors.h"
#include "sim/support/text.h"

namespace gfxsim {
namespace {

constexpr const char* kSpaces = " \t\r\n";
constexpr u64 kMostIncludedBytes = u64{1} << 30;

/// Takes up to `most` digits off the front, and gives the character that they stand for.
char take_character(llvm::StringRef& text, std::size_t most, int base) {
  u32 code = 0;
  const char* end = std::from_chars(text.begin(), text.take_front(most).end(), code, base).ptr;
  text = text.drop_front(end - text.begin());
  return static_cast<char>(code);
}

/// `text` starts after the backslash.
char take_c_escape(llvm::StringRef& text) {
  if (text.consume_front("x")) return take_character(text, 2, 16);
  const char letter = text.front();
  if (letter >= '0' && letter <= '7') return take_character(text, 3, 8);
  text = text.drop_front();
  return letter == 'n' ? '\n' : letter == 't' ? '\t' : letter;
}

class IncludeFinder {
 public:
  explicit IncludeFinder(const std::vector<fs::path>& folders) : folders_(folders) {}

  std::optional<std::set<fs::path>> find(std::string_view text) {
    if (!scan(text)) return std::nullopt;
    while (!unread_.empty()) {
      const fs::path file = unread_.extract(unread_.begin()).value();
      try {
        scan(read_unnoted_file(file, kMostIncludedBytes));
      } catch (const InputError&) {
        continue;  // the assembler says so, if it needs the file
      }
    }
    if (has_built_name_) {
      for (const std::string& name : possible_names_) add(name, false);
    }
    return found_;
  }

 private:
  /// Says whether the text has a directive.
  bool scan(llvm::StringRef text) {
    bool has_directive = false;
    for (std::size_t at = text.find('.'); at != llvm::StringRef::npos; at = text.find('.', at + 1)) {
      llvm::StringRef rest = text.substr(at);
      const bool is_text = rest.consume_front_insensitive(".include");
      if (!is_text && !rest.consume_front_insensitive(".incbin")) continue;
      if (!rest.empty() && (llvm::isAlnum(rest.front()) || mentions("_(", rest.take_front()))) continue;
      has_directive = true;
      rest = rest.ltrim(" \t");
      const llvm::StringRef name = rest.consume_front("\"") ? rest.take_until(is_delimiter) : "";
      has_built_name_ = has_built_name_ || name.empty() || name.contains('\\');
      add(name, is_text);
    }
    if (has_directive || !found_.empty()) collect_names(text);
    return has_directive;
  }

  static bool is_delimiter(char letter) { return letter == '"' || letter == '\n'; }

  /// What a macro may be given as a name: a word with an extension.
  void collect_names(llvm::StringRef text) {
    while (!text.empty()) {
      const auto [word, rest] = llvm::getToken(text, " \t\r\n,\"");
      if (word.substr(1).contains('.')) possible_names_.insert(word.str());
      text = rest;
    }
  }

  void add(llvm::StringRef name, bool is_text) {
    for (const fs::path& folder : folders_) {
      std::error_code error;
      const fs::path file = fs::canonical(folder / name.str(), error);
      if (!error && fs::is_regular_file(file, error) && found_.insert(file).second && is_text)
        unread_.insert(file);
    }
  }

  const std::vector<fs::path>& folders_;
  std::set<fs::path> found_;
  std::set<fs::path> unread_;
  std::set<std::string> possible_names_;
  bool has_built_name_ = false;
};

}  // namespace

std::set<fs::path> prerequisites_in(std::string_view rule) {
  std::set<fs::path> files;
  std::string name;
  for (llvm::StringRef rest = llvm::StringRef(rule).split(':').second; !rest.empty();
       rest = rest.drop_front()) {
    const bool is_escaped = rest.starts_with("\\ ") || rest.starts_with("\\#") || rest.starts_with("$$");
    if (is_escaped || rest.starts_with("\\\n")) rest = rest.drop_front();
    if (is_escaped || (rest.front() != ' ' && rest.front() != '\n')) {
      name += rest.front();
    } else if (!name.empty()) {
      files.insert(std::exchange(name, ""));
    }
  }
  return files;
}

std::string plain_c_strings(std::string_view preprocessed) {
  std::string code;
  for (const llvm::StringRef line : llvm::split(preprocessed, '\n')) {
    if (!line.starts_with("# ")) code.append(line) += '\n';
  }
  std::string plain;
  for (llvm::StringRef rest = code; !rest.empty();) {
    const char letter = rest.front();
    rest = rest.drop_front();
    if (letter == '"' && rest.ltrim(kSpaces).starts_with('"')) {
      rest = rest.ltrim(kSpaces).drop_front();
    } else {
      plain += letter == '\\' ? take_c_escape(rest) : letter;
    }
  }
  return plain;
}

std::string plain_ir_strings(std::string_view module) {
  std::string plain;
  for (llvm::StringRef rest = module; !rest.empty();) {
    const char letter = rest.front();
    rest = rest.drop_front();
    plain += letter != '\\' || rest.consume_front("\\") ? letter : take_character(rest, 2, 16);
  }
  return plain;
}

std::optional<std::set<fs::path>> assembler_includes(std::string_view text,
                                                     const std::vector<fs::path>& folders) {
  return IncludeFinder(folders).find(text);
}

std::string compiler_stamp(const fs::path& clang) {
  std::error_code ignored;
  const fs::path program = fs::canonical(clang, ignored);
  const fs::path folder = program.parent_path();
  std::set<fs::path> files = {program, folder / "ld.lld"};
  for (const fs::path& place : {folder, folder.parent_path() / "lib"}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(place, ignored)) {
      const std::string name = entry.path().filename();
      const bool is_ours = name.starts_with("libLLVM") || name.starts_with("libclang-cpp");
      if ((is_ours && mentions(name, ".so")) || name.ends_with(".cfg")) files.insert(entry);
    }
  }
  std::string stamp;
  for (const fs::path& file : files) {
    stamp += fmt::format("{} {} {}\n", file.string(), fs::file_size(file, ignored),
                         fs::last_write_time(file, ignored).time_since_epoch().count());
  }
  return stamp;
}

}  // namespace gfxsim
