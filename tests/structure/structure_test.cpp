// Holds the source to what docs/architecture.md and docs/extending.md say of it.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <functional>
#include <map>

#include "sim/check/rules.h"
#include "sim/support/files.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

using llvm::StringRef;

/// Visits each line of the product's C++, with its file's path in the checkout.
void for_each_source_line(const std::function<void(const std::string&, StringRef)>& visit) {
  for (const char* folder : {"isa_models", "host_ref", "sim"}) {
    for (const fs::path& path : fs::recursive_directory_iterator(source_folder() / folder)) {
      if (path.extension() != ".h" && path.extension() != ".cpp") continue;
      const std::string file = path.lexically_relative(source_folder()).string();
      const std::string text = read_file(path);
      for (const StringRef line : llvm::split(text, '\n')) visit(file, line);
    }
  }
}

/// The table of folders in docs/architecture.md.
class Layers {
 public:
  Layers() {
    const std::string page = read_file(source_folder() / "docs/architecture.md");
    int row = 0;
    for (const StringRef line : llvm::split(StringRef(page).split("\n## ").first, '\n')) {
      if (!line.starts_with("| `")) continue;
      ++row;
      for (const StringRef name : llvm::split(line.drop_front().split('|').first, ','))
        rows_[name.trim(" `").str()] = row;
    }
  }

  /// The entry that covers the file: its folder, or the file's name without an extension. Empty if none does.
  std::string entry_of(const std::string& file) const {
    for (const auto& [name, row] : rows_) {
      if (file.starts_with(StringRef(name).rtrim('*'))) return name;
    }
    return "";
  }

  bool may_use(const std::string& user, const std::string& used) const {
    return user == used || rows_.at(used) < rows_.at(user);
  }

 private:
  std::map<std::string, int> rows_;
};

TEST_CASE("a folder includes only from the rows before its own in the table of layers") {
  const Layers layers;
  int includes = 0;
  for_each_source_line([&](const std::string& file, StringRef line) {
    if (!line.consume_front("#include \"") || !line.contains('/')) return;
    ++includes;
    const std::string header = line.split('"').first.str();
    INFO(file << " includes " << header);
    const std::string user = layers.entry_of(file);
    const std::string used = layers.entry_of(header.starts_with("gfxsim/") ? "include/" + header : header);
    REQUIRE_MESSAGE((!user.empty() && !used.empty()), "the table in docs/architecture.md lacks a row");
    CHECK(layers.may_use(user, used));
  });
  CHECK(includes > 500);
}

TEST_CASE("no string in the code is a target's name") {
  const llvm::Regex name("\"gfx[0-9][0-9a-f]*\"");
  REQUIRE(name.match("target == \"gfx90a\""));
  for_each_source_line([&](const std::string& file, StringRef line) {
    const StringRef code = line.split("//").first;
    if (code.contains("gfx"))
      CHECK_MESSAGE(!name.match(code), file << ": ask for a feature in " << line.str());
  });
}

TEST_CASE("outside isa_models, an instruction's mnemonic and text are only printed") {
  const std::string spelling = R"(((\.|->|::)mnemonic|(instruction_?|line|disassembly|next)(\.|->)text))";
  const std::string whole = spelling + "([^a-z_]|$)";
  const llvm::Regex reads("decode/syntax.h|parse_instruction|" + spelling + R"(( ?[=!]=|\[|\.[a-z_]+\()|)" +
                          R"(([=!]= |&[ a-z_]* = |(mentions|view|Ref|match|find|split)[ a-z_=]*[( ]))" +
                          R"([]a-z0-9_.>[()-]*)" + whole);
  for (const char* line :
       {"instruction.mnemonic == \"s_nop\"", "op.instruction->mnemonic.ends_with(end)",
        "mentions(instruction_.text, \"exec\")", "const std::string& name = ops[0].mnemonic;",
        "const std::string_view text = instruction.text;", "line.text[0]", "isa::parse_instruction(text)"})
    REQUIRE_MESSAGE(reads.match(line), std::string(line));
  REQUIRE(!reads.match("fmt::format(\"{} follows {}\", second.mnemonic, first.mnemonic)"));
  for_each_source_line([&](const std::string& file, StringRef line) {
    // The patterns of --expect and --forbid are the user's own.
    if (file.starts_with("isa_models/") || file == "sim/launch/gates.cpp") return;
    if (line.contains("mnemonic") || line.contains("text") || line.contains("syntax") ||
        line.contains("parse_"))
      CHECK_MESSAGE(!reads.match(line), file << ": ask for a trait in " << line.str());
  });
}

TEST_CASE("passes tell steps by their opcodes") {
  const llvm::Regex compares(R"((\.|->)run [=!]= [^n]|[=!]= [a-z_.()]*(\.|->)run[^a-z_])");
  REQUIRE(compares.match("step.run == for_lanes(kFma)"));
  for_each_source_line([&](const std::string& file, StringRef line) {
    if (file.starts_with("isa_models/quick/") || file.starts_with("sim/engine/"))
      CHECK_MESSAGE(!compares.match(line), file << ": ask for the opcode in " << line.str());
  });
}

TEST_CASE("the rules that register themselves are those of docs/checks.md") {
  const std::string page = read_file(source_folder() / "docs/checks.md");
  std::map<std::string, std::string> documented;  // the kind, by rule
  std::string kind;
  for (const StringRef line :
       llvm::split(StringRef(page).split("\n## Rules").second.split("\n## ").first, '\n')) {
    if (line.starts_with("### `")) kind = line.split('`').second.split('`').first;
    if (!line.starts_with("| `")) continue;
    for (const StringRef rule : llvm::split(line.drop_front().split('|').first, ','))
      documented[rule.trim(" `").str()] = kind;
  }
  for (const check::Rule& rule : check::all_rules()) {
    INFO(rule.name());
    CHECK(documented[std::string(rule.name())] == name_of(rule.kind()));
  }
  CHECK(documented.size() == check::all_rules().size());
}

}  // namespace
}  // namespace gfxsim::test
