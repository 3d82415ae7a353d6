// The real program is killed, runs out of room, and shares its cache.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <functional>
#include <set>

#include "sim/code/compiler.h"
#include "sim/support/files.h"
#include "sim/support/process.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

using Words = std::vector<std::string>;
using Contents = std::map<std::string, std::string>;

/// A folder with a cache and a TMPDIR of its own.
struct Bench : Folder {
  Bench() {
    for (const char* name : {"cache", "tmp", "out"}) fs::create_directory(*this / name);
    write("gemm.hip", kNaiveGemm);
    write("gemm.yaml", kNaiveLaunch);
  }

  Words command(const std::string& name, const Words& options) const {
    Words words = {GFXSIM_PROGRAM, name, *this / "gemm.yaml", "--target=gfx942", "-m64", "-n64", "-k8"};
    words.insert(words.end(), options.begin(), options.end());
    return words;
  }

  std::unique_ptr<Process> start(const Words& words, const char* output = "/dev/null") const {
    const Descriptor out(open(output, O_WRONLY | O_CLOEXEC));
    const Descriptor errors(open((*this / "errors").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    return std::make_unique<Process>(
        words, Process::Options{{{"GFXSIM_CACHE", *this / "cache"}, {"TMPDIR", *this / "tmp"}},
                                {{STDOUT_FILENO, out.number()}, {STDERR_FILENO, errors.number()}}});
  }

  int run(const Words& words, const char* output = "/dev/null") const {
    return start(words, output)->wait().exit_code;
  }
  bool complains(const std::string& words) const {
    return read_file(*this / "errors").find(words) != std::string::npos;
  }

  Contents files_in(const std::string& name) const {
    Contents files;
    for (const auto& entry : fs::directory_iterator(*this / name)) files[entry.path()] = read_file(entry);
    return files;
  }

  /// Those whose arguments have the word, and a file of this folder.
  std::set<int> processes_with(const std::string& word) const {
    std::set<int> ids;
    for (const auto& entry : fs::directory_iterator("/proc")) {
      std::string words;
      std::getline(std::ifstream(entry.path() / "cmdline"), words, '\n');
      if (words.find(*this / "") != std::string::npos && words.find(word) != std::string::npos)
        ids.insert(std::stoi(entry.path().filename()));
    }
    return ids;
  }
};

bool comes_true(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 6000 && !condition(); ++tries) usleep(10'000);
  return condition();
}

TEST_CASE("a signal during a compile leaves no compiler, no temporary file and no cache entry") {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    const Bench bench;
    // Only the compiler proper, which is the driver's child, gets as far as the endless loop.
    bench.write("gemm.hip", std::string(kNaiveGemm) + R"(
      constexpr int spin(int seed) { for (int i = 0; i < 100000; ++i) seed ^= i; return seed; }
      template <int Depth, int Path> constexpr int kTree = kTree<Depth - 1, Path * 2> ^ kTree<Depth - 1, Path * 2 + 1>;
      template <int Path> constexpr int kTree<0, Path> = spin(Path);
      static_assert(kTree<24, 0> != -1);)");
    // A shell's background job would hand down an ignored SIGINT.
    const auto before = std::signal(SIGINT, SIG_DFL);
    const auto program = bench.start(bench.command("run", {}));
    std::signal(SIGINT, before);
    REQUIRE(comes_true([&] { return !bench.processes_with("-emit-obj").empty(); }));
    kill(program->id(), signal);
    CHECK(program->wait().exit_code == 128 + signal);
    CHECK(bench.complains("interrupted") == (signal != SIGKILL));
    CHECK(comes_true([&] { return bench.processes_with("").empty(); }));
    CHECK(fs::is_empty(bench / "tmp"));
    CHECK(fs::is_empty(bench / "cache"));
  }
}

TEST_CASE("a write that runs out of room is an error, and keeps the earlier files") {
  SKIP_UNLESS(fs::exists("/usr/bin/prlimit"), "prlimit");
  const Bench bench;
  // The limit would also stop a compiler.
  bench.write("gemm.hsaco", compile(bench / "gemm.hip", TargetId::parse("gfx942"), {}));
  bench.write("gemm.yaml", std::string("code: gemm.hsaco") + std::strchr(kNaiveLaunch, '\n'));
  const std::string out = bench / "out/file";
  // Of the saved matrices, a and b fit, and c does not.
  const std::vector<std::pair<Words, const char*>> writers = {
      {bench.command("run", {"--save", bench / "out"}), "--seed=2"},
      {bench.command("time", {"--html", out}), "--copies=1"},
      {bench.command("time", {"--trace", out}), "--copies=1"},
      {bench.command("compare", {"--runtime=stand-in", "--repeats=1", "--record", out}), "--seed=2"},
      {bench.command("sweep", {"--no-time", "--output", out}),
       "--seed=2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21"}};
  for (auto [words, change] : writers) {
    INFO(words[1] << " " << words[words.size() - 2]);
    REQUIRE(bench.run(words) == 0);
    const Contents earlier = bench.files_in("out");
    words.emplace_back(change);
    words.insert(words.begin(), {"prlimit", "--fsize=8000"});
    CHECK(bench.run(words) == 2);
    CHECK(bench.complains("cannot write it: File too large"));
    CHECK((bench.files_in("out") == earlier));
  }
}

TEST_CASE("a report that standard output does not take is an error, and the sweep can resume") {
  const Bench bench;
  for (const Words& options : {Words{}, Words{"--json"}}) {
    CHECK(bench.run(bench.command("sweep", options), "/dev/full") == 2);
    CHECK(bench.complains("cannot write the report to standard output: No space left"));
  }
  const std::string report = bench.write("out/report", "");
  CHECK(bench.run(bench.command("sweep", {}), report.c_str()) == 0);
  CHECK(read_file(report).find("resumed; 1 cases") != std::string::npos);
  CHECK(bench.files_in("cache").size() == 1);
}

TEST_CASE("runs share a cache, and build a damaged entry again") {
  const Bench bench;
  std::vector<std::unique_ptr<Process>> runs(3);
  for (auto& run : runs) run = bench.start(bench.command("sweep", {"--no-time"}));
  for (const auto& run : runs) CHECK(run->wait().exit_code == 0);
  Contents entries = bench.files_in("cache");
  std::erase_if(entries, [](const auto& entry) { return entry.first.ends_with(".journal"); });
  REQUIRE(entries.size() == 1);
  const auto& [path, whole] = *entries.begin();
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;
  for (const std::string& damaged : {std::string(), whole.substr(0, 1000), flipped}) {
    write_file(path, damaged);
    CHECK(bench.run(bench.command("run", {})) == 0);
    CHECK((read_file(path) == whole));
  }
}

TEST_CASE("a file that is written again keeps its links and permissions, and a pipe stays a pipe") {
  const Folder folder;
  fs::permissions(folder.write("real", "old"), fs::perms::owner_all);
  fs::create_symlink("real", folder / "link");
  write_file(folder / "link", "new");
  CHECK(read_file(folder / "real") == "new");
  CHECK(fs::status(folder / "real").permissions() == fs::perms::owner_all);

  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  const Descriptor pipe(open((folder / "pipe").c_str(), O_RDONLY | O_NONBLOCK));
  write_file(folder / "pipe", "sent");
  std::string received(4, ' ');
  CHECK(read(pipe.number(), received.data(), received.size()) == 4);
  CHECK(received == "sent");
}

}  // namespace
}  // namespace gfxsim::test
