// Runs the commands that the manual and the notes beside the code show, and follows their links. README.md
// here has the rules.
#include <fcntl.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>
#include <unistd.h>
#include <wordexp.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "sim/cli/cli.h"
#include "sim/code/rocm.h"
#include "sim/support/files.h"
#include "sim/support/process.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

using Words = std::vector<std::string>;

struct Block {
  std::string place;
  std::string language;
  std::string line_above;
  Words lines;
};

struct Page {
  Words prose;
  std::vector<Block> blocks;
};

struct Command {
  std::string text;
  Words shown;
};

std::set<fs::path> all_pages() {
  std::set<fs::path> pages;
  for (const char* name : {"README.md", "CONTRIBUTING.md", "CHANGELOG.md"})
    pages.insert(source_folder() / name);
  for (const char* folder : {"docs", "examples", "host_ref", "isa_models", "kernels", "packaging", "python",
                             "sim", "tests", "traces"}) {
    for (const fs::path& file : fs::recursive_directory_iterator(source_folder() / folder)) {
      // Tools leave notes in their hidden folders.
      if (file.extension() == ".md" && !file.parent_path().filename().string().starts_with('.'))
        pages.insert(file);
    }
  }
  return pages;
}

std::string name_of_page(const fs::path& file) { return file.lexically_relative(source_folder()).string(); }

std::string python() {
  const char* named = std::getenv("GFXSIM_PYTHON");
  return named != nullptr ? named : "python3";
}

/// What the pattern's first group matches, or nothing.
std::string capture(const char* pattern, const std::string& text) {
  llvm::SmallVector<llvm::StringRef> groups;
  return llvm::Regex(pattern).match(text, &groups) ? groups[1].str() : "";
}

Page read_page(const fs::path& file) {
  Page page{{""}};
  bool is_inside = false;
  int number = 0;
  const std::string text = read_file(file);
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    ++number;
    if (!line.ltrim().starts_with("```")) {
      (is_inside ? page.blocks.back().lines : page.prose).push_back(line.str());
    } else if (is_inside = !is_inside; is_inside) {
      page.blocks.push_back(
          {fmt::format("{}:{}", name_of_page(file), number), line.trim().substr(3).str(), page.prose.back()});
    }
  }
  return page;
}

std::vector<Command> commands_in(const Block& block) {
  std::vector<Command> commands;
  for (const llvm::StringRef line : block.lines) {
    if (!commands.empty() && commands.back().text.ends_with('\\')) {
      commands.back().text.pop_back();
      commands.back().text += line;
    } else if (block.language == "console" ? line.starts_with("$ ")
                                           : !line.empty() && !line.starts_with("#")) {
      commands.push_back({line.substr(line.starts_with("$ ") ? 2 : 0).str()});
    } else if (block.language == "console") {
      REQUIRE(!commands.empty());
      commands.back().shown.push_back(line.str());
    }
  }
  return commands;
}

/// Splits at spaces, and handles quotes and globs. It runs nothing.
Words split_words(const std::string& text) {
  wordexp_t expanded{};
  REQUIRE(wordexp(text.substr(0, text.find(" #")).c_str(), &expanded, WRDE_NOCMD) == 0);
  Words words(expanded.we_wordv, expanded.we_wordv + expanded.we_wordc);
  wordfree(&expanded);
  return words;
}

/// Times, addresses and instruction counts change with the machine and with the compiler's release.
std::string stable_part(std::string line) {
  static const llvm::Regex unstable("[0-9]+\\.[0-9]+|0x[0-9a-f]+|[0-9]+ wave instructions");
  while (unstable.match(line)) line = unstable.sub("N", line);
  std::erase(line, ' ');
  return line;
}

