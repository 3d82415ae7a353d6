// No output replaces a file that the command reads, or another output.
#include <future>
#include <map>

#include "sim/code/compiler.h"
#include "sim/support/file_use.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

constexpr const char* kSmall = "--target gfx942 -m 8 -n 8 -k 8";

struct Project : Folder {
  Project() {
    write("a header.h", "#define RESULT sum\n");
    write("gemm.hip", std::string("#include \"a header.h\"\n") + kNaiveGemm);
    write("gemm.yaml", kNaiveLaunch);
  }

  std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> all;
    for (const auto& entry : fs::recursive_directory_iterator(*this / "")) {
      if (entry.is_regular_file()) all[entry.path()] = read_file(entry);
    }
    return all;
  }

  Outcome start(const std::string& command, std::vector<std::string> options) const {
    options.insert(options.begin(), {command, *this / "gemm.yaml"});
    return gfxsim(options, kSmall);
  }

  void refuses(const std::string& command, const std::vector<std::string>& options,
               const std::string& cause = "would overwrite the input") const {
    INFO(command << " " << options[options.size() - 2] << " " << options.back());
    const auto before = files();
    expect(start(command, options), 2, {cause});
    CHECK((files() == before));
  }
};

TEST_CASE("no output option replaces a launch file, a source or a header") {
  const Project project;
  const std::vector<std::pair<const char*, const char*>> outputs = {
      {"sweep", "--output"},   {"sweep", "--csv"},  {"sweep", "--junit"}, {"sweep", "--html"},
      {"sweep", "--winners"},  {"time", "--html"},  {"time", "--trace"},  {"check", "--sarif"},
      {"compare", "--record"}, {"compare", "--fit"}};
  for (const auto& [command, option] : outputs) {
    for (const char* input : {"gemm.yaml", "gemm.hip", "a header.h"})
      project.refuses(command, {option, project / input});
  }
  project.refuses("sweep", {"--journal", project / "gemm.hip"});
  project.refuses("sweep", {"--dry-run", "--output", project / "gemm.hip"});
  project.write("gemm.hip", "#include \"a header.h\"\n#error unfinished\n");
  project.refuses("sweep", {"--output", project / "a header.h"});
}

TEST_CASE("an input is known under any of its names") {
  const Project project;
  fs::create_symlink("gemm.hip", project / "soft");
  fs::create_hard_link(project / "gemm.hip", project / "hard");
  fs::create_directory(project / "folder");
  fs::create_directory_symlink("..", project / "folder/up");
  for (const char* name :
       {"soft", "hard", "folder/up/gemm.hip", "./folder/../gemm.hip", "absent/../gemm.hip"})
    project.refuses("check", {"--sarif", project / name});
}

TEST_CASE("what the assembler includes is an input") {
  const Project project;
  project.write("gemm.yaml", "code: k.s\ngrid: [1]\nblock: [64]\n");
  project.write("k.s", ".macro take name\n.include \"\\name\"\n.endm\n" +
                           assembly_kernel(".include \"outer.inc\"\ntake built.inc"));
  project.write("outer.inc", ".INCBIN \"nop.bin\"\n");
  project.write("nop.bin", {"\0\0\x80\xbf", 4});
  project.write("built.inc", "s_nop 0\n");
  expect(project.start("check", {"--sarif", project / "new.sarif"}), 0);
  for (const char* input : {"outer.inc", "nop.bin", "built.inc"})
    project.refuses("check", {"--sarif", project / input});
}

TEST_CASE("data, devices, baselines and tables are inputs, though a later command may read an output") {
  const Project project;
  const std::string load = "a=" + project / "saved/a.npy";
  expect(project.start("run", {"--save", project / "saved"}), 0);
  expect(project.start("run", {"--load", load, "--save", project / "other"}), 0);
  project.refuses("run", {"--load", load, "--save", project / "saved"});

  const std::string device = project.write("device.yaml", "like: mi300x\n");
  project.refuses("time", {"--device", device, "--html", device});
  const std::string results = project / "results.json";
  expect(project.start("sweep", {"--no-time", "--output", results}), 0);
  project.refuses("sweep", {"--no-time", "--baseline", results, "--output", results});
  const std::string table =
      project.write("t.csv", "code_object,m,n,k,device,measured_us\ngemm.yaml,8,8,8,mi300x,5\n");
  for (const std::string& input : {table, project / "a header.h"})
    expect(gfxsim({"compare", "--recorded", table, "--html", input}), 2, {"would overwrite the input"});

  project.write("gemm.yaml", std::string(kNaiveLaunch) +
                                 "buffers: {b2: {type: f32, shape: [8, 8], expect: wave0_lds.npy}}\n");
  fs::copy_file(project / "saved/a.npy", project / "wave0_lds.npy");
  project.refuses("run", {"--dump-at", "gemm.hip:9", "--dump-dir", project / ""});
}

TEST_CASE("two outputs are not one file, unless that is a stream") {
  const Project project;
  fs::create_symlink("new", project / "link");
  for (const char* second : {"new", "./new", "link"})
    project.refuses("time", {"--html", project / "new", "--trace", project / second}, "is the file of --");
  project.refuses("sweep", {"--journal", project / "new", "--output", project / "new"}, "is the file of --");
  project.refuses("check", {"--save", project / "", "--sarif", project / "d.npy"}, "is the file of --sarif");
  project.refuses("time", {"--html", project / ""}, "it is a folder");
  expect(project.start("time", {"--html", "/dev/null", "--trace", "/dev/null"}), 0);
}

TEST_CASE("commands on two threads do not see each other's files") {
  const Project project;
  const FileGuard guard;
  note_output("--html", project / "gemm.hip");
  expect(std::async(std::launch::async, [&] { return project.start("run", {}); }).get(), 0);
  CHECK_NOTHROW(guard.repeat_refusal());
}

TEST_CASE("the digest of the files read follows their contents, whether a build is remembered or not") {
  const Project project;
  const auto digest = [&] {
    const FilesRead files;
    read_file(project / "gemm.yaml");
    compile(project / "gemm.hip", TargetId::parse("gfx942"), {});
    return files.digest();
  };
  const std::string first = digest();
  {
    const FrozenSources frozen;
    CHECK(digest() == first);
    CHECK(digest() == first);
  }
  project.write("a header.h", "#define RESULT -sum\n");
  const std::string second = digest();
  CHECK(second != first);
  project.write("gemm.yaml", "changed");
  CHECK(digest() != second);
}

}  // namespace
}  // namespace gfxsim::test