void expect_lines(const std::string& output, const Words& shown) {
  Words lines;
  for (const llvm::StringRef line : llvm::split(output, '\n')) lines.push_back(stable_part(line.str()));
  auto next = lines.begin();
  for (const std::string& line : shown) {
    const std::string stable = stable_part(line);
    if (stable.empty() || stable == "...") continue;
    Words parts;
    for (const llvm::StringRef part : llvm::split(stable, "...")) parts.push_back(llvm::Regex::escape(part));
    const llvm::Regex pattern("^" + llvm::join(parts, ".*") + "$");
    const auto found =
        std::find_if(next, lines.end(), [&](const std::string& each) { return pattern.match(each); });
    CHECK_MESSAGE(found != lines.end(), "the output lacks: " << line);
    if (found != lines.end()) next = found + 1;
  }
}

void run(const Command& command) {
  Words words = split_words(llvm::Regex("\\$PWD").sub(fs::current_path().string(), command.text));
  const std::map<std::string, std::string> programs = {
      {"gfxsim", GFXSIM_PROGRAM},
      {"build/gfxsim", GFXSIM_PROGRAM},
      {"python", python()},
      {"cmake", GFXSIM_CMAKE},
      {"ctest", fs::path(GFXSIM_CMAKE).replace_filename("ctest")},
      {"sed", "sed"}};
  REQUIRE_MESSAGE(programs.contains(words.at(0)), "mark the block as not run");
  words[0] = programs.at(words[0]);
  const std::map<std::string, std::string> environment = {{"PYTHONPATH", source_folder() / "python"},
                                                          {"GFXSIM_PROGRAM", GFXSIM_PROGRAM},
                                                          {"TRITON_CACHE_DIR", GFXSIM_SCRATCH " triton"}};
  const Descriptor log(open(".output", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  const Ending ending =
      Process(words, {environment, {{STDOUT_FILENO, log.number()}, {STDERR_FILENO, log.number()}}}).wait();
  const std::string output = read_file(".output");
  INFO(output);
  const bool shows_failure =
      std::ranges::any_of(command.shown, [](const std::string& line) { return line.starts_with("fail: "); });
  CHECK(ending.exit_code ==
        (shows_failure ? 1 : std::stoi("0" + capture("# .*exit ([0-9]+)$", command.text))));
  if (kHasUsualLlvm) expect_lines(output, command.shown);
}

/// Says whether it is a command of gfxsim's.
bool parse_options(const Command& command) {
  const std::string own =
      capture("^[^ #]*gfxsim ([^|&;<>()]*)", llvm::Regex("^([A-Z_]+=[^ ]* +)+").sub("", command.text));
  if (own.empty()) return false;
  Words words = split_words(own);
  words.insert(std::ranges::find(words, "--"), "--help");
  std::ostringstream output;
  const int exit_code = cli::run_program(words, output, output);
  CHECK_MESSAGE(exit_code == 0, output.str());
  return true;
}

/// A tutorial starts in an empty folder. Any other page gets links to what the checkout holds.
class WorkingFolder {
 public:
  explicit WorkingFolder(const fs::path& page) {
    fs::remove_all(GFXSIM_SCRATCH);
    fs::create_directories(GFXSIM_SCRATCH);
    fs::current_path(GFXSIM_SCRATCH);
    if (page.filename().string().starts_with("tutorial-")) return;
    for (const char* name : {"cmake", "devices", "docs", "examples", "kernels", "tests", "traces"})
      fs::create_directory_symlink(source_folder() / name, name);
  }
  WorkingFolder(const WorkingFolder&) = delete;
  WorkingFolder& operator=(const WorkingFolder&) = delete;
  ~WorkingFolder() {
    fs::current_path(before_);
    fs::remove_all(GFXSIM_SCRATCH);
  }

 private:
  fs::path before_ = fs::current_path();
};

/// Runs the blocks that need this tool, or with "" those that need none. It counts those that ran and those
/// that did not.
std::map<std::string, int> run_pages(const std::string& tool) {
  std::map<std::string, int> counts;
  for (const fs::path& file : all_pages()) {
    const WorkingFolder folder(file);
    for (const Block& block : read_page(file).blocks) {
      INFO(block.place);
      CHECK_MESSAGE(!block.language.empty(), "the block needs a language");
      if (const std::string name = capture("^<!-- file: (.+) -->$", block.line_above); !name.empty())
        write_file(name, llvm::join(block.lines, "\n") + '\n');
      if (const std::string name = capture("^<!-- same as: (.+) -->$", block.line_above); !name.empty())
        CHECK(read_file(name) == llvm::join(block.lines, "\n") + '\n');
      if (block.language != "sh" && block.language != "console") continue;
      if (capture("^<!-- needs: (hip|python) -->$", block.line_above) != tool) continue;
      const std::string excuse =
          capture("^ *<!-- not run: (gpu|corpus|install|long|tool) -->$", block.line_above);
      for (const Command& command : commands_in(block)) {
        INFO(command.text);
        if (excuse.empty()) run(command);
        ++counts[excuse.empty() ? "run" : "not run, " + excuse];
        if (!excuse.empty() && parse_options(command)) ++counts["not run, but parsed"];
      }
    }
  }
  return counts;
}

TEST_CASE("the commands of the manual do what it shows") {
  std::map<std::string, int> counts = run_pages("");
  for (const auto& [kind, count] : counts) MESSAGE(fmt::format("{}: {}", kind, count));
  CHECK(counts["run"] > 2 * counts["not run, but parsed"]);
}

TEST_CASE("the manual's HIP programs do what it shows") {
  SKIP_UNLESS(find_rocm(), "HIP's headers and device library");
  CHECK(run_pages("hip")["run"] > 0);
}

bool has_triton_and_pytorch() {
  const char* probe =
      "import importlib.util as u, sys; sys.exit(not (u.find_spec('triton') and u.find_spec('torch')))";
  return llvm::sys::findProgramByName(python()) && Process({python(), "-c", probe}, {}).wait().exit_code == 0;
}

TEST_CASE("the manual's Python programs do what it shows") {
  SKIP_UNLESS(has_triton_and_pytorch(), "Triton and PyTorch in $GFXSIM_PYTHON");
  CHECK(run_pages("python")["run"] > 0);
}

std::set<std::string> anchors_in(const fs::path& file) {
  std::set<std::string> anchors = {""};
  for (const std::string& line : read_page(file).prose) {
    std::string anchor = lower_case(capture("^#+ (.*)", line));
    std::ranges::replace(anchor, ' ', '-');
    std::erase_if(anchor,
                  [](char letter) { return !llvm::isAlnum(letter) && letter != '-' && letter != '_'; });
    anchors.insert(anchor);
  }
  return anchors;
}

TEST_CASE("links lead somewhere, and the index lists every page of the manual") {
  const fs::path index = source_folder() / "docs/README.md";
  std::set<fs::path> unlisted = all_pages();
  std::erase_if(unlisted, [&](const fs::path& page) {
    return page == index || page.parent_path() != index.parent_path();
  });
  for (const fs::path& file : all_pages()) {
    const std::string prose = llvm::join(read_page(file).prose, "\n");
    for (const llvm::StringRef rest : llvm::drop_begin(llvm::split(prose, "]("))) {
      const auto [name, anchor] = rest.split(')').first.split('#');
      if (name.contains("://")) continue;
      INFO(name_of_page(file) << ": " << name.str() << "#" << anchor.str());
      const fs::path linked = name.empty() ? file : file.parent_path() / name.str();
      CHECK((fs::exists(linked) && (anchor.empty() || anchors_in(linked).contains(anchor.str()))));
      if (file == index) unlisted.erase(linked);
    }
  }
  for (const fs::path& page : unlisted) FAIL_CHECK("docs/README.md does not list " << name_of_page(page));
}

}  // namespace
}  // namespace gfxsim::test
